#include "core/error.h"

#include <fmt/format.h>

#include <string>

#include "core/utf8.h"

namespace drumlin {
namespace {

// A message may quote text of any length. Its two ends say what is wrong, and what to do.
constexpr size_t kMostBytesAtEachEnd = 8192;

std::string Abridged(std::string message) {
  if (message.size() <= 2 * kMostBytesAtEachEnd) return message;
  size_t begin = kMostBytesAtEachEnd;
  size_t end = message.size() - kMostBytesAtEachEnd;
  while (begin > 0 && IsUtf8Continuation(message[begin])) --begin;
  while (end < message.size() && IsUtf8Continuation(message[end])) ++end;
  return message.substr(0, begin) + "..." + message.substr(end);
}

}  // namespace

void ThrowFormatted(ErrorKind kind, std::optional<size_t> position, fmt::string_view format,
                    fmt::format_args arguments) {
  throw Error(kind, Abridged(fmt::vformat(format, arguments)), position);
}

}  // namespace drumlin
