#include "engine/advice/written_values.h"

#include <string>

#include "core/error.h"
#include "core/text.h"
#include "io/csv/written_number.h"
#include "io/csv/written_time.h"
#include "io/place.h"

namespace drumlin {
namespace {

// What a text means under each of two notations.
template <typename T>
struct Readings {
  std::optional<T> first;
  std::optional<T> second;
};

// `undecided` gives the reading of a value that has two, where the others show neither notation.
// It is told whether they show both.
template <typename T, typename Read, typename Undecided>
std::vector<std::optional<T>> ReadAlike(std::span<const WrittenValue> values, Read read,
                                        Undecided undecided) {
  std::vector<Readings<T>> all;
  bool shows_first = false;
  bool shows_second = false;
  for (const WrittenValue& value : values) {
    const Readings<T>& readings = all.emplace_back(read(value.text));
    shows_first |= readings.first && !readings.second;
    shows_second |= readings.second && !readings.first;
  }
  std::vector<std::optional<T>> results;
  for (const auto& [first, second] : all) {
    if (!first || !second || first == second) {
      results.push_back(first ? first : second);
    } else if (shows_first != shows_second) {
      results.push_back(shows_first ? first : second);
    } else {
      results.push_back(undecided(values[results.size()], shows_first));
    }
  }
  return results;
}

std::optional<double> NumberWith(char mark, std::string_view text) {
  // Here leading zeros mean nothing.
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') {
    text.remove_prefix(1);
  }
  const std::optional<WrittenNumber> number = WrittenNumber::Scan(text, mark);
  std::string scratch;
  return number ? ParseFloating(number->Plain(scratch), Type::Double()) : std::nullopt;
}

std::optional<int64_t> InstantIn(DateOrder order, Years years, std::string_view text) {
  std::string scratch;
  const std::optional<Int128> micros =
      ParseExact(ToIsoTime(text, order, scratch, years), Type::TimestampTz(), ExtraDigits::kRound);
  return micros ? std::optional(static_cast<int64_t>(*micros)) : std::nullopt;
}

[[noreturn]] void Refuse(const WrittenValue& value, std::string_view file, std::string_view doubt) {
  Fail(ErrorKind::kData, "line {} of {}: {} {}", value.line, file, QuoteValue(value.text), doubt);
}

}  // namespace

std::vector<std::optional<double>> ReadNumbers(std::span<const WrittenValue> values,
                                               DecimalMark given, std::string_view file) {
  const auto read = [&](std::string_view text) {
    return Readings<double>{given == DecimalMark::kComma ? std::nullopt : NumberWith('.', text),
                            given == DecimalMark::kPoint ? std::nullopt : NumberWith(',', text)};
  };
  return ReadAlike<double>(values, read, [&](const WrittenValue& value, bool shows_both) {
    if (shows_both || value.text.find(',') != std::string_view::npos) {
      Refuse(value, file,
             "may have a decimal mark or a mark between thousands; settle it with --decimal-mark "
             "point or --decimal-mark comma");
    }
    return NumberWith('.', value.text);
  });
}

std::vector<std::optional<int64_t>> ReadInstants(std::span<const WrittenValue> values,
                                                 DateOrder given, std::string_view file) {
  constexpr std::string_view kFlags = "--date-order dmy or --date-order mdy";
  const auto read = [&](std::string_view text) -> Readings<int64_t> {
    if (const auto instant = InstantIn(given, YearsUnder(given), text);
        instant || given != DateOrder::kDetect) {
      return {instant, instant};
    }
    return {InstantIn(DateOrder::kDayFirst, Years::kFourDigits, text),
            InstantIn(DateOrder::kMonthFirst, Years::kFourDigits, text)};
  };
  const auto refuse = [&](const WrittenValue& value, bool) -> std::optional<int64_t> {
    Refuse(value, file,
           "may have the day or the month first; settle it with " + std::string(kFlags));
  };
  std::vector<std::optional<int64_t>> instants = ReadAlike<int64_t>(values, read, refuse);
  for (size_t i = 0; i < values.size() && given == DateOrder::kDetect; ++i) {
    if (!instants[i] &&
        (InstantIn(DateOrder::kDayFirst, Years::kAlsoTwoDigits, values[i].text) ||
         InstantIn(DateOrder::kMonthFirst, Years::kAlsoTwoDigits, values[i].text))) {
      Refuse(values[i], file, "has a year of two digits; to read it, give " + std::string(kFlags));
    }
  }
  return instants;
}

}  // namespace drumlin
