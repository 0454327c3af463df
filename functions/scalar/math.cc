#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/decimal.h"
#include "functions/scalar/registry.h"

namespace drumlin {
namespace {

using UnaryMath = double (*)(double);
using BinaryMath = double (*)(double, double);

// None of these is declared monotone: a C library may be off in the last bit either way.
template <UnaryMath kFunction>
ExpressionPtr BindUnary(Call& call) {
  return call.MakeTotal(Type::Double(), RowKernel([](double x) { return kFunction(x); }));
}

template <BinaryMath kFunction>
ExpressionPtr BindBinary(Call& call) {
  return call.MakeTotal(Type::Double(),
                        RowKernel([](double x, double y) { return kFunction(x, y); }));
}

[[noreturn]] void FailDomain(std::string_view name, double value, std::string_view domain) {
  Fail(ErrorKind::kData, "{} is not defined for {}: it takes {}", name,
       Describe(Value::Double(value)), domain);
}

// NaN passes through these checks, as it does through arithmetic.
double Positive(std::string_view name, double x) {
  if (x <= 0) FailDomain(name, x, "a number above 0");
  return x;
}

double WithinOne(std::string_view name, double x) {
  if (std::abs(x) > 1) FailDomain(name, x, "a number from -1 to 1");
  return x;
}

double AtLeastOne(std::string_view name, double x) {
  if (x < 1) FailDomain(name, x, "a number of at least 1");
  return x;
}

template <UnaryMath kFunction, double (*kCheck)(std::string_view, double)>
ExpressionPtr BindChecked(Call& call) {
  const auto apply = [name = call.DisplayName()](double x) { return kFunction(kCheck(name, x)); };
  return call.Make(Type::Double(), {.kernel = RowKernel(apply)});
}

ExpressionPtr BindSqrt(Call& call) {
  const auto root = [](double x) {
    if (x < 0) FailDomain("SQRT", x, "a number of at least 0");
    return std::sqrt(x);
  };
  return call.Make(Type::Double(),
                   {.kernel = RowKernel(root), .monotonicity = {Monotonicity::kIncreasing}});
}

ExpressionPtr BindLog(Call& call) {
  const auto logarithm = [](double base, double x) {
    if (base <= 0 || base == 1) FailDomain("LOG", base, "a base above 0, other than 1");
    // log(1000) / log(10) falls short of 3.
    if (base == 10) return std::log10(Positive("LOG", x));
    return std::log2(Positive("LOG", x)) / std::log2(base);
  };
  return call.Make(Type::Double(), {.kernel = RowKernel(logarithm)});
}

ExpressionPtr BindAbs(Call& call) {
  const Type type = call.type(0);
  if (type.IsFloating())
    return call.MakeTotal(type, RowKernel([](double x) { return std::abs(x); }));
  if (type.id != TypeId::kBigInt) {
    return call.MakeTotal(type.IsInteger() ? Type::BigInt() : type,
                          RowKernel([](Int128 x) { return x < 0 ? -x : x; }));
  }
  const auto absolute = [](int64_t x) {
    if (x == INT64_MIN) Fail(ErrorKind::kData, "overflow: ABS({}) does not fit BIGINT", x);
    return std::abs(x);
  };
  return call.Make(type, {.kernel = RowKernel(absolute)});
}

ExpressionPtr BindSign(Call& call) {
  if (call.type(0).IsFloating()) {
    const auto sign = [](double x) -> double { return std::isnan(x) ? x : Compare(x, 0.0); };
    return call.MakeTotal(Type::Double(), RowKernel(sign), {Monotonicity::kIncreasing});
  }
  return call.MakeTotal(Type::TinyInt(), RowKernel([](Int128 x) { return Compare(x, Int128{0}); }),
                        {Monotonicity::kIncreasing});
}

ExpressionPtr BindFactorial(Call& call) {
  const auto factorial = [](int64_t n) {
    constexpr int kLargest = 33;  // 34! has 39 digits.
    if (n < 0 || n > kLargest) FailDomain("FACTORIAL", n, "a whole number from 0 to 33");
    Int128 product = 1;
    for (; n > 1; --n) product *= n;
    return product;
  };
  return call.Make(Type::Decimal(kMaxDecimalDigits, 0), {.kernel = RowKernel(factorial)});
}

ExpressionPtr BindWidthBucket(Call& call) {
  const auto bucket = [](double x, double low, double high, int64_t count) -> int64_t {
    if (count <= 0 || count > INT32_MAX || !(low < high) || !std::isfinite(high - low)) {
      Fail(ErrorKind::kData,
           "WIDTH_BUCKET needs a finite minimum below the maximum and 1 to {} buckets, not {}, {} "
           "and {}",
           INT32_MAX, low, high, count);
    }
    if (x < low) return 0;
    if (!(x < high)) return count + 1;
    // Multiplying first is exact at more borders of buckets, but may overflow.
    const double product = (x - low) * count;
    const double before =
        std::isfinite(product) ? product / (high - low) : (x - low) / (high - low) * count;
    return static_cast<int64_t>(std::min<double>(before + 1, count));
  };
  return call.Make(Type::BigInt(), {.kernel = RowKernel(bucket)});
}

template <typename Operator>
ExpressionPtr BindBitwise(Call& call) {
  return call.MakeTotal(Type::BigInt(),
                        RowKernel([](int64_t a, int64_t b) { return Operator{}(a, b); }));
}

ExpressionPtr BindBitNot(Call& call) {
  return call.MakeTotal(Type::BigInt(), RowKernel([](int64_t x) { return ~x; }),
                        {Monotonicity::kDecreasing});
}

ExpressionPtr BindShift(Call& call) {
  const auto shift = [left = call.name == "bitshiftleft"](int64_t x, int64_t bits) {
    if (bits < 0) Fail(ErrorKind::kData, "cannot shift by {} bits: the count is negative", bits);
    if (!left) return x >> std::min<int64_t>(bits, 63);
    const Int128 shifted = Int128{x} << std::min<int64_t>(bits, 64);
    if (!FitsInt64(shifted)) {
      Fail(ErrorKind::kData, "overflow: BITSHIFTLEFT({}, {}) does not fit BIGINT", x, bits);
    }
    return static_cast<int64_t>(shifted);
  };
  return call.Make(Type::BigInt(),
                   {.kernel = RowKernel(shift), .monotonicity = {Monotonicity::kIncreasing}});
}

constexpr double kDegreesPerRadian = 180 / std::numbers::pi;

double Cot(double x) { return 1 / std::tan(x); }
double Square(double x) { return x * x; }
double Degrees(double x) { return x * kDegreesPerRadian; }
double Radians(double x) { return x / kDegreesPerRadian; }

constexpr ScalarFunction kFunctions[] = {
    {"abs", "number", BindAbs},
    {"sign", "number", BindSign},
    {"sqrt", "double", BindSqrt},
    {"cbrt", "double", BindUnary<std::cbrt>},
    {"square", "double", BindUnary<Square>},
    {"power pow", "double, double", BindBinary<std::pow>},
    {"exp", "double", BindUnary<std::exp>},
    {"ln", "double", BindChecked<std::log, Positive>},
    {"log", "double, double", BindLog},
    {"log10", "double", BindChecked<std::log10, Positive>},
    {"log2", "double", BindChecked<std::log2, Positive>},
    {"factorial", "integer", BindFactorial},
    {"width_bucket", "double, double, double, integer", BindWidthBucket},
    {"pi", "", [](Call&) { return MakeConstant(Value::Double(std::numbers::pi)); }},
    {"degrees", "double", BindUnary<Degrees>},
    {"radians", "double", BindUnary<Radians>},
    {"sin", "double", BindUnary<std::sin>},
    {"cos", "double", BindUnary<std::cos>},
    {"tan", "double", BindUnary<std::tan>},
    {"cot", "double", BindUnary<Cot>},
    {"asin", "double", BindChecked<std::asin, WithinOne>},
    {"acos", "double", BindChecked<std::acos, WithinOne>},
    {"atan", "double", BindUnary<std::atan>},
    {"atan2", "double, double", BindBinary<std::atan2>},
    {"sinh", "double", BindUnary<std::sinh>},
    {"cosh", "double", BindUnary<std::cosh>},
    {"tanh", "double", BindUnary<std::tanh>},
    {"asinh", "double", BindUnary<std::asinh>},
    {"acosh", "double", BindChecked<std::acosh, AtLeastOne>},
    {"atanh", "double", BindChecked<std::atanh, WithinOne>},
    {"bitand", "integer, integer", BindBitwise<std::bit_and<>>},
    {"bitor", "integer, integer", BindBitwise<std::bit_or<>>},
    {"bitxor", "integer, integer", BindBitwise<std::bit_xor<>>},
    {"bitnot", "integer", BindBitNot},
    {"bitshiftleft", "integer, integer", BindShift},
    {"bitshiftright", "integer, integer", BindShift},
};

}  // namespace

FunctionFamily MathFunctions() { return kFunctions; }

}  // namespace drumlin
