#include "functions/building/cast.h"

#include <charconv>
#include <cmath>

#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "functions/building/coercion.h"
#include "functions/building/row_kernel.h"

namespace drumlin {
namespace {

struct Cast {
  Type from;
  Type to;
  bool null_on_failure;
};

// `convert` maps an In to an optional, which is empty where the cast fails.
template <typename In, typename Convert>
BoundFunction Fallible(const Cast& cast, Convert convert) {
  return {.kernel = RowKernel([cast, convert](In value) {
            const auto result = convert(value);
            if (!result && !cast.null_on_failure) FailCast(Value::Of(cast.from, value), cast.to);
            return result;
          }),
          .makes_nulls = cast.null_on_failure,
          .can_fail = !cast.null_on_failure};
}

BoundFunction Total(Kernel kernel) { return {.kernel = std::move(kernel), .can_fail = false}; }

BoundFunction Increasing(BoundFunction function) {
  if (!function.makes_nulls) function.monotonicity = {Monotonicity::kIncreasing};
  return function;
}

std::optional<Int128> Within(const IntegerRange& range, std::optional<Int128> value) {
  return value && Contains(range, *value) ? value : std::nullopt;
}

// An order-keeping map between integer lanes.
template <typename Map>
BoundFunction MapSteps(Cast cast, Map map) {
  const auto convert = [map, range = RangeOf(cast.to)](Int128 x) { return Within(range, map(x)); };
  const IntegerRange domain = RangeOf(cast.from);
  const bool total = convert(domain.min) && convert(domain.max);
  cast.null_on_failure &= !total;
  BoundFunction function = Increasing(Fallible<Int128>(cast, convert));
  function.can_fail &= !total;
  return function;
}

// Between exact numbers, which round, or between times, which are cut.
BoundFunction ChangeSteps(const Cast& cast) {
  const Int128 from = StepsPerUnit(cast.from);
  const Int128 to = StepsPerUnit(cast.to);
  if (to >= from) {
    BoundFunction function = MapSteps(cast, [factor = to / from](Int128 x) {
      return __builtin_mul_overflow(x, factor, &x) ? std::nullopt : std::optional(x);
    });
    function.intrinsic = Intrinsic::kRescale;
    function.factor = to / from;
    return function;
  }
  if (IsTemporal(cast.from)) {
    BoundFunction function = Increasing(Total(RowKernel(
        [divisor = static_cast<int64_t>(from / to)](int64_t x) { return FloorDiv(x, divisor); })));
    function.intrinsic = Intrinsic::kDivideDown;
    function.factor = from / to;
    return function;
  }
  if (cast.from.lane() == Lane::kInt64) {
    return MapSteps(cast, [divisor = static_cast<int64_t>(from / to)](Int128 x) -> Int128 {
      return DivideRounded(static_cast<int64_t>(x), divisor);
    });
  }
  return MapSteps(cast, [divisor = from / to](Int128 x) { return DivideRounded(x, divisor); });
}

BoundFunction ExactToFloating(const Cast& cast) {
  const int scale = cast.from.scale;
  if (cast.to.id == TypeId::kFloat) {
    return Increasing(Total(RowKernel(
        [scale](Int128 x) -> double { return static_cast<float>(ExactToDouble(x, scale)); })));
  }
  BoundFunction function =
      Increasing(Total(RowKernel([scale](Int128 x) { return ExactToDouble(x, scale); })));
  if (scale <= kMaxNarrowDecimalDigits) {
    function.intrinsic = Intrinsic::kToDouble;
    function.factor = kPowersOfTen[scale];
  }
  return function;
}

std::optional<BoundFunction> FromExact(const Cast& cast) {
  if (cast.to.IsExactNumber()) return ChangeSteps(cast);
  if (cast.to.IsFloating()) return ExactToFloating(cast);
  if (cast.to.id == TypeId::kBoolean) return Total(RowKernel([](Int128 x) { return x != 0; }));
  if (cast.to.IsTimestamp() && cast.from.IsExactNumber()) {
    return MapSteps(
        cast, [cast](Int128 seconds) { return Rescale(seconds, cast.from.scale, cast.to.scale); });
  }
  return {};
}

std::optional<BoundFunction> FromFloating(const Cast& cast) {
  if (cast.to.id == TypeId::kDouble) {
    return Increasing(Total(RowKernel([](double x) { return x; })));
  }
  if (cast.to.id == TypeId::kFloat) {
    // Not declared monotone: it fails between the two infinities, at which it succeeds.
    return Fallible<double>(cast, [](double x) {
      const double narrow = static_cast<float>(x);
      return std::isinf(narrow) && !std::isinf(x) ? std::nullopt : std::optional(narrow);
    });
  }
  if (cast.to.id == TypeId::kBoolean) return Total(RowKernel([](double x) { return x != 0; }));
  if (!cast.to.IsExactNumber() && !cast.to.IsTimestamp()) return {};
  return Increasing(Fallible<double>(cast, [to = cast.to, range = RangeOf(cast.to)](double x) {
    return Within(range, DoubleToExact(x, to.scale));
  }));
}

std::optional<BoundFunction> FromTemporal(const Cast& cast) {
  if (cast.from.IsTimestamp() && cast.to.id == TypeId::kTime) {
    return Total(RowKernel([cast](int64_t ticks) {
      return Int128{FloorMod(ticks, TicksPerDay(cast.from))} * TicksPerSecond(cast.to) /
             TicksPerSecond(cast.from);
    }));
  }
  const bool both_dated = IsDateOrTimestamp(cast.from) && IsDateOrTimestamp(cast.to);
  if (both_dated || cast.from.id == cast.to.id) return ChangeSteps(cast);
  return {};
}

BoundFunction FromText(const Cast& cast) {
  const Type to = cast.to;
  if (to.IsFloating()) {
    return Fallible<std::string_view>(cast,
                                      [to](std::string_view x) { return ParseFloating(x, to); });
  }
  if (to.id != TypeId::kBinary) {
    return Fallible<std::string_view>(
        cast, [to](std::string_view x) { return ParseExact(x, to, ExtraDigits::kRound); });
  }
  return {.kernel = RowKernel([cast](std::string& out, std::string_view digits) {
            if (DecodeHex(digits, out)) return true;
            if (!cast.null_on_failure) FailCast(Value::Of(cast.from, digits), cast.to);
            return false;
          }),
          .makes_nulls = cast.null_on_failure,
          .can_fail = !cast.null_on_failure};
}

Kernel ToText(Type from) {
  if (from.id == TypeId::kBinary) {
    return RowKernel([](std::string& out, std::string_view x) { AppendHex(x, out); });
  }
  if (from.IsFloating()) {
    return RowKernel([from](std::string& out, double x) { AppendFloating(x, from, out); });
  }
  return RowKernel([from](std::string& out, Int128 x) { AppendExact(x, from, out); });
}

std::optional<BoundFunction> BindCast(const Cast& cast) {
  if (cast.to.id == TypeId::kVarchar) return Total(ToText(cast.from));
  if (cast.to.id == TypeId::kNull || cast.from.id == TypeId::kBinary) return {};
  if (cast.from.id == TypeId::kVarchar) return FromText(cast);
  if (cast.from.IsFloating()) return FromFloating(cast);
  return IsTemporal(cast.from) ? FromTemporal(cast) : FromExact(cast);
}

}  // namespace

bool DecodeHex(std::string_view digits, std::string& out) {
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    uint8_t byte = 0;
    const char* end = digits.data() + 2;
    if (std::from_chars(digits.data(), end, byte, 16).ptr != end) return false;
    out += static_cast<char>(byte);
  }
  return digits.empty();
}

