#include "cuda/check/program_builder.h"

#include <algorithm>
#include <sstream>

namespace drumlin::gpu::check {
namespace {

constexpr Range kBoolean{0, 1};

Range Union(Range a, Range b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

// Empty if a corner passes 128 bits.
std::optional<Range> BoundArithmetic(Op op, Range left, Range right) {
  std::optional<Range> bounds;
  for (const Int128 a : {left.min, left.max}) {
    for (const Int128 b : {right.min, right.max}) {
      Int128 corner = 0;
      if (op == Op::kAdd        ? __builtin_add_overflow(a, b, &corner)
          : op == Op::kSubtract ? __builtin_sub_overflow(a, b, &corner)
                                : __builtin_mul_overflow(a, b, &corner)) {
        return std::nullopt;
      }
      bounds = Union(bounds.value_or(Range{corner, corner}), {corner, corner});
    }
  }
  return bounds;
}

void DescribeNode(const Node& node, std::ostream& out) {
  constexpr const char* kOps[] = {
      "input",     "is_missing", "constant", "null", "add", "subtract", "multiply", "divide",
      "to_double", "compare",    "is_null",  "not",  "and", "or",       "case",     "coalesce"};
  constexpr const char* kComparisons[] = {"=", "<>", "<", "<=", ">", ">="};
  out << kOps[static_cast<int>(node.op)];
  if (node.op == Op::kInput || node.op == Op::kIsMissing) out << ' ' << node.input;
  if (node.op == Op::kCompare) out << ' ' << kComparisons[static_cast<int>(node.compare)];
  if (node.op == Op::kConstant || node.op == Op::kToDouble) {
    out << ' ' << (node.is_double ? ToText(node.floating) : ToText(node.integer));
  }
  for (const NodeId argument : node.arguments) out << " #" << argument;
  out << ": "
      << (node.is_double ? "double" : ToText(node.bounds.min) + " to " + ToText(node.bounds.max))
      << (node.may_be_null ? " or NULL" : "") << (node.is_checked ? ", checked" : "");
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Table& table) : table_(table) {
  program_.max_rows = CountRows(table);
}

NodeId ProgramBuilder::Add(Node node) {
  program_.nodes.push_back(std::move(node));
  return program_.nodes.size() - 1;
}

NodeId ProgramBuilder::AddInput(uint32_t input, bool is_double) {
  Node node{.op = Op::kInput, .is_double = is_double, .input = input};
  std::optional<Range> bounds;
  for (const Piece& piece : table_) {
    if (!piece.partition.inputs[input]) continue;
    for (uint32_t row = 0; row < piece.partition.rows; ++row) {
      const Datum value = piece.Read(input, row, is_double);
      node.may_be_null |= value.is_null;
      const Range point{value.integer, value.integer};
      if (!value.is_null) bounds = Union(bounds.value_or(point), point);
    }
  }
  node.bounds = bounds.value_or(Range{});
  return Add(std::move(node));
}

NodeId ProgramBuilder::Input(uint32_t input) {
  const gpu::Input& source = table_[0].partition.inputs[input].value();
  return AddInput(input, source.lookup == nullptr && table_[0].samples[source.chunk]->is_double);
}

NodeId ProgramBuilder::LookupOfDoubles(uint32_t input) { return AddInput(input, true); }

NodeId ProgramBuilder::IsMissing(uint32_t input) {
  return Add({.op = Op::kIsMissing, .bounds = kBoolean, .input = input});
}

NodeId ProgramBuilder::Constant(Int128 value) {
  return Add({.op = Op::kConstant, .bounds = {value, value}, .integer = value});
}

NodeId ProgramBuilder::RealConstant(double value) {
  return Add({.op = Op::kConstant, .is_double = true, .floating = value});
}

NodeId ProgramBuilder::Null(bool is_double) {
  return Add({.op = Op::kNull, .is_double = is_double, .may_be_null = true});
}

NodeId ProgramBuilder::ToDouble(NodeId value, double divisor) {
  return Add({.op = Op::kToDouble,
              .arguments = {value},
              .is_double = true,
              .may_be_null = node(value).may_be_null,
              .floating = divisor});
}

NodeId ProgramBuilder::Compare(NodeId left, CompareOp op, NodeId right) {
  const NodeId id = Apply(Op::kCompare, {left, right});
  node(id).compare = op;
  return id;
}

NodeId ProgramBuilder::Apply(Op op, std::vector<NodeId> arguments, Range limit) {
  const auto may_be_null = [this](NodeId id) { return node(id).may_be_null; };
  const Node& last = node(arguments.back());
  Node made{.op = op, .may_be_null = std::ranges::any_of(arguments, may_be_null)};
  if (op >= Op::kAdd && op <= Op::kDivide) {
    made.is_double = last.is_double;
    if (!made.is_double) {
      const auto bounds = BoundArithmetic(op, node(arguments[0]).bounds, last.bounds);
      made.is_checked = !bounds || bounds->min < limit.min || bounds->max > limit.max;
      made.bounds = made.is_checked ? limit : *bounds;
    }
  } else if (op == Op::kCase || op == Op::kCoalesce) {
    made.is_double = last.is_double;
    made.bounds = last.bounds;
    made.may_be_null = last.may_be_null;
    const bool is_case = op == Op::kCase;
    for (size_t i = is_case ? 1 : 0; i < arguments.size(); i += is_case ? 2 : 1) {
      const Node& result = node(arguments[i]);
      made.bounds = Union(made.bounds, result.bounds);
      made.may_be_null =
          is_case ? made.may_be_null || result.may_be_null : made.may_be_null && result.may_be_null;
    }
  } else {
    made.bounds = kBoolean;
    made.may_be_null &= op != Op::kIsNull;
  }
  made.arguments = std::move(arguments);
  return Add(std::move(made));
}

bool ProgramBuilder::CanSum(NodeId value) const {
  const Range bounds = program_.nodes[value].bounds;
  return std::max(-bounds.min, bounds.max) <= kWidestBounds.max / program_.max_rows;
}

void ProgramBuilder::ReduceEveryWay(NodeId value) {
  Reduce(Reduction::kCount, value);
  Reduce(Reduction::kMin, value);
  Reduce(Reduction::kMax, value);
  if (CanSum(value)) Reduce(Reduction::kSum, value);
}

std::string Describe(const Program& program) {
  constexpr const char* kReductions[] = {"count", "sum", "min", "max"};
  std::ostringstream out;
  for (size_t id = 0; id < program.nodes.size(); ++id) {
    out << "    #" << id << " = ";
    DescribeNode(program.nodes[id], out);
    out << '\n';
  }
  out << "   ";
  for (const std::optional<NodeId>& term : program.terms) {
    out << " where " << (term ? '#' + std::to_string(*term) : "codes") << ';';
  }
  for (const Key& key : program.keys) out << " by #" << key.value << ';';
  for (const Aggregate& aggregate : program.aggregates) {
    out << ' ' << kReductions[static_cast<int>(aggregate.reduction)] << " #" << aggregate.value
        << ';';
  }
  if (const auto& rows = program.top_rows) {
    out << " top " << rows->top.count << " by #" << rows->value
        << (rows->top.descending ? " descending" : "")
        << (rows->top.nulls_first ? ", NULLs first;" : ";");
  }
  out << ' ' << program.max_rows << " rows, " << program.expected_groups << " groups expected";
  return out.str();
}

}  // namespace drumlin::gpu::check
