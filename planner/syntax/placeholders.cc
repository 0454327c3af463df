#include "planner/syntax/placeholders.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/text.h"

namespace drumlin::syntax {
namespace {

constexpr int64_t kNanosPerMicro = 1000;

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsAsciiDigit));
  text.remove_prefix(digits.size());
  return digits;
}

bool TakeOneOf(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

// Takes any sign, and says whether it was a minus.
bool TakeSign(std::string_view& text) { return !TakeOneOf(text, "+") && TakeOneOf(text, "-"); }

// Empty unless `text` is a number, with or without an exponent, that a DECIMAL holds as written.
std::optional<Value> ReadDecimal(std::string_view text) {
  const bool is_negative = TakeSign(text);
  std::string digits(TakeDigits(text));
  const std::string_view fraction = TakeOneOf(text, ".") ? TakeDigits(text) : "";
  digits += fraction;
  auto scale = static_cast<int64_t>(fraction.size());
  if (TakeOneOf(text, "eE")) {
    const bool shrinks = TakeSign(text);
    const std::string_view written = TakeDigits(text);
    int16_t exponent = 0;
    if (std::from_chars(written.begin(), written.end(), exponent).ec != std::errc()) return {};
    scale += shrinks ? exponent : -exponent;
  }
  if (digits.empty() || !text.empty()) return std::nullopt;
  if (scale < 0) digits.append(-std::exchange(scale, 0), '0');
  digits.erase(0, digits.find_first_not_of('0'));
  const int64_t needed = std::max<int64_t>(std::ssize(digits), scale);
  if (needed > kMaxDecimalDigits) return std::nullopt;
  Int128 stored = 0;
  for (const char digit : digits) stored = stored * 10 + (digit - '0');
  // As in a literal, the 0 before the point counts where there is room.
  const auto precision = std::min<int64_t>(std::max(needed, scale + 1), kMaxDecimalDigits);
  return Value::Exact(Type::Decimal(precision, scale), is_negative ? -stored : stored);
}

void CheckSize(const std::string& bytes) {
  if (bytes.size() <= kMaxValueBytes) return;
  Fail(ErrorKind::kData, "the value has {} bytes, and the limit is {}", LimitText(bytes.size()),
       BytesLimitText(kMaxValueBytes));
}

struct ToValue {
  Value operator()(std::monostate /*null*/) const { return Value::Null(); }
  Value operator()(bool value) const { return Value::Boolean(value); }
  Value operator()(int64_t value) const {
    return Value::Exact(FitsInt32(value) ? Type::Integer() : Type::BigInt(), value);
  }
  Value operator()(float value) const { return Value::Floating(Type::Float(), value); }
  Value operator()(double value) const { return Value::Double(value); }
  Value operator()(const std::string& text) const {
    CheckSize(text);
    if (!IsValidUtf8(text)) {
      Fail(ErrorKind::kData, "the string is not valid UTF-8; bind other bytes as BINARY");
    }
    return Value::Varchar(text);
  }
  Value operator()(const Parameter::Decimal& decimal) const {
    if (std::optional<Value> value = ReadDecimal(decimal.digits)) return *std::move(value);
    constexpr size_t kMaxShownBytes = 80;
    const bool is_shown = decimal.digits.size() <= kMaxShownBytes && IsAllAscii(decimal.digits);
    Fail(ErrorKind::kData, "{} is not a DECIMAL, which is a number of at most {} digits",
         is_shown ? '"' + decimal.digits + '"' : "the text", kMaxDecimalDigits);
  }
  Value operator()(const Parameter::Binary& binary) const {
    CheckSize(binary.bytes);
    return Value::String(Type::Binary(), binary.bytes);
  }
  Value operator()(Parameter::Date date) const { return Value::Exact(Type::Date(), date.days); }
  // In nanoseconds only if microseconds would lose digits.
  Value operator()(Parameter::Time time) const {
    const Type finest = Type::Time(kNanoseconds);
    if (time.nanoseconds < 0 || time.nanoseconds > RangeOf(finest).max) {
      Fail(ErrorKind::kData, "{} nanoseconds since midnight is not a time of day",
           time.nanoseconds);
    }
    if (time.nanoseconds % kNanosPerMicro != 0) return Value::Exact(finest, time.nanoseconds);
    return Value::Exact(Type::Time(), time.nanoseconds / kNanosPerMicro);
  }
  Value operator()(Parameter::Timestamp time) const {
    const uint8_t unit = time.in_nanoseconds ? kNanoseconds : kMicroseconds;
    return Value::Exact(time.has_zone ? Type::TimestampTz(unit) : Type::Timestamp(unit),
                        time.ticks);
  }
};

std::string ValuesGiven(size_t count) {
  if (count == 0) return "none was given";
  return fmt::format("{} {} given", count, count == 1 ? "was" : "were");
}

// 0 if it is too large to be any value's.
size_t NumberIn(const Token& placeholder) {
  size_t number = 0;
  std::from_chars(placeholder.text.begin() + 1, placeholder.text.end(), number);
  return number;
}

}  // namespace

