#include "functions/window.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "functions/aggregates/accumulator.h"
#include "functions/windows/compute.h"
#include "functions/windows/sliced_values.h"

namespace drumlin {

// What a function takes, which also gives its type.
enum class WindowTakes : uint8_t {
  kNothing,          // Gives BIGINT.
  kNothingForShare,  // Gives DOUBLE.
  kCount,            // Gives BIGINT.
  kValue,
  kValueAndCount,
  kValueOffsetAndDefault,  // The last two are optional.
};

struct WindowValues {
  std::span<const Column> columns;
  const SlicedValues* whole;  // Null unless the rows are a slice.
};

struct WindowFunction {
  std::string_view name;
  WindowTakes takes;
  Column (*compute)(const WindowCall& call, const WindowRows& rows, const WindowValues& inputs);
};

namespace {

using Inputs = const WindowValues&;

template <typename Compute>
Column ForEachRow(const WindowCall& call, const WindowRows& rows, Compute compute) {
  Column result(call.type, rows.size());
  ForEachPlace(
      rows, [&](const WindowPlace& place) { result.Set(place.row - rows.begin, compute(place)); });
  return result;
}

Column RowNumber(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  return ForEachRow(call, rows,
                    [](const WindowPlace& at) { return at.row - at.partition_begin + 1; });
}

Column Rank(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  return ForEachRow(call, rows,
                    [](const WindowPlace& at) { return at.peers_begin - at.partition_begin + 1; });
}

Column DenseRank(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  const size_t rank = rows.earlier_peers + (rows.peer_starts[0] < rows.begin ? 1 : 0);
  return ForEachRow(call, rows, [rank = rank](const WindowPlace& at) mutable {
    if (at.row == at.partition_begin) rank = 0;
    return at.row == at.peers_begin ? ++rank : rank;
  });
}

double Share(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Column PercentRank(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  return ForEachRow(call, rows, [](const WindowPlace& at) {
    return Share(at.peers_begin - at.partition_begin, at.partition_end - at.partition_begin - 1);
  });
}

Column CumulativeShare(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  return ForEachRow(call, rows, [](const WindowPlace& at) {
    return Share(at.peers_end - at.partition_begin, at.partition_end - at.partition_begin);
  });
}

// The first tiles each take one of the rows that are left over.
Column Tile(const WindowCall& call, const WindowRows& rows, Inputs /*inputs*/) {
  const auto tiles = call.arguments[0]->value.As<size_t>();
  return ForEachRow(call, rows, [tiles](const WindowPlace& at) {
    const size_t size = (at.partition_end - at.partition_begin) / tiles;
    const size_t larger = (at.partition_end - at.partition_begin) % tiles;
    const size_t index = at.row - at.partition_begin;
    return 1 + (index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size);
  });
}

// Calls `work` with what finds and fetches the first input's values.
template <typename Work>
Column WithValues(const WindowCall& call, Inputs inputs, Work work) {
  if (inputs.whole != nullptr) return work(SliceReader(*inputs.whole));
  return work(CountedValues(inputs.columns[0], call.ignore_nulls));
}

// Of the rows that count from `begin` up to `end`, the `n`th from 1; from the end if it is
// negative.
template <typename Values>
std::optional<size_t> FindRow(Values& values, size_t begin, size_t end, Int128 n) {
  const size_t first = values.CountBefore(begin);
  const size_t last = values.CountBefore(end);
  const Int128 index = n > 0 ? first + n - 1 : last + n;
  if (index < first || index >= last) return std::nullopt;
  return values.CountedRow(static_cast<size_t>(index));
}

template <int kDirection>
Column Shifted(const WindowCall& call, const WindowRows& rows, Inputs inputs) {
  const Column& offsets = inputs.columns[1];
  return WithValues(call, inputs, [&](auto values) {
    Column result(call.type);
    ForEachPlace(rows, [&](const WindowPlace& at) {
      const size_t index = at.row - rows.begin;
      if (offsets.IsNull(index)) return result.AppendNull();
      const Int128 steps = Int128{offsets.values<int64_t>()[index]} * kDirection;
      std::optional<size_t> found = at.row;
      if (steps > 0) found = FindRow(values, at.row + 1, at.partition_end, steps);
      if (steps < 0) found = FindRow(values, at.partition_begin, at.row, steps);
      if (found) return values.Append(*found, result);
      result.AppendRange(inputs.columns[2], index, 1);
    });
    return result;
  });
}

// kPlace is 1 for the first, -1 for the last, and 0 to take it from the second argument.
template <int kPlace>
Column InFrame(const WindowCall& call, const WindowRows& rows, Inputs inputs) {
  const Int128 place = kPlace != 0 ? kPlace : call.arguments[1]->value.exact();
  return WithValues(call, inputs, [&](auto values) {
    Column result(call.type);
    ForEachPlace(rows, [&](const WindowPlace& at) {
      const auto [begin, end] = at.Frame(call.frame);
      const std::optional<size_t> found = FindRow(values, begin, end, place);
      if (found) return values.Append(*found, result);
      result.AppendNull();
    });
    return result;
  });
}

constexpr WindowFunction kFunctions[] = {
    {"ROW_NUMBER", WindowTakes::kNothing, RowNumber},
    {"RANK", WindowTakes::kNothing, Rank},
    {"DENSE_RANK", WindowTakes::kNothing, DenseRank},
    {"PERCENT_RANK", WindowTakes::kNothingForShare, PercentRank},
    {"CUME_DIST", WindowTakes::kNothingForShare, CumulativeShare},
    {"NTILE", WindowTakes::kCount, Tile},
    {"LAG", WindowTakes::kValueOffsetAndDefault, Shifted<-1>},
    {"LEAD", WindowTakes::kValueOffsetAndDefault, Shifted<1>},
    {"FIRST_VALUE", WindowTakes::kValue, InFrame<1>},
    {"LAST_VALUE", WindowTakes::kValue, InFrame<-1>},
    {"NTH_VALUE", WindowTakes::kValueAndCount, InFrame<0>},
};

const WindowFunction* FindFunction(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kFunctions, [name](const auto& f) { return SameName(f.name, name); });
  return found == std::end(kFunctions) ? nullptr : found;
}

void BindArguments(WindowCall& call, Position at) {
  std::vector<ExpressionPtr>& arguments = call.arguments;
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) FailAt(at, ErrorKind::kBinding, "{} takes {}", call.function->name, what);
  };
  const auto ends_with_count = [&](size_t size) {
    return arguments.size() == size && arguments.back()->kind == ExpressionKind::kConstant &&
           arguments.back()->type.IsInteger() && !arguments.back()->value.is_null() &&
           arguments.back()->value.exact() > 0;
  };
  const WindowTakes takes = call.function->takes;
  if (takes == WindowTakes::kNothing || takes == WindowTakes::kNothingForShare) {
    require(arguments.empty(), "no argument");
  } else if (takes == WindowTakes::kCount) {
    require(ends_with_count(1), "a positive whole number");
  } else if (takes == WindowTakes::kValue) {
    require(arguments.size() == 1, "one argument");
  } else if (takes == WindowTakes::kValueAndCount) {
    require(ends_with_count(2), "a value and a positive whole number");
  } else {
    if (arguments.size() == 1) arguments.push_back(MakeConstant(Value::BigInt(1)));
    if (arguments.size() == 2) arguments.push_back(MakeConstant(Value::Null()));
    require(arguments.size() == 3 &&
                (arguments[1]->type.IsInteger() || arguments[1]->type.id == TypeId::kNull),
            "a value, and optionally a whole number of rows and a default");
    const Type type = CommonType(std::array{arguments[0], arguments[2]}, at);
    for (const size_t i : {0, 2})
      arguments[i] = MakeCast(arguments[i], type, CastMode::kExplicit, at);
  }
  call.type = takes == WindowTakes::kNothingForShare ? Type::Double() : Type::BigInt();
  if (takes >= WindowTakes::kValue) call.type = arguments[0]->type;
}

