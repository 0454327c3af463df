// The fields of settings from keywords, and those of reports into dicts. Everything needs the GIL.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "python/native/values.h"

namespace drumlin::python {

// The Python side has checked each keyword, and gives an enum as its number.
template <typename Value>
void Take(const nb::kwargs& given, const char* name, Value& out) {
  if constexpr (std::is_enum_v<Value>) {
    out = static_cast<Value>(nb::cast<int>(given[name]));
  } else {
    out = nb::cast<Value>(given[name]);
  }
}

inline void TakeText(const nb::kwargs& given, const char* name, std::optional<std::string>& out) {
  if (!given[name].is_none()) out = Utf8(given[name], name);
}

inline nb::object TextOrNone(const std::string& text) {
  return text.empty() ? nb::none() : Text(text);
}

inline nb::dict Dict(std::initializer_list<std::pair<const char*, nb::object>> fields) {
  nb::dict dict;
  for (const auto& [name, value] : fields) dict[name] = value;
  return dict;
}

template <typename Item, typename Convert>
nb::list List(const std::vector<Item>& items, Convert convert) {
  nb::list list;
  for (const Item& item : items) list.append(convert(item));
  return list;
}

}  // namespace drumlin::python
