// The value of one NAME = value, with what an error needs to point at it. A plain value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/names.h"
#include "planner/syntax/query.h"

namespace drumlin {

struct GivenSetting {
  [[noreturn]] void Refuse(std::string_view expected) const {
    FailAt(position, ErrorKind::kBinding, "{} takes {}, not '{}'", name, expected, text);
  }

  bool ToBoolean() const {
    if (SameName(text, "TRUE")) return true;
    if (SameName(text, "FALSE")) return false;
    Refuse("TRUE or FALSE");
  }

  std::string_view name;
  std::string text;
  size_t position;
};

// The row of `table` that has the name. Otherwise a kBinding that offers the nearest, or all.
template <typename Table>
const auto& FindSetting(const Table& table, const syntax::Name& name, std::string_view noun) {
  std::vector<std::string> names;
  std::string all;
  for (const auto& setting : table) {
    if (SameName(setting.name, name.text)) return setting;
    names.emplace_back(setting.name);
    all.append(all.empty() ? "; there are " : ", ").append(setting.name);
  }
  const std::string suggestion = SuggestName(name.text, names);
  FailAt(name.position, ErrorKind::kBinding, "there is no {} \"{}\"{}", noun, name.text,
         suggestion.empty() ? all : suggestion);
}

}  // namespace drumlin
