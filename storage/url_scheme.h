// Tells a URL from a local path. Stateless.
#pragma once

#include <string_view>

namespace drumlin {

// Whether `text` begins with SCHEME://.
inline bool IsUrl(std::string_view text) {
  const size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
  return end != 0 && end != std::string_view::npos && text.substr(end).starts_with("://");
}

// Of a URL, with its "://". Messages give only this much, as the rest may hold a password.
inline std::string_view SchemeOfUrl(std::string_view url) {
  return url.substr(0, url.find(':') + 3);
}

}  // namespace drumlin
