#include "engine/advice/plain_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/text_decoder.h"
#include "planner/syntax/lexer.h"

namespace drumlin {

std::string DecodeText(std::string_view bytes, TextEncoding encoding, std::string_view file,
                       const OnReadingNotice& on_notice) {
  TextDecoder decoder(encoding);
  std::string text;
  decoder.Decode(bytes, /*is_last=*/true, text);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  size_t line = 1;
  const auto refuse = [&](std::string_view problem) {
    Fail(ErrorKind::kData, "line {} of {}: {}; if it has another encoding, name it with --encoding",
         line, file, problem);
  };
  for (size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = text.find('\n', begin);
    const std::string_view one = std::string_view(text).substr(begin, end - begin);
    if (!IsValidUtf8(one) || one.find('\0') != std::string_view::npos)
      refuse("it is not UTF-8 text");
    line += end == std::string::npos ? 0 : 1;
  }
  if (!decoder.damage().empty()) refuse(decoder.damage());
  if (on_notice && encoding == TextEncoding::kDetect &&
      decoder.encoding() == TextEncoding::kWindows1252) {
    on_notice(fmt::format("{}: {}", file, kWindows1252Notice));
  }
  return text;
}

std::string_view TrimBlanks(std::string_view text) {
  while (!text.empty() && syntax::BlankLength(text) > 0) {
    text.remove_prefix(syntax::BlankLength(text));
  }
  for (size_t length = 1; length <= std::min(text.size(), syntax::kMaxBlankBytes); ++length) {
    if (syntax::BlankLength(text.substr(text.size() - length)) != length) continue;
    text.remove_suffix(length);
    length = 0;
  }
  return text;
}

std::string_view WithoutQuotes(std::string_view value) {
  const bool is_quoted =
      value.size() >= 2 && (value[0] == '\'' || value[0] == '"') && value.back() == value[0];
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace drumlin
