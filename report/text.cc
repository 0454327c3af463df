#include "report/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "drumlin/plain_text.h"

namespace drumlin::report {
namespace {

size_t WidthOf(int code) { return code < 0x7f ? 1 : static_cast<size_t>(utf8proc_charwidth(code)); }

size_t BytesThatFit(std::string_view text, size_t width) {
  size_t end = 0;
  for (size_t used = 0; end < text.size();) {
    const auto [code, bytes] = FirstCharacter(text.substr(end));
    used += WidthOf(code);
    if (used > width) break;
    end += bytes;
  }
  return end;
}

}  // namespace

Character FirstCharacter(std::string_view text) {
  if (static_cast<uint8_t>(text[0]) < 0x80) return {text[0], 1};
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                                  static_cast<ssize_t>(text.size()), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{-1, 1};
}

std::string EscapeControls(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    if (code == '\n' || code == '\r' || code == '\t') {
      escaped += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code < ' ' || code == 0x7f) {
      escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (IsControlCharacter(code)) {
      escaped += fmt::format("\\u{:04x}", code);
    } else {
      escaped += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return escaped;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    width += WidthOf(code);
    text.remove_prefix(bytes);
  }
  return width;
}

std::string CutToWidth(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  return std::string(text.substr(0, BytesThatFit(text, width > 0 ? width - 1 : 0))) + "…";
}

std::vector<std::string> Wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  do {
    size_t end = BytesThatFit(text, width);
    if (end < text.size()) {
      const size_t space = text.rfind(' ', end);
      end = space != std::string_view::npos && space > 0
                ? space
                : std::max(end, FirstCharacter(text).bytes);
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace drumlin::report
