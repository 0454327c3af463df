// The syntax trees of the statements about warehouses. Immutable once parsed.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planner/syntax/ddl.h"

namespace drumlin::syntax {

struct CreateWarehouse {
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::vector<Setting> properties;
};

struct AlterWarehouse {
  struct Suspend {};
  struct Resume {
    bool if_suspended = false;
  };
  struct Rename {
    Name new_name;
  };
  using Action = std::variant<std::vector<Setting>, Suspend, Resume, Rename>;

  std::optional<Name> name;  // Empty for the session's.
  bool if_exists = false;
  Action action;
};

struct DropWarehouse {
  Name name;
  bool if_exists = false;
};

struct UseWarehouse {
  Name name;
};

struct ShowWarehouses {
  std::optional<std::string> like;
};

}  // namespace drumlin::syntax
