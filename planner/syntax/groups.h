// The syntax trees of the statements about replication groups and failover groups. Immutable once
// parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planner/syntax/query.h"

namespace drumlin::syntax {

enum class GroupKind : uint8_t { kReplication, kFailover };

// Each is empty unless the statement sets it.
struct GroupProperties {
  std::vector<Name> databases;
  std::optional<Name> target;
  std::optional<Name> schedule;
};

struct CreateGroup {
  GroupKind kind = GroupKind::kReplication;
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  GroupProperties properties;  // With databases and a target.
};

struct AlterGroup {
  enum class Action : uint8_t {
    kSet,
    kUnsetSchedule,
    kAddDatabases,
    kRemoveDatabases,
    kRename,
    kSuspend,
    kResume,
    kRefresh,
    kPrimary,
  };

  GroupKind kind = GroupKind::kReplication;
  Name name;
  bool if_exists = false;
  Action action = Action::kRefresh;
  GroupProperties properties;  // What is set, added or removed.
  Name new_name;
};

struct DropGroup {
  GroupKind kind = GroupKind::kReplication;
  Name name;
  bool if_exists = false;
};

struct ShowGroups {
  GroupKind kind = GroupKind::kReplication;
  std::optional<std::string> like;
};

using GroupStatement = std::variant<CreateGroup, AlterGroup, DropGroup, ShowGroups>;

}  // namespace drumlin::syntax
