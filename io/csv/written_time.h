// Dates and times as people write them, rewritten as ISO 8601. Stateless.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "drumlin/csv_options.h"
#include "io/csv/text_shape.h"

namespace drumlin {

// Two digits stand for 1970 to 2069.
enum class Years : uint8_t { kFourDigits, kAlsoTwoDigits };

// 03/04/26 could start with its year, or be no date at all, unless the user has given an order.
inline Years YearsUnder(DateOrder given) {
  return given == DateOrder::kDetect ? Years::kFourDigits : Years::kAlsoTwoDigits;
}

// Takes 2026/04/03, 3 Apr 2026, 03-Apr-2026, April 3, 2026 and 03.04.2026, also after the day of
// the week; 03/04/2026 and 03-04-2026 only if `order` is known; and a time with AM or PM, alone or
// after a date. The result is `text` or lies in `scratch`. What is none of these comes back as it
// is, and the result is yet to be checked against the calendar.
std::string_view ToIsoTime(std::string_view text, DateOrder order, std::string& scratch,
                           Years years = Years::kFourDigits);

// Whether it is a date, time or timestamp with the day or with the month first.
bool IsTimeInSomeOrder(std::string_view text, Years years);

// Of a date, time or timestamp in ISO form; kText for anything else.
TextShape ShapeOfIsoTime(std::string_view text);

}  // namespace drumlin
