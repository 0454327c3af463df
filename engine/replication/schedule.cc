#include "engine/replication/schedule.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <string>
#include <vector>

#include "core/calendar.h"
#include "core/error.h"
#include "core/names.h"

namespace drumlin {
namespace {

constexpr int kMaxIntervalMinutes = 11'520;  // Eight days, as in Snowflake.
constexpr int64_t kMicrosPerMinute = kSecondsPerMinute * 1'000'000;
constexpr int kMinutesPerHour = 60;
constexpr int kMinutesPerDay = 24 * kMinutesPerHour;
// From one 29 February to the next, across a century.
constexpr int64_t kMostDaysBetweenMatches = int64_t{8} * 366;

struct FieldRule {
  std::string_view noun;
  int least;
  int most;
  std::string_view names;  // Of three letters each, from `least` on.
};

constexpr FieldRule kFields[] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 6, "sunmontuewedthufrisat"},
};

std::optional<int> ParseNumber(std::string_view text, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

std::optional<int> ParseValue(std::string_view text, const FieldRule& rule) {
  for (size_t i = 0; i < rule.names.size(); i += 3) {
    if (rule.names.substr(i, 3) == text) return rule.least + static_cast<int>(i / 3);
  }
  return ParseNumber(text, rule.least, rule.most);
}

// One of *, a and a-b, with or without /step. 0 if it is malformed.
uint64_t ParseRange(std::string_view text, const FieldRule& rule) {
  const size_t slash = text.find('/');
  const bool has_step = slash != std::string_view::npos;
  const std::optional<int> step = has_step ? ParseNumber(text.substr(slash + 1), 1, rule.most) : 1;
  text = text.substr(0, slash);
  const size_t dash = text.find('-');
  const std::optional<int> first =
      text == "*" ? rule.least : ParseValue(text.substr(0, dash), rule);
  std::optional<int> last = text == "*" || has_step ? rule.most : first;
  if (dash != std::string_view::npos) last = ParseValue(text.substr(dash + 1), rule);
  if (!step || !first || !last) return 0;
  uint64_t bits = 0;
  for (int value = *first; value <= *last; value += *step) bits |= uint64_t{1} << value;
  return bits;
}

uint64_t ParseField(std::string_view text, const FieldRule& rule, std::optional<size_t> at) {
  uint64_t bits = 0;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(',', begin), text.size());
    const uint64_t range = ParseRange(text.substr(begin, end - begin), rule);
    if (range == 0) {
      FailAt(at, ErrorKind::kBinding,
             "expected a {} from {} to {}, a range, a list or *, but the schedule has \"{}\"",
             rule.noun, rule.least, rule.most, text);
    }
    bits |= range;
    begin = end + 1;
  }
  return bits;
}

}  // namespace

Schedule::Schedule(std::string_view text, std::optional<size_t> at) {
  std::vector<std::string> words;
  std::istringstream stream(FoldName(text));
  for (std::string word; stream >> word;) words.push_back(word);

  if (words.size() == 2 && (words[1] == "minute" || words[1] == "minutes")) {
    interval_minutes_ = ParseNumber(words[0], 1, kMaxIntervalMinutes).value_or(0);
    if (interval_minutes_ > 0) return;
    FailAt(at, ErrorKind::kBinding, "a schedule's interval is from 1 to {} whole minutes, not {}",
           kMaxIntervalMinutes, words[0]);
  }
  if (words.size() != kFieldCount + 3 || words[0] != "using" || words[1] != "cron") {
    FailAt(at, ErrorKind::kBinding,
           "expected a schedule such as '10 MINUTE' or 'USING CRON 0 9 * * MON-FRI UTC', but got "
           "'{}'",
           text);
  }
  if (words.back() != "utc") {
    FailAt(at, ErrorKind::kUnsupported, "a schedule in any time zone but UTC is not supported");
  }
  for (size_t field = 0; field < kFieldCount; ++field) {
    allowed_[field] = ParseField(words[2 + field], kFields[field], at);
  }
  either_day_ = !words[2 + kDay].starts_with('*') && !words[2 + kWeekday].starts_with('*');
  if (!NextCronMinute(0)) FailAt(at, ErrorKind::kBinding, "the schedule names no day that exists");
}

int64_t Schedule::NextMicros(std::optional<int64_t> last_micros, int64_t now_micros) const {
  // A clock that has stepped back must not hold refreshes up.
  if (!last_micros || *last_micros > now_micros) return now_micros;
  if (interval_minutes_ > 0) {
    return std::max(now_micros, *last_micros + interval_minutes_ * kMicrosPerMinute);
  }
  const std::optional<int64_t> minute = NextCronMinute(FloorDiv(*last_micros, kMicrosPerMinute));
  return minute ? std::max(now_micros, *minute * kMicrosPerMinute) : now_micros;
}

bool Schedule::MatchesDay(int64_t days) const {
  const CivilDate date = CivilFromDays(days);
  const bool by_day = Has(kDay, date.day);
  const bool by_weekday = Has(kWeekday, IsoWeekday(days) % kDaysPerWeek);
  return Has(kMonth, date.month) && (either_day_ ? by_day || by_weekday : by_day && by_weekday);
}

std::optional<int64_t> Schedule::NextCronMinute(int64_t after_minute) const {
  const int64_t first_day = FloorDiv(after_minute, int64_t{kMinutesPerDay});
  for (int64_t day = first_day; day <= first_day + kMostDaysBetweenMatches; ++day) {
    if (!MatchesDay(day)) continue;
    for (int in_day = 0; in_day < kMinutesPerDay; ++in_day) {
      const int64_t minute = day * kMinutesPerDay + in_day;
      if (minute > after_minute && Has(kHour, in_day / kMinutesPerHour) &&
          Has(kMinute, in_day % kMinutesPerHour)) {
        return minute;
      }
    }
  }
  return std::nullopt;
}

}  // namespace drumlin
