#include <algorithm>
#include <cmath>

#include "core/decimal.h"
#include "functions/scalar/registry.h"

namespace drumlin {
namespace {

using enum Monotonicity;

// What an error must say of an exact operation.
struct Operation {
  [[noreturn]] void FailOverflow(Int128 a, Int128 b) const {
    Fail(ErrorKind::kData, "overflow: {} {} {} does not fit {}", Describe(Value::Exact(left, a)),
         symbol, Describe(Value::Exact(right, b)), ToString(result));
  }

  char symbol;
  Type left;
  Type right;
  Type result;
};

[[noreturn]] void FailDivision(const Value& dividend, char symbol) {
  Fail(ErrorKind::kData, "division by zero: {} {} 0", Describe(dividend), symbol);
}

// `overflows(a, b, &result)` is one of the compiler's checked operations.
template <typename Checked>
Kernel ExactKernel(const Call& call, Type result, Checked overflows) {
  const Operation operation{call.name[0], call.type(0), call.type(1), result};
  return RowKernel([operation, overflows, range = RangeOf(result)](Int128 a, Int128 b) {
    Int128 value = 0;
    if (overflows(a, b, &value) || !Contains(range, value)) operation.FailOverflow(a, b);
    return value;
  });
}

bool BothIntegers(const Call& call) { return call.type(0).IsInteger() && call.type(1).IsInteger(); }

// Casts both sides to DOUBLE if either is floating.
bool UseDoubles(Call& call) {
  if (!call.type(0).IsFloating() && !call.type(1).IsFloating()) return false;
  call.Cast(0, Type::Double());
  call.Cast(1, Type::Double());
  return true;
}

// Brings two exact numbers to one scale. Returns a type for either, with `carry` more digits.
Type AlignScales(Call& call, int carry) {
  if (BothIntegers(call)) return Type::BigInt();
  const int scale = std::max(call.type(0).scale, call.type(1).scale);
  int most_digits = 0;
  for (size_t i = 0; i < 2; ++i) {
    const int digits = WholeDigits(*call.arguments[i]);
    most_digits = std::max(most_digits, digits);
    if (call.type(i).scale != scale) call.Cast(i, DecimalWith(digits, scale));
  }
  return DecimalWith(most_digits + carry, scale);
}

// NaN is the greatest double, and stays NaN: so only what keeps the order of the others is
// monotone, and only if it makes no new NaN, as inf - inf and inf * 0 do.
Monotonicity IfFinite(const Value* other, bool and_positive = false) {
  const bool finite = other != nullptr && std::isfinite(other->floating());
  return finite && (!and_positive || other->floating() > 0) ? kIncreasing : kNone;
}

ExpressionPtr BindExactSum(Call& call, Type result) {
  if (call.name == "+") {
    const auto add = [](Int128 a, Int128 b, Int128* c) { return __builtin_add_overflow(a, b, c); };
    return call.Make(result, {.kernel = ExactKernel(call, result, add),
                              .monotonicity = {kIncreasing, kIncreasing},
                              .intrinsic = Intrinsic::kAdd});
  }
  const auto sub = [](Int128 a, Int128 b, Int128* c) { return __builtin_sub_overflow(a, b, c); };
  return call.Make(result, {.kernel = ExactKernel(call, result, sub),
                            .monotonicity = {kIncreasing, kDecreasing},
                            .intrinsic = Intrinsic::kSubtract});
}

ExpressionPtr BindDoubleSum(Call& call) {
  const bool adds = call.name == "+";
  return call.Make(
      Type::Double(),
      {.kernel = adds ? RowKernel([](double a, double b) { return a + b; })
                      : RowKernel([](double a, double b) { return a - b; }),
       .can_fail = false,
       .monotonicity = {IfFinite(call.known(1)), adds ? IfFinite(call.known(0)) : kNone},
       .intrinsic = adds ? Intrinsic::kAdd : Intrinsic::kSubtract});
}

ExpressionPtr BindSign(Call& call) {
  call.arguments[0] = AdaptLiteral(call.arguments[0], Type::BigInt(), call.at);
  const Type type = call.type(0);
  if (!type.IsNumber()) call.FailTypes();
  if (call.name == "+") return call.arguments[0];
  if (type.IsFloating()) {
    return call.MakeTotal(Type::Double(), RowKernel([](double x) { return -x; }));
  }
  // A negative literal has the type of a positive one.
  const bool fits = call.known(0) != nullptr && Contains(RangeOf(type), -call.known(0)->exact());
  const Type result = type.IsInteger() && !fits ? Type::BigInt() : type;
  const auto negate = [type, most = RangeOf(result).max](Int128 x) {
    if (-x > most) {
      Fail(ErrorKind::kData, "overflow: -({}) does not fit BIGINT",
           Describe(Value::Exact(type, x)));
    }
    return -x;
  };
  return call.Make(result, {.kernel = RowKernel(negate),
                            .monotonicity = {kDecreasing},
                            .intrinsic = Intrinsic::kRescale,
                            .factor = -1});
}

// A literal in a sum is a number, unless it reads as a date and the sum can take one there.
void AdaptTerm(Call& call, size_t i) {
  ExpressionPtr& term = call.arguments[i];
  const bool is_date = IsTextLiteral(term) && call.known(i) != nullptr &&
                       ReadLiteral(term->value.string(), Type::Date());
  const bool null_before_date =
      i == 0 && call.name == "-" && IsNullConstant(term) && call.type(1).id == TypeId::kDate;
  term = AdaptLiteral(term, is_date || null_before_date ? Type::Date() : Type::BigInt(), call.at);
}

ExpressionPtr BindSum(Call& call) {
  if (call.size() == 1) return BindSign(call);
  AdaptTerm(call, 0);
  AdaptTerm(call, 1);
  const auto is_date = [&](size_t i) { return call.type(i).id == TypeId::kDate; };
  const auto is_days = [&](size_t i) {
    return call.type(i).IsExactNumber() && call.type(i).scale == 0;
  };
  const bool adds = call.name == "+";
  if ((is_date(0) && is_days(1)) || (adds && is_days(0) && is_date(1))) {
    return BindExactSum(call, Type::Date());
  }
  if (!adds && is_date(0) && is_date(1)) return BindExactSum(call, Type::BigInt());
  if (!call.type(0).IsNumber() || !call.type(1).IsNumber()) call.FailTypes();
  return UseDoubles(call) ? BindDoubleSum(call) : BindExactSum(call, AlignScales(call, 1));
}

// The greatest magnitude that argument i can have.
UInt128 LargestMagnitude(const Call& call, size_t i) {
  return Magnitude(call.known(i) != nullptr ? call.known(i)->exact() : RangeOf(call.type(i)).min);
}

ExpressionPtr BindProduct(Call& call) {
  if (UseDoubles(call)) {
    return call.Make(Type::Double(), {.kernel = RowKernel([](double a, double b) { return a * b; }),
                                      .can_fail = false,
                                      .monotonicity = {IfFinite(call.known(1), true),
                                                       IfFinite(call.known(0), true)},
                                      .intrinsic = Intrinsic::kMultiply});
  }
  const int scale = call.type(0).scale + call.type(1).scale;
  if (scale > kMaxDecimalDigits) {
    FailAt(call.at, ErrorKind::kBinding,
           "{} * {} would have {} decimal places, and the most is {}; ROUND one side or CAST it to "
           "DOUBLE",
           ToString(call.type(0)), ToString(call.type(1)), scale, kMaxDecimalDigits);
  }
  const int digits = WholeDigits(*call.arguments[0]) + WholeDigits(*call.arguments[1]);
  const Type result = BothIntegers(call) ? Type::BigInt() : DecimalWith(digits, scale);
  UInt128 largest = 0;
  const bool can_fail =
      __builtin_mul_overflow(LargestMagnitude(call, 0), LargestMagnitude(call, 1), &largest) ||
      largest > Magnitude(RangeOf(result).max);
  const auto by_sign = [](const Value* factor) {
    if (factor == nullptr) return kNone;
    return factor->exact() < 0 ? kDecreasing : kIncreasing;
  };
  const auto mul = [](Int128 a, Int128 b, Int128* c) { return __builtin_mul_overflow(a, b, c); };
  return call.Make(result, {.kernel = ExactKernel(call, result, mul),
                            .can_fail = can_fail,
                            .monotonicity = {by_sign(call.known(1)), by_sign(call.known(0))},
                            .intrinsic = Intrinsic::kMultiply});
}

bool DivisorMayBeZero(const Call& call) {
  const Value* divisor = call.known(1);
  if (divisor == nullptr) return true;
  return divisor->type().IsFloating() ? divisor->floating() == 0 : divisor->exact() == 0;
}

ExpressionPtr BindQuotient(Call& call) {
  call.Cast(0, Type::Double());
  call.Cast(1, Type::Double());
  const auto divide = [](double a, double b) {
    if (b == 0) FailDivision(Value::Double(a), '/');
    return a / b;
  };
  return call.Make(Type::Double(), {.kernel = RowKernel(divide),
                                    .can_fail = DivisorMayBeZero(call),
                                    .monotonicity = {IfFinite(call.known(1), true), kNone},
                                    .intrinsic = Intrinsic::kDivide});
}

ExpressionPtr BindRemainder(Call& call) {
  if (UseDoubles(call)) {
    const auto remainder = [](double a, double b) {
      if (b == 0) FailDivision(Value::Double(a), '%');
      return std::fmod(a, b);
    };
    return call.Make(Type::Double(),
                     {.kernel = RowKernel(remainder), .can_fail = DivisorMayBeZero(call)});
  }
  const Type result = AlignScales(call, 0);
  const auto remainder = [dividend = call.type(0)](Int128 a, Int128 b) -> Int128 {
    if (b == 0) FailDivision(Value::Exact(dividend, a), '%');
    // The 64-bit instruction is much faster, but traps on INT64_MIN % -1.
    if (b < 0 || !FitsInt64(a) || !FitsInt64(b)) return a % b;
    return static_cast<int64_t>(a) % static_cast<int64_t>(b);
  };
  return call.Make(result, {.kernel = RowKernel(remainder),
                            .can_fail = DivisorMayBeZero(call),
                            .intrinsic = Intrinsic::kRemainder});
}

ExpressionPtr BindDiv0(Call& call) {
  return call.MakeTotal(Type::Double(),
                        RowKernel([](double a, double b) { return b == 0 ? 0 : a / b; }));
}

ExpressionPtr BindDiv0Null(Call& call) {
  return call.Forward("div0", {call.arguments[0], call.Forward("zeroifnull", {call.arguments[1]})});
}

constexpr ScalarFunction kFunctions[] = {
    {"+", "any [, any]", BindSum},
    {"-", "any [, any]", BindSum},
    {"*", "number, number", BindProduct},
    {"/", "number, number", BindQuotient},
    {"% mod", "number, number", BindRemainder},
    {"div0", "double, double", BindDiv0},
    {"div0null", "double, double", BindDiv0Null},
};

}  // namespace

FunctionFamily ArithmeticFunctions() { return kFunctions; }

}  // namespace drumlin