WindowCall MakeAggregateWindow(std::string_view name, std::vector<ExpressionPtr> arguments,
                               const WindowClauses& clauses, Position at) {
  WindowCall call{.aggregate = MakeAggregate(name, std::move(arguments), clauses.distinct, at)};
  call.arguments = call.aggregate.arguments;
  call.type = call.aggregate.type;
  call.frame = clauses.frame.value_or(clauses.has_order ? WindowFrame{.end = 0} : WindowFrame{});
  if (call.aggregate.distinct && call.arguments.size() > 1) {
    FailAt(at, ErrorKind::kUnsupported, "DISTINCT in a window function takes one argument");
  }
  if (!CoversPartition(call.frame) && !CanComputeInSlices(call)) {
    FailAt(
        at, ErrorKind::kUnsupported,
        "{} can only be computed over a whole partition: leave ORDER BY and the frame out of OVER",
        ToString(call.aggregate));
  }
  return call;
}

}  // namespace

bool IsWindowName(std::string_view name) { return FindFunction(name) != nullptr; }

std::vector<std::string> WindowNames() {
  std::vector<std::string> names;
  for (const WindowFunction& function : kFunctions) names.emplace_back(function.name);
  return names;
}

WindowCall MakeWindowCall(std::string_view name, std::vector<ExpressionPtr> arguments,
                          const WindowClauses& clauses, Position at) {
  const WindowFunction* function = FindFunction(name);
  if (clauses.ignore_nulls && (function == nullptr || function->takes < WindowTakes::kValue)) {
    FailAt(at, ErrorKind::kBinding, "{} does not take IGNORE NULLS", name);
  }
  if (const auto& frame = clauses.frame;
      frame && !frame->by_rows && (frame->start.value_or(0) != 0 || frame->end.value_or(0) != 0)) {
    FailAt(at, ErrorKind::kUnsupported,
           "a RANGE frame takes only UNBOUNDED and CURRENT ROW; use ROWS");
  }
  if (function == nullptr) return MakeAggregateWindow(name, std::move(arguments), clauses, at);
  if (clauses.distinct)
    FailAt(at, ErrorKind::kBinding, "{} does not take DISTINCT", function->name);
  WindowCall call{.function = function,
                  .arguments = std::move(arguments),
                  .frame = clauses.frame.value_or(WindowFrame{}),
                  .ignore_nulls = clauses.ignore_nulls};
  BindArguments(call, at);
  return call;
}

