#include "exec/offload/lowering/expression_lowering.h"

#include <algorithm>

#include "core/error.h"
#include "exec/offload/lowering/operations.h"
#include "exec/offload/lowering/refused.h"
#include "functions/evaluator.h"
#include "planner/substitution.h"

namespace drumlin::lowering {
namespace {

using gpu::NodeId;

// A key with so few values fits a block's own accumulators as it is.
constexpr UInt128 kFewKeys = 32;
// Numbering a key that needs no lookup otherwise must shrink its range by this factor.
constexpr UInt128 kLeastShrinking = 8;
// Of a CASE whose results are numbered. Each reads its column's chunks.
constexpr size_t kMaxSources = 64;

bool IsNullTestOfColumn(const Expression& expression) {
  return expression.kind == ExpressionKind::kIsNull && IsColumn(expression.arguments[0]);
}

bool SameExpression(const ExpressionPtr& a, const ExpressionPtr& b) {
  return a == nullptr || b == nullptr ? a == b : Equivalent(*a, *b);
}

// Whether that argument of a CASE or a COALESCE gives the result.
bool IsResult(const Expression& choice, size_t i) {
  return choice.kind == ExpressionKind::kCoalesce || i % 2 == 1 || i + 1 == choice.arguments.size();
}

// A constant that fails is left unfolded, and a projection may put constants into a call.
Value Fold(const ExpressionPtr& expression) {
  try {
    return EvaluateConstant(expression);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    throw Refused(*expression, "fails in any row that reaches it");
  }
}

}  // namespace

ExpressionLowering::Traits ExpressionLowering::TraitsOf(const ExpressionPtr& expression) {
  if (const auto found = traits_.find(expression); found != traits_.end()) return found->second;
  Traits traits{.is_direct = HasOperation(*expression)};
  if (IsColumn(expression)) traits.column = expression->column;
  for (const ExpressionPtr& argument : expression->arguments) {
    const Traits inner = TraitsOf(argument);
    traits.is_direct &= inner.is_direct;
    if (inner.column == Traits::kNoColumn || inner.column == traits.column) continue;
    traits.column = traits.column == Traits::kNoColumn ? inner.column : Traits::kManyColumns;
  }
  traits.is_direct |= IsNullTestOfColumn(*expression);
  return traits_[expression] = traits;
}

ExpressionLowering::Known ExpressionLowering::KnownOf(const ExpressionPtr& expression) const {
  const bool is_integer = IsIntegerLane(expression->type.lane());
  const gpu::Range all = is_integer ? RangeOfType(expression->type) : gpu::Range{};
  if (!scan_.options.pruning) return {all};
  const ZoneMap& zones = scan_.table.zones();
  const ValueRange range = RangeOver(expression, zones, scan_.partitions);
  if (!is_integer) return {all, range.may_be_null};
  const ColumnZones* column =
      IsColumn(expression) ? zones.columns[expression->column].get() : nullptr;
  if (column != nullptr && std::ranges::all_of(scan_.partitions, [&](size_t partition) {
        return column->null_counts[partition] == zones.row_counts[partition];
      })) {
    return {};
  }
  const auto end = [&](const Value& bound, Int128 otherwise) {
    return bound.is_null() ? otherwise : std::clamp(bound.exact(), all.min, all.max);
  };
  return {{end(range.min, all.min), end(range.max, all.max)}, range.may_be_null};
}

uint32_t ExpressionLowering::InputOf(const InputSource& source) {
  const auto found = std::ranges::find_if(inputs_, [&](const InputSource& old) {
    return old.column == source.column && old.numbering == source.numbering &&
           SameExpression(old.function, source.function);
  });
  if (found != inputs_.end()) return found - inputs_.begin();
  inputs_.push_back(source);
  return inputs_.size() - 1;
}

NodeId ExpressionLowering::Lower(const ExpressionPtr& expression) {
  if (const auto found = lowered_.find(expression); found != lowered_.end()) return found->second;
  const NodeId node = LowerAnew(expression);
  return lowered_[expression] = node;
}

NodeId ExpressionLowering::LowerAnew(const ExpressionPtr& expression) {
  const auto [column, is_direct] = TraitsOf(expression);
  if (column == Traits::kNoColumn && !is_direct) return nodes_.Constant(Fold(expression));
  if (IsNullTestOfColumn(*expression)) return nodes_.IsMissing(InputOf({column}));
  if (IsColumn(expression) || (!is_direct && column != Traits::kManyColumns)) {
    auto [bounds, may_be_null] = KnownOf(expression);
    if (!is_direct) {
      bounds = {std::clamp(bounds.min, kWordRange.min, kWordRange.max),
                std::clamp(bounds.max, kWordRange.min, kWordRange.max)};
    }
    return nodes_.Input(InputOf({column, is_direct ? nullptr : expression}),
                        expression->type.IsFloating(), may_be_null, bounds);
  }
  if (!HasOperation(*expression)) return LowerOnStrings(*expression);
  std::vector<NodeId> arguments;
  arguments.reserve(expression->arguments.size());
  for (const ExpressionPtr& argument : expression->arguments) arguments.push_back(Lower(argument));
  return LowerOperation(*expression, std::move(arguments), nodes_);
}

// Of several columns. Strings compare as their numbers do.
NodeId ExpressionLowering::LowerOnStrings(const Expression& expression) {
  const std::vector<ExpressionPtr>& arguments = expression.arguments;
  if (expression.kind == ExpressionKind::kIsNull) {
    return nodes_.Logic(gpu::Op::kIsNull, {LowerInOrder(arguments[0]).node});
  }
  if (expression.kind != ExpressionKind::kCompare) {
    throw Refused(expression, "reads several columns, and has no device form");
  }
  const NumberingPtr numbering = NumberingOf(arguments);
  const NodeId left = LowerNumbers(arguments[0], numbering);
  return nodes_.Compare(expression.op, left, LowerNumbers(arguments[1], numbering));
}

NodeId ExpressionLowering::LowerWithin(const ExpressionPtr& expression, gpu::Range allowed) {
  const NodeId node = Lower(expression);
  if (scan_.options.pruning && IsColumn(expression) && !Covers(allowed, nodes_[node].bounds)) {
    throw Refused(*expression, "has values too large for a device");
  }
  return nodes_.Within(node, allowed);
}

LoweredValue ExpressionLowering::LowerInOrder(const ExpressionPtr& expression) {
  if (!expression->type.IsString()) return {Lower(expression)};
  NumberingPtr numbering = NumberingOf({&expression, 1});
  return {LowerNumbers(expression, numbering), std::move(numbering)};
}

LoweredValue ExpressionLowering::LowerKey(const ExpressionPtr& key) {
  NumberingPtr numbering;
  if (!IsIntegerLane(key->type.lane())) {
    numbering = NumberingOf({&key, 1});
  } else if (const Traits traits = TraitsOf(key); traits.column < Traits::kManyColumns) {
    const gpu::Range bounds = KnownOf(key).bounds;
    const UInt128 span = static_cast<UInt128>(bounds.max) - static_cast<UInt128>(bounds.min);
    const UInt128 fewer_than = traits.is_direct ? span / kLeastShrinking : span;
    if (span >= kFewKeys) {
      numbering = TryNumbering({{key}, std::min<UInt128>(fewer_than, UINT64_MAX)});
    }
  }
  return {numbering ? LowerNumbers(key, numbering) : Lower(key), std::move(numbering)};
}

void ExpressionLowering::FindSources(const ExpressionPtr& expression,
                                     std::vector<ExpressionPtr>& sources) {
  const size_t column = TraitsOf(expression).column;
  if (column != Traits::kManyColumns) {
    if (sources.size() == kMaxSources) throw Refused("a CASE has too many results for a device");
    sources.push_back(column == Traits::kNoColumn ? MakeConstant(Fold(expression)) : expression);
    return;
  }
  if (expression->kind != ExpressionKind::kCase && expression->kind != ExpressionKind::kCoalesce) {
    throw Refused(*expression, "reads several columns, so its values cannot be numbered");
  }
  for (size_t i = 0; i < expression->arguments.size(); ++i) {
    if (IsResult(*expression, i)) FindSources(expression->arguments[i], sources);
  }
}

NumberingPtr ExpressionLowering::TryNumbering(const NumberingRequest& request) {
  for (const auto& [sources, numbering] : numberings_) {
    if (std::ranges::equal(sources, request.sources, SameExpression)) return numbering;
  }
  if (!MayNumber(request, scan_)) return nullptr;
  NumberingPtr numbering =
      purpose_ == Purpose::kRun
          ? Number(request, scan_)
          : std::make_shared<Numbering>(Column(request.sources[0]->type), false, nullptr);
  if (numbering != nullptr) numberings_.emplace_back(request.sources, numbering);
  return numbering;
}

NumberingPtr ExpressionLowering::NumberingOf(std::span<const ExpressionPtr> expressions) {
  NumberingRequest request;
  for (const ExpressionPtr& expression : expressions) FindSources(expression, request.sources);
  NumberingPtr numbering = TryNumbering(request);
  if (numbering == nullptr) throw Refused(*expressions[0], "has too many values to number");
  return numbering;
}

NodeId ExpressionLowering::LowerNumbers(const ExpressionPtr& expression,
                                        const NumberingPtr& numbering) {
  const size_t column = TraitsOf(expression).column;
  if (column == Traits::kNoColumn) {
    const Value value = Fold(expression);
    if (value.is_null()) return nodes_.Null(false);
    return nodes_.Integer(numbering->NumberOf(Column::Repeat(value, 1), 0).value_or(0));
  }
  if (column != Traits::kManyColumns) {
    const Int128 last = std::max<size_t>(numbering->values().size(), 1) - 1;
    return nodes_.Input(InputOf({column, expression, numbering}), false, numbering->has_null(),
                        {0, last});
  }
  std::vector<NodeId> arguments;
  for (size_t i = 0; i < expression->arguments.size(); ++i) {
    const ExpressionPtr& argument = expression->arguments[i];
    arguments.push_back(IsResult(*expression, i) ? LowerNumbers(argument, numbering)
                                                 : Lower(argument));
  }
  const bool is_case = expression->kind == ExpressionKind::kCase;
  return nodes_.Choice(is_case ? gpu::Op::kCase : gpu::Op::kCoalesce, std::move(arguments));
}

}  // namespace drumlin::lowering
