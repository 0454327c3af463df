#include "core/limits.h"

#include "core/error.h"
#include "core/text.h"

namespace drumlin {

std::string LimitText(size_t count) {
  constexpr size_t kGroupDigits = 3;
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > kGroupDigits; end -= kGroupDigits) {
    text.insert(end - kGroupDigits, ",");
  }
  return text;
}

std::string BytesLimitText(size_t bytes) { return LimitText(bytes >> 20) + " MiB"; }

void CheckName(std::string_view what, std::string_view name, std::optional<size_t> position) {
  if (name.size() > kMaxNameBytes) {
    FailAt(position, ErrorKind::kUnsupported, "{} has {} bytes, and the limit is {}", what,
           LimitText(name.size()), LimitText(kMaxNameBytes));
  }
  if (name.find('\0') != std::string_view::npos) {
    FailAt(position, ErrorKind::kUnsupported, "{} has a NUL character, which no name may", what);
  }
  if (!IsValidUtf8(name)) FailAt(position, ErrorKind::kData, "{} is not valid UTF-8", what);
}

void CheckTableColumns(std::string_view what, size_t columns) {
  if (columns <= kMaxTableColumns) return;
  Fail(ErrorKind::kUnsupported, "{} has {} columns, and the limit is {}", what, LimitText(columns),
       LimitText(kMaxTableColumns));
}

}  // namespace drumlin
