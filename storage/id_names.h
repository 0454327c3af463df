// The names of files that begin with a FileId in hexadecimal. Stateless.
#pragma once

#include <string_view>

#include "storage/file_id.h"

namespace drumlin {

// What follows the id in `name`. Empty if it does not begin with one.
inline std::string_view AfterId(std::string_view name) {
  constexpr size_t kHexDigits = 2 * sizeof(FileId);
  return name.find_first_not_of("0123456789abcdef") == kHexDigits ? name.substr(kHexDigits) : "";
}

}  // namespace drumlin
