#include "io/csv/written_time.h"

#include <fmt/base.h>

#include <iterator>
#include <optional>

#include "core/calendar.h"
#include "core/text.h"
#include "core/text_scanner.h"

namespace drumlin {
namespace {

constexpr size_t kIsoDateLength = 10;

// From 1, or -1.
int TakeMonthName(TextScanner& in) {
  constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
  for (int month = 1; const std::string_view name : kMonths) {
    if (in.TakeWord(name)) return month;
    if ((month == 9 && in.TakeWord("sept")) || in.TakeWord(name.substr(0, 3))) {
      in.Take('.');
      return month;
    }
    ++month;
  }
  return -1;
}

char TakeSeparator(TextScanner& in) {
  for (const char separator : {'-', '/', '.', ' '}) {
    if (in.Take(separator)) return separator;
  }
  return 0;
}

bool StartsWithDigit(const TextScanner& in) { return !in.AtEnd() && IsAsciiDigit(in.rest()[0]); }

void SkipDayOfWeek(TextScanner& in) {
  for (const std::string_view name :
       {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
    if (!in.TakeWord(name) && !in.TakeWord(name.substr(0, 3))) continue;
    in.Take(',');
    in.SkipSpaces();
    return;
  }
}

// Of a date that ends with it, or -1.
int TakeYear(TextScanner& in, Years years) {
  constexpr int kFirstShortYear = 1970;
  if (years == Years::kFourDigits || TextScanner(in).TakeDigits().size() != 2) {
    return in.TakeNumber(4, 4);
  }
  const int year = 1900 + in.TakeNumber(2, 2);
  return year < kFirstShortYear ? year + 100 : year;
}

// A part that is missing is -1.
std::optional<CivilDate> TakeDate(TextScanner& in, DateOrder order, Years years) {
  if (!StartsWithDigit(in)) SkipDayOfWeek(in);
  if (!StartsWithDigit(in)) {
    const int month = TakeMonthName(in);
    if (!in.Take(' ')) return {};
    const int day = in.TakeNumber(1, 2);
    in.Take(',');
    return in.Take(' ') ? std::optional(CivilDate{TakeYear(in, years), month, day}) : std::nullopt;
  }
  const size_t length = in.rest().size();
  const bool starts_with_year = TextScanner(in).TakeDigits().size() == 4;
  const int first = in.TakeNumber(1, starts_with_year ? 4 : 2);
  const char separator = TakeSeparator(in);
  int second = in.TakeNumber(1, 2);
  const bool has_name = second < 0;
  if (has_name) second = TakeMonthName(in);
  if (!in.Take(separator) || (separator == ' ' && !has_name)) return {};
  if (starts_with_year) return CivilDate{first, second, in.TakeNumber(1, 2)};
  // 1.2.10 is a version.
  const bool may_be_version = separator == '.' && length - in.rest().size() < sizeof "dd.mm." - 1;
  const int year = TakeYear(in, may_be_version ? Years::kFourDigits : years);
  // No country puts the month first between dots.
  if (has_name || order == DateOrder::kDayFirst ||
      (separator == '.' && order == DateOrder::kDetect)) {
    return CivilDate{year, second, first};
  }
  return order == DateOrder::kMonthFirst ? std::optional(CivilDate{year, first, second})
                                         : std::nullopt;
}

bool EndsWithHalfOfDay(std::string_view text) {
  return text.size() > 2 && AsciiLower(text.back()) == 'm' &&
         (AsciiLower(text[text.size() - 2]) == 'a' || AsciiLower(text[text.size() - 2]) == 'p');
}

// Appends `time` on the 24-hour clock, or as it is if that cannot be done.
void AppendTime(std::string_view time, std::string& out) {
  TextScanner in(time);
  const int hour = in.TakeNumber(1, 2);
  if (!EndsWithHalfOfDay(time) || hour < 1 || hour > 12 || !in.Take(':')) {
    out += time;
    return;
  }
  const bool is_afternoon = AsciiLower(time[time.size() - 2]) == 'p';
  time.remove_suffix(2);
  fmt::format_to(std::back_inserter(out), "{:02}{}", hour % 12 + (is_afternoon ? 12 : 0),
                 time.substr(time.find(':')));
}

}  // namespace

std::string_view ToIsoTime(std::string_view text, DateOrder order, std::string& scratch,
                           Years years) {
  const bool starts_as_iso = text.size() >= kIsoDateLength && text[4] == '-' && text[7] == '-';
  if (starts_as_iso && !EndsWithHalfOfDay(text)) return text;
  scratch.clear();
  TextScanner in(text);
  const std::optional<CivilDate> date = TakeDate(in, order, years);
  if (!date) {
    AppendTime(text, scratch);
    return scratch;
  }
  if (date->year < 0) return text;
  fmt::format_to(std::back_inserter(scratch), "{:04}-{:02}-{:02}", date->year, date->month,
                 date->day);
  if (in.AtEnd()) return scratch;
  in.Take(',');
  if (!in.Take(' ') && !in.Take('T')) return text;
  scratch += ' ';
  AppendTime(TrimAsciiBlanks(in.rest()), scratch);
  return scratch;
}

bool IsTimeInSomeOrder(std::string_view text, Years years) {
  if (text.empty()) return false;
  std::string scratch;
  const auto is_time = [&](DateOrder order) {
    return ShapeOfIsoTime(ToIsoTime(text, order, scratch, years)).kinds != TextShape::kText;
  };
  return is_time(DateOrder::kDayFirst) || is_time(DateOrder::kMonthFirst);
}

TextShape ShapeOfIsoTime(std::string_view text) {
  const auto parses_as = [&](Type type) {
    return ParseExact(text, type, ExtraDigits::kRefuse).has_value();
  };
  const size_t colon = text.find(':');
  TextShape shape{.kinds = TextShape::kText};
  Type type = Type::Timestamp();
  if (colon <= 2) {
    // 3:45 is as likely minutes and seconds, or a score.
    if (text.size() < std::size("H:MM")) return shape;
    type = Type::Time();
  } else if (TextScanner(text).TakeDigits().size() != 4 && text.front() != '-') {
    // Longer years are rarer than codes such as 12345-01-02.
    return shape;
  }
  shape.needs_nanoseconds = !parses_as(type);
  // Years from 1700 to 2199 need no second parse.
  const bool is_near = text.substr(0, 2) >= "17" && text.substr(0, 2) <= "21";
  type.scale = kNanoseconds;
  shape.exceeds_nanoseconds = (shape.needs_nanoseconds || !is_near) && !parses_as(type);
  if (shape.needs_nanoseconds && shape.exceeds_nanoseconds) return {.kinds = TextShape::kText};
  if (colon == std::string_view::npos) {
    shape.kinds = TextShape::kDate;
  } else if (type.id == TypeId::kTime) {
    shape.kinds = TextShape::kTime;
  } else {
    const bool has_zone = text.find_first_not_of("0123456789:. ", colon) != std::string_view::npos;
    shape.kinds = has_zone ? TextShape::kTimestampTz : TextShape::kTimestamp;
  }
  return shape;
}

}  // namespace drumlin