namespace {

// A plan's rewrites keep only the call's own arguments current.
AggregateCall AggregateOf(const WindowCall& call) {
  AggregateCall aggregate = call.aggregate;
  aggregate.arguments = call.arguments;
  return aggregate;
}

}  // namespace

bool Equivalent(const WindowCall& a, const WindowCall& b) {
  if (a.function != b.function || a.frame != b.frame || a.ignore_nulls != b.ignore_nulls)
    return false;
  return Equivalent(AggregateOf(a), AggregateOf(b));
}

std::string ToString(const WindowCall& call) {
  if (call.function == nullptr) return ToString(AggregateOf(call));
  std::string text = std::string(call.function->name) + "(";
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    text += (i == 0 ? "" : ", ") + ToString(*call.arguments[i]);
  }
  return text + (call.ignore_nulls ? ") IGNORE NULLS" : ")");
}

std::vector<ExpressionPtr> WindowInputs(const WindowCall& call) {
  if (call.function != nullptr || call.arguments.empty()) return call.arguments;
  return {AccumulatedValue(call.arguments)};
}

bool CanComputeInSlices(const WindowCall& call) {
  if (call.function != nullptr) return true;
  const Accumulator* accumulator = NeedsOf(call.aggregate, false).accumulator;
  return !call.aggregate.distinct && (accumulator == nullptr || accumulator->merge_keeps_source());
}

Column ComputeWindow(const WindowCall& call, const WindowRows& rows, std::span<const Column> inputs,
                     const SlicedValues* whole) {
  if (call.function != nullptr) return call.function->compute(call, rows, {inputs, whole});
  if (whole != nullptr) return AggregateOverSlices(call, rows, *whole);
  return AggregateOverFrames(call, rows, inputs.empty() ? nullptr : inputs.data());
}

}  // namespace drumlin
