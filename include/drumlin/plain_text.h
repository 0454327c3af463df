// What keeps names and values from being obeyed by a terminal, a spreadsheet or a shell. Stateless.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace drumlin {

// Whether a code point steers a terminal, ends a line or changes its writing direction.
constexpr bool IsControlCharacter(int code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// Whether a spreadsheet might take a cell with this text for a formula: it starts with a tab or a
// line end or, after any spaces, with =, +, - or @ in the usual or the full width.
constexpr bool LooksLikeFormula(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (const std::string_view start :
       {"=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"}) {
    if (text.starts_with(start)) return true;
  }
  return false;
}

// As one word of a POSIX shell, in quotes only if it needs them.
inline std::string ShellWord(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? R"('\'')" : std::string(1, byte);
  return word + "'";
}

}  // namespace drumlin
