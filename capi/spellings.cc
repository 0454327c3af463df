#include "capi/spellings.h"

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "capi/boundary.h"

namespace drumlin::capi {
namespace {

template <typename Enum>
Enum Choice(const char* text, const char* name,
            std::initializer_list<std::pair<std::string_view, Enum>> choices) {
  if (text == nullptr) return Enum::kDetect;
  std::string known;
  for (const auto& [spelling, value] : choices) {
    if (spelling == text) return value;
    known.append(known.empty() ? "" : ", ").append(spelling);
  }
  Misuse("{} is \"{}\", which is not one of {}", name, text, known);
}

}  // namespace

TextEncoding ReadEncoding(const char* text, const char* name) {
  return Choice<TextEncoding>(text, name,
                              {{"utf-8", TextEncoding::kUtf8},
                               {"utf-16le", TextEncoding::kUtf16Le},
                               {"utf-16be", TextEncoding::kUtf16Be},
                               {"windows-1252", TextEncoding::kWindows1252}});
}

DateOrder ReadDateOrder(const char* text, const char* name) {
  return Choice<DateOrder>(text, name,
                           {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}});
}

DecimalMark ReadDecimalMark(int64_t mark, const char* name) {
  if (mark == 0) return DecimalMark::kDetect;
  if (mark != '.' && mark != ',') Misuse("{} is {}, and not '.' or ','", name, mark);
  return mark == '.' ? DecimalMark::kPoint : DecimalMark::kComma;
}

}  // namespace drumlin::capi