std::string_view ExpectedText(Type type) {
  if (type.id == TypeId::kDate) return "; expected a valid YYYY-MM-DD";
  if (type.id == TypeId::kTime) return "; expected a valid HH:MM:SS";
  if (type.IsTimestamp()) return "; expected a valid YYYY-MM-DD HH:MM:SS";
  return type.id == TypeId::kBinary ? "; expected pairs of hexadecimal digits" : "";
}

void FailCast(const Value& value, Type type) {
  std::string_view cause = ": out of range";
  if (value.type().id == TypeId::kVarchar) {
    const Type widest = type.IsNumber() ? Type::Double() : type.IsTimestamp() ? Type::Date() : type;
    if (!ReadLiteral(value.string(), widest)) cause = ExpectedText(type);
  }
  Fail(ErrorKind::kData, "cannot cast {} to {}{}", Describe(value), ToString(type), cause);
}

ExpressionPtr MakeCast(ExpressionPtr argument, Type type, CastMode mode, Position at) {
  const Type from = argument->type;
  if (from == type) return argument;
  if (from.id == TypeId::kNull) return MakeNull(type);
  std::optional<BoundFunction> function = BindCast({from, type, mode == CastMode::kTry});
  if (mode == CastMode::kAssignment && (!function || (from.IsNumber() && type.IsTimestamp()))) {
    FailAt(at, ErrorKind::kBinding, "cannot store {} in a column of type {}", ToString(from),
           ToString(type));
  }
  if (!function) {
    FailAt(at, ErrorKind::kBinding, "cannot cast {} to {}", ToString(from), ToString(type));
  }
  function->name = function->makes_nulls ? kTryCastName : kCastName;
  return MakeCallNode(*std::move(function), type, {std::move(argument)}, at);
}

}  // namespace drumlin
