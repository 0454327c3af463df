// Pruning and the evaluator's fast paths trust the flags of a BoundFunction. This binds every
// function to random arguments, and holds each flag against what the kernel does.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/text.h"
#include "functions/scalar/date_part.h"
#include "tests/functions/edge_values.h"

namespace drumlin::edge_values {
namespace {

bool MatchesPieces(std::string_view text, std::span<const std::string> pieces) {
  if (!text.starts_with(pieces[0])) return false;
  if (pieces.size() == 1) return text == pieces[0];
  for (size_t at = pieces[0].size(); at <= text.size(); ++at) {
    if (MatchesPieces(text.substr(at), pieces.subspan(1))) return true;
  }
  return false;
}

template <typename T>
T Calculate(Intrinsic intrinsic, T a, T b) {
  if (intrinsic == Intrinsic::kAdd) return a + b;
  if (intrinsic == Intrinsic::kSubtract) return a - b;
  return intrinsic == Intrinsic::kMultiply ? a * b : a / b;
}

// What the evaluator would give in the kernel's place, where it may.
std::optional<Value> ByIntrinsic(const Expression& call, std::span<const Value> in) {
  const BoundFunction& function = *call.function;
  if (function.intrinsic == Intrinsic::kNone) return {};
  if (function.intrinsic == Intrinsic::kLike) {
    return Value::Boolean(MatchesPieces(in[0].string(), function.like.pieces));
  }
  if (function.intrinsic == Intrinsic::kDivideDown || function.intrinsic == Intrinsic::kRoundDown) {
    const Int128 scale = function.intrinsic == Intrinsic::kRoundDown ? function.factor : 1;
    const Int128 stored = FloorDiv(in.back().exact(), function.factor) * scale;
    if (!Contains(RangeOf(call.type), stored)) return {};
    return Value::Exact(call.type, stored);
  }
  if (function.intrinsic == Intrinsic::kRemainder) {
    if (in[1].exact() <= 0) return {};
    return Value::Exact(call.type, in[0].exact() % in[1].exact());
  }
  if (in[0].type().IsFloating()) {
    if (function.intrinsic == Intrinsic::kDivide && in[1].floating() == 0) return {};
    return Value::Double(Calculate(function.intrinsic, in[0].floating(), in[1].floating()));
  }
  const Int128 a = in[0].exact();
  const Int128 b = in.size() == 1 ? function.factor : in[1].exact();
  if (!FitsInt64(a) || !FitsInt64(b)) return {};
  if (function.intrinsic == Intrinsic::kToDouble) {
    if (b != 1 && Magnitude(a) > kLargestWholeDouble) return {};
    return Value::Double(static_cast<double>(a) / static_cast<double>(b));
  }
  const Int128 stored = in.size() == 1 ? a * b : Calculate(function.intrinsic, a, b);
  if (!Contains(RangeOf(call.type), stored)) return {};
  return Value::Exact(call.type, stored);
}

bool IsValueOfItsType(const Value& value) {
  const Type type = value.type();
  if (type.IsString()) return type.id == TypeId::kBinary || IsValidUtf8(value.string());
  if (!type.IsFloating()) return Contains(RangeOf(type), value.exact());
  const double narrowed = static_cast<float>(value.floating());
  return type.id == TypeId::kDouble || Compare(narrowed, value.floating()) == 0;
}

// The promise that one row's outcome breaks, or "".
std::string BrokenPromise(const Expression& call, std::span<const Value> in,
                          const std::optional<Value>& out) {
  const BoundFunction& function = *call.function;
  if (const auto fast = ByIntrinsic(call, in); fast && (!out || Compare(*fast, *out) != 0)) {
    return "intrinsic";
  }
  if (!out) return function.can_fail ? "" : "can_fail";
  if (out->is_null()) {
    return function.makes_nulls || std::ranges::any_of(in, &Value::is_null) ? "" : "makes_nulls";
  }
  if (!function.required_prefix.empty() && out->exact() != 0 &&
      !in[0].string().starts_with(function.required_prefix)) {
    return "required_prefix";
  }
  return IsValueOfItsType(*out) ? "" : "type";
}

class PromisesTest : public testing::Test {
 protected:
  template <typename Range>
  auto Pick(const Range& range) {
    return range[random_() % std::size(range)];
  }

  // Sweeps each argument over its type's values, while the others stay.
  void Check(const Expression& call) {
    for (const ExpressionPtr& argument : call.arguments) Check(*argument);
    if (call.kind != ExpressionKind::kCall) return;
    std::vector<Value> in;
    for (const ExpressionPtr& argument : call.arguments) {
      if (argument->type.id == TypeId::kNull || IsConstant(argument)) {
        in.push_back(argument->value);
      } else {
        in.push_back(Pick(ValuesOf(argument->type)));
      }
    }
    for (size_t i = 0; i < in.size(); ++i) {
      if (!IsConstant(call.arguments[i])) Sweep(call, in, i);
    }
  }

