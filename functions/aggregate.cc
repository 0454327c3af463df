#include "functions/aggregate.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"
#include "functions/aggregates/accumulator.h"
#include "functions/aggregates/results.h"
#include "functions/rebinding.h"

namespace drumlin {

enum class Takes : uint8_t {
  kRows,  // No argument, or any number of any types.
  kAnyValue,
  kCondition,
  kNumber,
  kDouble,   // Any number, cast.
  kOrdered,  // Anything but a string.
  kRowHash,  // Any number of any types, which become their hash.
};

struct AggregateFunction {
  std::array<std::string_view, 3> names;  // The first is shown.
  Takes takes;
  // Whether repeats of a value can change the result, so that DISTINCT matters.
  bool counts_repeats;
  Type (*result_type)(Type argument);
  AggregateNeeds (*needs)(Type argument);
  Vector (*finish)(const AggregateCall& call, const GroupStates& groups, VectorBuffer& out);
  // For a percentile: its fraction, or kGivenFraction if that and a direction follow the argument.
  std::optional<double> fraction;
};

namespace {

constexpr double kGivenFraction = -1;

Type SameResult(Type argument) { return argument; }
Type BigIntResult(Type /*argument*/) { return Type::BigInt(); }
Type DoubleResult(Type /*argument*/) { return Type::Double(); }

AggregateNeeds SumNeeds(Type argument) {
  return {true, argument.IsFloating() ? &DoubleSumAccumulator() : &ExactSumAccumulator()};
}

AggregateNeeds AllValues(Type argument) { return {true, &ValueChainAccumulator(argument.lane())}; }

template <bool kGreatest>
constexpr AggregateFunction Extreme(std::array<std::string_view, 3> names, Takes takes) {
  return {names,
          takes,
          false,
          SameResult,
          [](Type argument) {
            return AggregateNeeds{true, &ExtremeAccumulator(argument.lane(), kGreatest)};
          },
          [](const AggregateCall& call, const GroupStates& groups, VectorBuffer& out) {
            return FinishExtreme(kGreatest, call.type, groups, out);
          }};
}

template <Spread kSpread, Rows kRows>
constexpr AggregateFunction SpreadOf(std::array<std::string_view, 3> names) {
  return {names,
          Takes::kDouble,
          true,
          DoubleResult,
          [](Type) { return AggregateNeeds{true, &MomentsAccumulator()}; },
          [](const AggregateCall&, const GroupStates& groups, VectorBuffer& out) {
            return FinishSpread(kSpread, kRows, groups, out);
          }};
}

constexpr AggregateFunction kFunctions[] = {
    {.names = {"COUNT"},
     .takes = Takes::kRows,
     .counts_repeats = true,
     .result_type = BigIntResult,
     .needs = [](Type) { return AggregateNeeds{.count = true}; },
     .finish = FinishCount},
    {.names = {"COUNT_IF"},
     .takes = Takes::kCondition,
     .counts_repeats = true,
     .result_type = BigIntResult,
     .needs = [](Type) { return AggregateNeeds{.accumulator = &NarrowSumAccumulator()}; },
     .finish = FinishWord},
    {.names = {"APPROX_COUNT_DISTINCT", "HLL"},
     .takes = Takes::kAnyValue,
     .counts_repeats = false,
     .result_type = BigIntResult,
     .needs = [](Type) { return AggregateNeeds{.accumulator = &SketchAccumulator()}; },
     .finish = FinishSketch},
    {.names = {"SUM"},
     .takes = Takes::kNumber,
     .counts_repeats = true,
     .result_type =
         [](Type argument) {
           return argument.IsFloating() ? Type::Double()
                                        : Type::Decimal(kMaxDecimalDigits, argument.scale);
         },
     .needs = SumNeeds,
     .finish = FinishSum},
    {.names = {"AVG"},
     .takes = Takes::kNumber,
     .counts_repeats = true,
     .result_type = DoubleResult,
     .needs = SumNeeds,
     .finish = FinishAverage},
    // A sum of hashes modulo 2^64: no order or layout changes it, and every repeat does.
    {.names = {"HASH_AGG"},
     .takes = Takes::kRowHash,
     .counts_repeats = true,
     .result_type = BigIntResult,
     .needs = [](Type) { return AggregateNeeds{.accumulator = &NarrowSumAccumulator()}; },
     .finish = FinishWord},
    {{"MEDIAN"}, Takes::kDouble, true, DoubleResult, AllValues, FinishInterpolated, 0.5},
    {{"PERCENTILE_CONT"},
     Takes::kDouble,
     true,
     DoubleResult,
     AllValues,
     FinishInterpolated,
     kGivenFraction},
    {{"PERCENTILE_DISC"},
     Takes::kOrdered,
     true,
     SameResult,
     AllValues,
     FinishDiscrete,
     kGivenFraction},
    Extreme<false>({"MIN"}, Takes::kAnyValue),
    Extreme<true>({"MAX"}, Takes::kAnyValue),
    // The least value, so that the answer does not depend on threads or layout.
    Extreme<false>({"ANY_VALUE"}, Takes::kAnyValue),
    Extreme<false>({"BOOLAND_AGG"}, Takes::kCondition),
    Extreme<true>({"BOOLOR_AGG"}, Takes::kCondition),
    SpreadOf<Spread::kStandardDeviation, Rows::kSample>({"STDDEV", "STDDEV_SAMP"}),
    SpreadOf<Spread::kStandardDeviation, Rows::kPopulation>({"STDDEV_POP"}),
    SpreadOf<Spread::kVariance, Rows::kSample>({"VARIANCE", "VAR_SAMP", "VARIANCE_SAMP"}),
    SpreadOf<Spread::kVariance, Rows::kPopulation>({"VAR_POP", "VARIANCE_POP"}),
};

const AggregateFunction* FindFunction(std::string_view name) {
  for (const AggregateFunction& function : kFunctions) {
    for (const std::string_view known : function.names) {
      if (!known.empty() && known.size() == name.size() && SameName(known, name)) return &function;
    }
  }
  return nullptr;
}

ExpressionPtr ConvertArgument(const AggregateFunction& function, ExpressionPtr argument,
                              Position at) {
  const Type type = argument->type;
  if (function.takes == Takes::kAnyValue) return argument;
  if (function.takes == Takes::kOrdered) {
    if (!type.IsString()) return argument;
    FailAt(at, ErrorKind::kBinding, "{} takes a number, a date or a time, not {}",
           function.names[0], ToString(type));
  }
  if (function.takes == Takes::kCondition) {
    return MakeCondition(std::move(argument), function.names[0], at);
  }
  if (!type.IsNumber() && type.id != TypeId::kNull) {
    FailAt(at, ErrorKind::kBinding, "{} takes a number, not {}", function.names[0], ToString(type));
  }
  if (function.takes == Takes::kNumber) return argument;
  return MakeCast(std::move(argument), Type::Double(), CastMode::kExplicit, at);
}

// Takes the fraction and the direction off the end of `arguments`, if the function has them there.
std::vector<Value> TakePercentile(const AggregateFunction& function,
                                  std::vector<ExpressionPtr>& arguments, Position at) {
  if (!function.fraction) return {};
  if (function.fraction != kGivenFraction)
    return {Value::Double(*function.fraction), Value::Boolean(false)};
  if (arguments.size() != 3) {
    FailAt(at, ErrorKind::kBinding, "write {}(fraction) WITHIN GROUP (ORDER BY value)",
           function.names[0]);
  }
  const ExpressionPtr fraction = MakeCast(arguments[1], Type::Double(), CastMode::kExplicit, at);
  if (fraction->kind != ExpressionKind::kConstant || fraction->value.is_null() ||
      !(fraction->value.floating() >= 0 && fraction->value.floating() <= 1)) {
    FailAt(at, ErrorKind::kBinding, "{} takes a constant from 0 to 1", function.names[0]);
  }
  std::vector<Value> parameters{fraction->value,
                                Value::Boolean(arguments[2]->value == Value::Boolean(true))};
  arguments.resize(1);
  return parameters;
}

Type ArgumentType(const AggregateCall& call) {
  return call.arguments.empty() ? Type::Null() : call.arguments[0]->type;
}

}  // namespace

bool IsAggregateName(std::string_view name) { return FindFunction(name) != nullptr; }

std::vector<std::string> AggregateNames() {
  std::vector<std::string> names;
  for (const AggregateFunction& function : kFunctions) {
    for (const std::string_view name : function.names) {
      if (!name.empty()) names.emplace_back(name);
    }
  }
  return names;
}

AggregateCall MakeAggregate(std::string_view name, std::vector<ExpressionPtr> arguments,
                            bool distinct, Position at) {
  const AggregateFunction* function = FindFunction(name);
  Invariant(function != nullptr, "the name is an aggregate's");
  std::vector<Value> parameters = TakePercentile(*function, arguments, at);
  if (function->takes == Takes::kRowHash) {
    if (arguments.empty()) FailAt(at, ErrorKind::kBinding, "HASH_AGG takes * or some values");
    arguments = {MakeCall("hash", std::move(arguments), {}, at)};
  } else if (function->takes != Takes::kRows) {
    if (arguments.size() != 1) {
      FailAt(at, ErrorKind::kBinding, "{} takes one argument, not {}", function->names[0],
             arguments.size());
    }
    arguments[0] = ConvertArgument(*function, arguments[0], at);
  } else if (distinct && arguments.empty()) {
    FailAt(at, ErrorKind::kBinding, "COUNT(DISTINCT) needs the values to tell apart");
  }
  AggregateCall call{function, std::move(arguments), distinct && function->counts_repeats};
  call.type = function->result_type(ArgumentType(call));
  call.parameters = std::move(parameters);
  return call;
}

std::string_view NameOf(const AggregateCall& call) { return call.function->names[0]; }

std::optional<AggregateCall> RebindAggregate(std::string_view name,
                                             std::vector<ExpressionPtr> arguments, bool distinct,
                                             const std::vector<Value>& parameters) {
  const AggregateFunction* function = FindFunction(name);
  if (function == nullptr) return std::nullopt;
  std::vector<ExpressionPtr> written = arguments;
  if (function->fraction == kGivenFraction) {
    for (const Value& parameter : parameters) written.push_back(MakeConstant(parameter));
  }
  AggregateCall call = MakeAggregate(name, std::move(written), distinct);
  // Those that were bound need no more conversion, nor a second hash.
  const auto type_of = [](const ExpressionPtr& argument) { return argument->type; };
  if (!std::ranges::equal(call.arguments, arguments, {}, type_of, type_of) ||
      call.parameters != parameters) {
    return std::nullopt;
  }
  call.arguments = std::move(arguments);
  return call;
}

bool Equivalent(const AggregateCall& a, const AggregateCall& b) {
  return a.function == b.function && a.distinct == b.distinct && a.parameters == b.parameters &&
         std::ranges::equal(a.arguments, b.arguments,
                            [](const auto& x, const auto& y) { return Equivalent(*x, *y); });
}

std::string ToString(const AggregateCall& call) {
  std::string text = std::string(call.function->names[0]) + (call.distinct ? "(DISTINCT " : "(");
  if (call.function->fraction == kGivenFraction) {
    return text + ToString(call.parameters[0]) + ") WITHIN GROUP (ORDER BY " +
           ToString(*call.arguments[0]) + (call.parameters[1].exact() != 0 ? " DESC)" : ")");
  }
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    text += (i == 0 ? "" : ", ") + ToString(*call.arguments[i]);
  }
  return text + (call.arguments.empty() ? "*)" : ")");
}

AggregateNeeds NeedsOf(const AggregateCall& call, bool sum_fits_word) {
  AggregateNeeds needs = call.function->needs(ArgumentType(call));
  if (sum_fits_word && needs.accumulator == &ExactSumAccumulator()) {
    needs.accumulator = &NarrowSumAccumulator();
  }
  return needs;
}

ExpressionPtr AccumulatedValue(std::span<const ExpressionPtr> arguments) {
  if (arguments.size() <= 1) return arguments.empty() ? nullptr : arguments[0];
  // COUNT(a, b) counts the rows where neither is NULL.
  std::vector<ExpressionPtr> nulls;
  for (const ExpressionPtr& argument : arguments) nulls.push_back(MakeIsNull(argument));
  return MakeCase({MakeOr(std::move(nulls)), MakeConstant(Value::Null(Type::Boolean())),
                   MakeConstant(Value::Boolean(true))});
}

Vector FinishAggregate(const AggregateCall& call, const GroupStates& groups, VectorBuffer& out) {
  return call.function->finish(call, groups, out);
}

}  // namespace drumlin
