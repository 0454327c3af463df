// The functions that move a date or time, or measure the distance between two.
#include <algorithm>
#include <cmath>

#include "core/ascii.h"
#include "functions/scalar/date_part.h"

namespace drumlin {
namespace {

using enum Monotonicity;
using Text = std::string_view;

int64_t NanosecondsPerTick(Type type) { return kNanosecondsPerDay / TicksPerDay(type); }

// Cuts time into numbered slices of some units each. Slice 0 holds the epoch, and weeks start on
// Monday. A slice shorter than a tick is taken as one tick.
class Slices {
 public:
  Slices(Type type, DatePart unit, int64_t units = 1)
      : type_(type),
        day_(TicksPerDay(type)),
        months_(MonthsIn(unit) * units),
        shift_days_(unit == DatePart::kWeek ? IsoWeekday(0) - 1 : 0),
        days_(NanosecondsIn(unit) / kNanosecondsPerDay * units),
        ticks_(static_cast<int64_t>(std::clamp<Int128>(
            Int128{NanosecondsIn(unit)} * units / NanosecondsPerTick(type), 1, INT64_MAX))) {}

  int64_t NumberOf(int64_t ticks) const {
    if (months_ > 0) return Divide(MonthOf(CivilFromDays(DayOf(ticks, type_))), months_);
    return days_ > 0 ? Divide(DayOf(ticks, type_) + shift_days_, days_) : Divide(ticks, ticks_);
  }

  Int128 StartOf(Int128 number) const {
    if (months_ > 0) {
      return Int128{DaysFromCivil(StartOfMonth(static_cast<int64_t>(number) * months_))} * day_;
    }
    return days_ > 0 ? (number * days_ - shift_days_) * day_ : number * ticks_;
  }

 private:
  static int64_t Divide(int64_t value, int64_t divisor) {
    return divisor == 1 ? value : FloorDiv(value, divisor);
  }