  static void Sweep(const Expression& call, std::vector<Value> in, size_t swept) {
    const std::vector<Monotonicity>& slopes = call.function->monotonicity;
    const Monotonicity slope = slopes.empty() ? Monotonicity::kNone : slopes[swept];
    const int wrong_way = slope == Monotonicity::kIncreasing ? -1 : 1;
    std::optional<Value> previous;
    bool had_gap = false;
    for (const Value& value : ValuesOf(call.arguments[swept]->type)) {
      in[swept] = value;
      const std::optional<Value> out = RunKernel(call, in);
      std::string broken = BrokenPromise(call, in, out);
      if (slope != Monotonicity::kNone && previous && out &&
          (had_gap || out->is_null() || Compare(*out, *previous) == wrong_way)) {
        broken = "monotonicity";
      }
      if (!broken.empty()) {
        std::string shown;
        for (const Value& given : in)
          shown += " " + Describe(given) + "::" + ToString(given.type());
        FAIL() << ToString(call) << " breaks " << broken << " for" << shown;
      }
      had_gap = previous && !out;
      if (out) previous = out;
    }
  }

  ExpressionPtr RandomArgument(std::string_view kind, bool constant) {
    if (kind == "part") {
      const auto part = static_cast<DatePart>(random_() % (random_() % 2 == 0 ? 11 : 21));
      return MakeConstant(Value::Varchar(std::string(NameOf(part))));
    }
    const auto suits = [&](Type type) {
      if (kind == "any") return true;
      if (kind == "boolean") return type.id == TypeId::kBoolean;
      if (kind == "integer") return type.IsInteger();
      if (kind.starts_with("date")) return IsTemporal(type);
      return kind == "text" || kind == "string" ? type.IsString() : type.IsNumber();
    };
    Type type = Pick(AllTypes());
    while (!suits(type) || (kind == "text" && type.id == TypeId::kBinary)) type = Pick(AllTypes());
    if (random_() % 50 == 0) return MakeNull(Type::Null());
    return constant ? MakeConstant(Pick(ValuesOf(type))) : MakeColumn(0, type);
  }

  // Null where the arguments do not suit the function.
  ExpressionPtr RandomCall(const std::string& name) {
    std::string parameters(FindScalarFunction(name)->parameters);
    std::erase_if(parameters, [](char c) { return c == ',' || c == ']'; });
    std::istringstream words(parameters);
    std::vector<ExpressionPtr> arguments;
    std::string kind;
    for (std::string word; words >> word;) {
      if ((word[0] == '[' || word == "...") && random_() % 4 == 0) break;
      if (word == "[") continue;
      if (word != "...") kind = word.substr(word[0] == '[' ? 1 : 0);
      arguments.push_back(RandomArgument(kind, random_() % (arguments.empty() ? 4 : 2) == 0));
    }
    try {
      return MakeCall(name, arguments, {});
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kBinding) << name << ": " << error.what();
      return nullptr;
    }
  }

  void CheckRandomCalls(const std::string& name, int wanted) {
    int bound = 0;
    for (int attempt = 0; attempt < 100 * wanted && bound < wanted && !HasFailure(); ++attempt) {
      if (const ExpressionPtr call = RandomCall(name)) {
        Check(*call);
        ++bound;
      }
    }
    if (!HasFailure()) {
      EXPECT_EQ(bound, wanted) << name;
    }
  }

  std::mt19937_64 random_{1};
};

TEST_F(PromisesTest, HoldForEveryFunction) {
  for (const std::string& name : ScalarFunctionNames()) CheckRandomCalls(name, 8);
}

TEST_F(PromisesTest, HoldForFunctionsWhoseFlagsDependOnArguments) {
  for (const char* name : {"+", "-", "*", "/", "%", "round", "floor", "ceil", "like", "regexp_like",
                           "dateadd", "datediff", "date_trunc", "date_part", "add_months"}) {
    CheckRandomCalls(name, 150);
  }
}

TEST_F(PromisesTest, HoldForEveryCast) {
  int casts = 0;
  for (const Type from : AllTypes()) {
    for (const Type to : AllTypes()) {
      for (const CastMode mode : {CastMode::kExplicit, CastMode::kTry}) {
        ExpressionPtr cast;
        try {
          cast = MakeCast(MakeColumn(0, from), to, mode);
        } catch (const Error&) {
          continue;
        }
        EXPECT_FALSE(mode == CastMode::kTry && CanFail(*cast)) << ToString(*cast);
        Check(*cast);
        ++casts;
      }
    }
  }
  EXPECT_GT(casts, 500);
}

TEST(PromiseCheckTest, NoticesAFalseFlag) {
  const ExpressionPtr sum =
      MakeCall("+", {MakeColumn(0, Type::BigInt()), MakeColumn(1, Type::BigInt())}, {});
  Expression liar = *sum;
  BoundFunction function = *sum->function;
  function.can_fail = false;
  function.intrinsic = Intrinsic::kSubtract;
  liar.function = std::make_shared<BoundFunction>(function);
  const std::vector small = {Value::BigInt(1), Value::BigInt(2)};
  const std::vector large = {Value::BigInt(INT64_MAX), Value::BigInt(INT64_MIN)};
  EXPECT_EQ(BrokenPromise(liar, small, RunKernel(liar, small)), "intrinsic");
  EXPECT_EQ(BrokenPromise(liar, large, std::nullopt), "can_fail");
}

}  // namespace
}  // namespace drumlin::edge_values
