// Values for the placeholders of a statement or a filter. Plain values.
//
//   connection.Execute("SELECT * FROM flights WHERE dest = ? AND month >= ?", {"SEA", 7});
//   connection.Execute("SELECT :a + :a", Parameters().Set("a", 1.5));
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace drumlin {

// It acts as a literal of its type would, and never as SQL text. So a string is compared with a
// date column as a date, and an integer with a DECIMAL column exactly.
class Parameter {
 public:
  struct Decimal {
    std::string digits;  // Such as "-12.50", which also gives the scale. At most 38 digits.
  };
  struct Binary {
    std::string bytes;
  };
  struct Date {
    int32_t days = 0;  // Since 1970-01-01.
  };
  struct Time {
    int64_t nanoseconds = 0;  // Since midnight.
  };
  struct Timestamp {
    int64_t ticks = 0;            // Since 1970-01-01 00:00 UTC.
    bool in_nanoseconds = false;  // Else in microseconds.
    bool has_zone = false;        // TIMESTAMP_TZ, and not TIMESTAMP_NTZ.
  };
  // std::monostate is NULL, and a string is UTF-8. Later versions may add alternatives at the end.
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string, Decimal, Binary,
                               Date, Time, Timestamp, float>;

  // NOLINTBEGIN(google-explicit-constructor): a list of plain values is a list of parameters.
  Parameter() = default;
  Parameter(std::nullptr_t) {}
  template <std::same_as<bool> Boolean>  // So that a pointer is not taken for one.
  Parameter(Boolean value) : value_(value) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Parameter(Integer value) {
    if (std::cmp_greater(+value, std::numeric_limits<int64_t>::max())) {
      value_ = Decimal{std::to_string(value)};
    } else {
      value_ = static_cast<int64_t>(value);
    }
  }
  Parameter(float value) : value_(value) {}
  Parameter(double value) : value_(value) {}
  Parameter(const char* text) {
    if (text != nullptr) value_ = std::string(text);
  }
  Parameter(std::string_view text) : value_(std::string(text)) {}
  Parameter(std::string text) : value_(std::move(text)) {}
  Parameter(Decimal value) : value_(std::move(value)) {}
  Parameter(Binary value) : value_(std::move(value)) {}
  Parameter(Date value) : value_(value) {}
  Parameter(Time value) : value_(value) {}
  Parameter(Timestamp value) : value_(value) {}
  // NOLINTEND(google-explicit-constructor)

  const Variant& value() const { return value_; }

 private:
  Variant value_;
};

// Each `?` takes the next value by position, `:1` the first, and `:name` the one of that name, in
// any letter case. One statement keeps to one of the three. It is an error that a placeholder has
// no value, or that a value by position has no placeholder.
class Parameters {
 public:
  Parameters() = default;
  Parameters(std::initializer_list<Parameter> values) : by_position_(values) {}
  explicit Parameters(std::vector<Parameter> values) : by_position_(std::move(values)) {}

  Parameters& Add(Parameter value) {
    by_position_.push_back(std::move(value));
    return *this;
  }
  Parameters& Set(std::string name, Parameter value) {
    by_name_.insert_or_assign(std::move(name), std::move(value));
    return *this;
  }

  const std::vector<Parameter>& by_position() const { return by_position_; }
  const std::map<std::string, Parameter>& by_name() const { return by_name_; }
  bool empty() const { return by_position_.empty() && by_name_.empty(); }

 private:
  std::vector<Parameter> by_position_;
  std::map<std::string, Parameter> by_name_;
};

}  // namespace drumlin