Value ValueOf(const Parameter& parameter) { return std::visit(ToValue(), parameter.value()); }

size_t Placeholders::CountByPosition() const {
  return parameters_ != nullptr ? parameters_->by_position().size() : 0;
}

const Parameter& Placeholders::ByPosition(size_t number, const Token& placeholder) {
  const size_t count = CountByPosition();
  if (number == 0 || number > count) {
    const bool has_names = parameters_ != nullptr && !parameters_->by_name().empty();
    FailAt(placeholder.position, ErrorKind::kUsage, "placeholder {} has no value: {}{}",
           style_ == Style::kNext ? std::to_string(number) : std::string(placeholder.text),
           number == 0 && count > 0 ? fmt::format("they are numbered from 1 to {}", count)
                                    : ValuesGiven(count),
           has_names && count == 0 ? " by position; one by name is written :name" : "");
  }
  is_used_.resize(count);
  is_used_[number - 1] = true;
  return parameters_->by_position()[number - 1];
}

const Parameter& Placeholders::ByName(const Token& placeholder) {
  if (by_name_.empty() && parameters_ != nullptr) {
    for (const auto& [name, parameter] : parameters_->by_name()) {
      const auto [entry, is_new] = by_name_.try_emplace(FoldName(name), &parameter);
      if (!is_new) entry->second = nullptr;
    }
  }
  const std::string_view name = placeholder.text.substr(1);
  const auto found = by_name_.find(FoldName(name));
  if (found == by_name_.end()) {
    std::vector<std::string> names;
    if (parameters_ != nullptr) {
      for (const auto& given : parameters_->by_name()) names.push_back(given.first);
    }
    FailAt(placeholder.position, ErrorKind::kUsage, "placeholder {} has no value{}",
           placeholder.text,
           names.empty() && CountByPosition() > 0
               ? ": none was given by name; one by position is written ? or :1"
               : SuggestName(name, names));
  }
  if (found->second == nullptr) {
    FailAt(placeholder.position, ErrorKind::kUsage,
           "placeholder {} has two values, whose names differ only in case", placeholder.text);
  }
  return *found->second;
}

Value Placeholders::Take(const Token& placeholder) {
  Style style = Style::kNext;
  if (placeholder.text != "?") {
    style = IsAsciiDigit(placeholder.text[1]) ? Style::kNumber : Style::kName;
  }
  if (std::exchange(style_, style).value_or(style) != style) {
    FailAt(placeholder.position, ErrorKind::kUsage,
           "a statement keeps to one kind of placeholder: ?, :1 or :name");
  }
  ++taken_;
  const Parameter& parameter =
      style == Style::kName
          ? ByName(placeholder)
          : ByPosition(style == Style::kNext ? taken_ : NumberIn(placeholder), placeholder);
  try {
    return ValueOf(parameter);
  } catch (const Error& error) {
    FailAt(placeholder.position, error.kind(), "parameter {}: {}",
           style == Style::kNext ? std::to_string(taken_) : std::string(placeholder.text),
           error.what());
  }
}

void Placeholders::RequireAllUsed() const {
  const size_t count = CountByPosition();
  const size_t unused = std::ranges::find(is_used_, false) - is_used_.begin();
  if (unused == count) return;
  if (style_ == Style::kNumber) {
    Fail(ErrorKind::kUsage, "parameter {0} has no placeholder :{0}", unused + 1);
  }
  Fail(ErrorKind::kUsage, "the SQL takes {} parameter{} by position, but {}", unused,
       unused == 1 ? "" : "s", ValuesGiven(count));
}

}  // namespace drumlin::syntax
