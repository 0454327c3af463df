#include "cuda/check/row_evaluator.h"

#include <stdexcept>

namespace drumlin::gpu::check {
namespace {

Datum Boolean(bool value) { return Integer(value ? 1 : 0); }
bool IsTrue(const Datum& value) { return !value.is_null && value.integer != 0; }

}  // namespace

bool RowEvaluator::PassesFilter() {
  for (size_t term = 0; term < program_.terms.size(); ++term) {
    const TermTest& test = piece_.partition.terms[term];
    if (const auto* codes = std::get_if<CodeTest>(&test)) {
      if (!Passes(*codes)) return false;
    } else if (std::holds_alternative<Evaluate>(test)) {
      if (!IsTrue(Value(program_.terms[term].value()))) return false;
    }
  }
  return true;
}

bool RowEvaluator::Passes(const CodeTest& test) const {
  const Sample& sample = *piece_.samples[test.chunk];
  if (sample.values[row_].is_null) return test.keeps_nulls;
  const uint64_t code = sample.codes[row_];
  if (!test.set.empty()) return (test.set[code / 32] >> (code % 32)) % 2 == 1;
  return (code >= test.low && code <= test.high) == test.inside;
}

uint64_t RowEvaluator::GroupKey() {
  uint64_t number = 0;
  for (const Key& key : program_.keys) {
    const Node& node = program_.nodes[key.value];
    const Datum value = Value(key.value);
    const Int128 values = node.bounds.max - node.bounds.min + 1;
    number = number * static_cast<uint64_t>(values + (node.may_be_null ? 1 : 0)) +
             static_cast<uint64_t>(value.is_null ? values : value.integer - node.bounds.min);
  }
  return number;
}

Datum RowEvaluator::Value(NodeId id) {
  const Node& node = program_.nodes[id];
  const Datum value = Compute(node);
  if (has_fault_) return {};
  const bool outside = !value.is_null && !node.is_double &&
                       (value.integer < node.bounds.min || value.integer > node.bounds.max);
  if (outside && node.is_checked) {
    has_fault_ = true;
  } else if (outside || (value.is_null && !node.may_be_null)) {
    throw std::logic_error("the check's node #" + std::to_string(id) + " breaks its promise");
  }
  return value;
}

Datum RowEvaluator::Compute(const Node& node) {
  switch (node.op) {
    case Op::kInput:
      return piece_.Read(node.input, row_, node.is_double);
    case Op::kIsMissing:
      return Boolean(piece_.Read(node.input, row_, false).is_null);
    case Op::kConstant:
      return {node.integer, node.floating};
    case Op::kNull:
      return kNullDatum;
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
    case Op::kCompare:
      return Binary(node);
    case Op::kToDouble: {
      const Datum value = Value(node.arguments[0]);
      return value.is_null ? value : Real(static_cast<double>(value.integer) / node.floating);
    }
    case Op::kIsNull:
      return Boolean(Value(node.arguments[0]).is_null);
    case Op::kNot: {
      const Datum value = Value(node.arguments[0]);
      return value.is_null ? value : Boolean(!IsTrue(value));
    }
    case Op::kAnd:
    case Op::kOr:
      return Connective(node);
    case Op::kCase:
      return Case(node);
    case Op::kCoalesce:
      for (const NodeId argument : node.arguments) {
        if (const Datum value = Value(argument); !value.is_null) return value;
      }
      return kNullDatum;
  }
  throw std::logic_error("an unknown operation");
}

Datum RowEvaluator::Binary(const Node& node) {
  const Datum a = Value(node.arguments[0]);
  const Datum b = Value(node.arguments[1]);
  if (a.is_null || b.is_null) return kNullDatum;
  const bool doubles = program_.nodes[node.arguments[0]].is_double;
  Datum result;
  switch (node.op) {
    case Op::kAdd:
      if (doubles) return Real(a.floating + b.floating);
      has_fault_ |= __builtin_add_overflow(a.integer, b.integer, &result.integer);
      return result;
    case Op::kSubtract:
      if (doubles) return Real(a.floating - b.floating);
      has_fault_ |= __builtin_sub_overflow(a.integer, b.integer, &result.integer);
      return result;
    case Op::kMultiply:
      if (doubles) return Real(a.floating * b.floating);
      has_fault_ |= __builtin_mul_overflow(a.integer, b.integer, &result.integer);
      return result;
    case Op::kDivide:
      has_fault_ |= b.floating == 0;
      return has_fault_ ? result : Real(a.floating / b.floating);
    default:
      return Boolean(Satisfies(
          node.compare, doubles ? Compare(a.floating, b.floating) : Compare(a.integer, b.integer)));
  }
}

Datum RowEvaluator::Connective(const Node& node) {
  const bool settling = node.op == Op::kOr;
  bool unknown = false;
  for (const NodeId argument : node.arguments) {
    const Datum value = Value(argument);
    if (!value.is_null && IsTrue(value) == settling) return Boolean(settling);
    unknown |= value.is_null;
  }
  return unknown ? kNullDatum : Boolean(!settling);
}

Datum RowEvaluator::Case(const Node& node) {
  for (size_t i = 0; i + 1 < node.arguments.size(); i += 2) {
    if (IsTrue(Value(node.arguments[i]))) return Value(node.arguments[i + 1]);
  }
  return Value(node.arguments.back());
}

}  // namespace drumlin::gpu::check