  Type type_;
  int64_t day_;
  int64_t months_;
  int64_t shift_days_;
  int64_t days_;
  int64_t ticks_;
};

bool IsAtMostOneTick(DatePart unit, Type type) {
  return unit >= DatePart::kDay && NanosecondsIn(unit) <= NanosecondsPerTick(type);
}

ExpressionPtr BindDateTrunc(Call& call) {
  const Type type = call.type(1);
  const DatePart unit = UnitAt(call, 0, type);
  if (IsAtMostOneTick(unit, type)) return call.arguments[1];
  const auto truncating = [type](auto start_of) -> BoundFunction {
    const auto truncate = [type, start_of](Text /*unit*/, int64_t x) mutable {
      return CheckedTicks(start_of(x), type, "DATE_TRUNC", type, x);
    };
    return {.kernel = RowKernel(truncate), .monotonicity = {kNone, kIncreasing}};
  };
  if (unit < DatePart::kDay) {
    const auto start_of = [type, days = Slices(Type::Date(), unit)](int64_t day) {
      return days.StartOf(days.NumberOf(day)) * TicksPerDay(type);
    };
    return call.Make(type, truncating(OncePerDay(type, start_of)));
  }
  const int64_t step = NanosecondsIn(unit) / NanosecondsPerTick(type);
  BoundFunction function =
      truncating([step](int64_t x) { return Int128{FloorDiv(x, step)} * step; });
  function.intrinsic = Intrinsic::kRoundDown;
  function.factor = step;
  return call.Make(type, std::move(function));
}

ExpressionPtr BindTimeSlice(Call& call) {
  call.Default(3, Value::Varchar("start"));
  const Type type = call.type(0);
  const Int128 length = call.Require(1, "length").exact();
  const DatePart unit = UnitAt(call, 2, type);
  const std::string& edge = call.Require(3, "edge").string();
  const bool wants_end = EqualsIgnoringAsciiCase(edge, "end");
  if (length < 1 || length > INT32_MAX || !(wants_end || EqualsIgnoringAsciiCase(edge, "start")) ||
      unit > (type.id == TypeId::kDate ? DatePart::kDay : DatePart::kMicrosecond)) {
    FailAt(call.at, ErrorKind::kBinding,
           "TIME_SLICE takes a positive length, a unit that a {} has, and 'START' or 'END'",
           ToString(type));
  }
  const Slices slices(type, unit, static_cast<int64_t>(length));
  const auto slice = [type, slices, wants_end](int64_t x) {
    const Int128 number = Int128{slices.NumberOf(x)} + (wants_end ? 1 : 0);
    return CheckedTicks(slices.StartOf(number), type, "TIME_SLICE", type, x);
  };
  return call.Make(type, {.kernel = RowKernel(slice), .monotonicity = {kIncreasing}});
}

ExpressionPtr BindLastDay(Call& call) {
  call.Default(1, Value::Varchar("month"));
  const Type type = call.type(0);
  const DatePart unit = UnitAt(call, 1, type);
  if (unit > DatePart::kWeek) {
    FailAt(call.at, ErrorKind::kBinding, "LAST_DAY takes year, quarter, month or week, not {}",
           NameOf(unit));
  }
  const auto last = [type, slices = Slices(Type::Date(), unit)](int64_t x) {
    const Int128 next = slices.StartOf(slices.NumberOf(DayOf(x, type)) + 1);
    return CheckedTicks(next - 1, Type::Date(), "LAST_DAY", type, x);
  };
  return call.Make(Type::Date(), {.kernel = RowKernel(last), .monotonicity = {kIncreasing}});
}

// Boundaries crossed, so that one day's last second and the next one's first are a day apart.
ExpressionPtr BindDateDiff(Call& call) {
  const Type from = call.type(1);
  const Type to = call.type(2);
  if ((from.id == TypeId::kTime) != (to.id == TypeId::kTime)) call.FailTypes();
  const DatePart unit = UnitAt(call, 0, from);
  if (unit == DatePart::kDay) {
    call.Cast(1, Type::Date());
    call.Cast(2, Type::Date());
    return call.Forward("-", {call.arguments[2], call.arguments[1]});
  }
  const auto counter = [unit](Type type) {
    const int64_t tick = NanosecondsPerTick(type);
    const int64_t units_per_slice = IsAtMostOneTick(unit, type) ? tick / NanosecondsIn(unit) : 1;
    return [slices = Slices(type, unit), units_per_slice](int64_t x) {
      return Int128{slices.NumberOf(x)} * units_per_slice;
    };
  };
  const auto difference = [to, count_from = counter(from), count_to = counter(to)](
                              Text /*unit*/, int64_t a, int64_t b) {
    return CheckedTicks(count_to(b) - count_from(a), Type::BigInt(), "DATEDIFF", to, b);
  };
  return call.Make(Type::BigInt(), {.kernel = RowKernel(difference),
                                    .monotonicity = {kNone, kDecreasing, kIncreasing}});
}

// A day that the new month lacks becomes its last day. So does any last day, if `keep_month_end`.
Int128 AddMonths(int64_t ticks, Type type, Int128 months, bool keep_month_end) {
  const int64_t day = DayOf(ticks, type);
  const CivilDate from = CivilFromDays(day);
  // More months than any type spans give an error all the same.
  const auto bounded = static_cast<int64_t>(std::clamp<Int128>(months, INT32_MIN, INT32_MAX));
  CivilDate to = StartOfMonth(MonthOf(from) + bounded);
  const bool sticks = keep_month_end && from.day == DaysInMonth(from.year, from.month);
  to.day = std::min(sticks ? 31 : from.day, DaysInMonth(to.year, to.month));
  return ticks + Int128{DaysFromCivil(to) - day} * TicksPerDay(type);
}

// 30 January at noon and 31 January at dawn both move to the last day of February, and swap.
Monotonicity OfAddingMonths(Type type) { return type.id == TypeId::kDate ? kIncreasing : kNone; }

ExpressionPtr BindDateAdd(Call& call) {
  const DatePart unit = UnitAt(call, 0, call.type(2));
  if (call.type(2).id == TypeId::kDate) {
    if (unit == DatePart::kDay) return call.Forward("+", {call.arguments[2], call.arguments[1]});
    if (unit > DatePart::kDay) call.Cast(2, Type::Timestamp());
  }
  if (unit == DatePart::kNanosecond) call.Cast(2, {call.type(2).id, 0, kNanoseconds});
  const Type type = call.type(2);
  if (const int months = MonthsIn(unit); months > 0) {
    const auto add = [type, months](Text /*unit*/, int64_t count, int64_t x) {
      return CheckedTicks(AddMonths(x, type, Int128{count} * months, false), type, "DATEADD", type,
                          x);
    };
    return call.Make(type, {.kernel = RowKernel(add),
                            .monotonicity = {kNone, kIncreasing, OfAddingMonths(type)}});
  }
  const int64_t step = NanosecondsIn(unit) / NanosecondsPerTick(type);
  if (type.id == TypeId::kTime) {
    const auto wrap = [step, day = TicksPerDay(type)](Text /*unit*/, int64_t count, int64_t x) {
      return FloorMod(x + Int128{count} * step, day);
    };
    return call.MakeTotal(type, RowKernel(wrap));
  }
  const auto add = [type, step](Text /*unit*/, int64_t count, int64_t x) {
    return CheckedTicks(x + Int128{count} * step, type, "DATEADD", type, x);
  };
  return call.Make(type,
                   {.kernel = RowKernel(add), .monotonicity = {kNone, kIncreasing, kIncreasing}});
}

ExpressionPtr BindAddMonths(Call& call) {
  const Type type = call.type(0);
  const auto add = [type](int64_t x, int64_t months) {
    return CheckedTicks(AddMonths(x, type, months, true), type, "ADD_MONTHS", type, x);
  };
  return call.Make(type,
                   {.kernel = RowKernel(add), .monotonicity = {OfAddingMonths(type), kIncreasing}});
}

ExpressionPtr BindMonthsBetween(Call& call) {
  const auto between = [left = call.type(0), right = call.type(1)](int64_t x, int64_t y) {
    constexpr double kNominalDays = 31;
    const CivilDate a = CivilFromDays(DayOf(x, left));
    const CivilDate b = CivilFromDays(DayOf(y, right));
    const auto months = static_cast<double>(MonthOf(a) - MonthOf(b));
    const auto ends_month = [](const CivilDate& d) {
      return d.day == DaysInMonth(d.year, d.month);
    };
    if (a.day == b.day || (ends_month(a) && ends_month(b))) return months;
    const auto time = static_cast<double>(NanosecondOfDay(x, left) - NanosecondOfDay(y, right));
    return months + (a.day - b.day + time / kNanosecondsPerDay) / kNominalDays;
  };
  return call.MakeTotal(Type::Double(), RowKernel(between));
}

// By its first two letters.
int WeekdayNamed(Text name) {
  const Text start = TrimAsciiBlanks(name).substr(0, 2);
  for (int i = 0; i < kDaysPerWeek; ++i) {
    if (EqualsIgnoringAsciiCase(start, kDayNames[i].substr(0, 2))) return i + 1;
  }
  Fail(ErrorKind::kData, "{} is not a day of the week", Describe(name));
}

ExpressionPtr BindWeekday(Call& call) {
  const auto find = [type = call.type(0), name = call.DisplayName(),
                     direction = call.name == "next_day" ? 1 : -1](int64_t x, Text weekday) {
    const int64_t day = DayOf(x, type);
    const int distance =
        FloorMod((WeekdayNamed(weekday) - IsoWeekday(day)) * direction - 1, kDaysPerWeek) + 1;
    return CheckedTicks(day + distance * direction, Type::Date(), name, type, x);
  };
  return call.Make(Type::Date(), {.kernel = RowKernel(find), .monotonicity = {kIncreasing}});
}

constexpr ScalarFunction kFunctions[] = {
    {"date_trunc", "part, datetime", BindDateTrunc},
    {"time_slice", "date, integer, part [, text]", BindTimeSlice},
    {"last_day", "date [, part]", BindLastDay},
    {"datediff timediff timestampdiff", "part, datetime, datetime", BindDateDiff},
    {"dateadd timeadd timestampadd", "part, integer, datetime", BindDateAdd},
    {"add_months", "date, integer", BindAddMonths},
    {"months_between", "date, date", BindMonthsBetween},
    {"next_day", "date, text", BindWeekday},
    {"previous_day", "date, text", BindWeekday},
};

}  // namespace

FunctionFamily DateArithmeticFunctions() { return kFunctions; }

}  // namespace drumlin
