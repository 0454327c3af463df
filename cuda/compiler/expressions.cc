#include "cuda/compiler/expressions.h"

#include <algorithm>
#include <bit>

#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

constexpr uint8_t kDoubleWords = 2;
// They bound the stack and the time that a program takes to compile.
constexpr uint32_t kMaxDepth = 512;
constexpr uint32_t kMaxVisits = 1 << 16;

constexpr Range kAnyInteger{-kGreatest - 1, kGreatest};

Operand DoubleConstant(double value) { return Constant(std::bit_cast<int64_t>(value)); }

bool IsArithmetic(Op op) { return op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply; }

// Nothing if a result might not fit 128 bits.
std::optional<Range> ResultRange(Op op, Range a, Range b) {
  Range range{kAnyInteger.max, kAnyInteger.min};
  for (const Int128 x : {a.min, a.max}) {
    for (const Int128 y : {b.min, b.max}) {
      Int128 result = 0;
      const bool overflows = op == Op::kAdd        ? __builtin_add_overflow(x, y, &result)
                             : op == Op::kSubtract ? __builtin_sub_overflow(x, y, &result)
                                                   : __builtin_mul_overflow(x, y, &result);
      if (overflows) return std::nullopt;
      range = {std::min(range.min, result), std::max(range.max, result)};
    }
  }
  return range;
}

}  // namespace

uint8_t WordsFor(Range range) {
  if (FitsInt32(range.min) && FitsInt32(range.max)) return 1;
  return FitsInt64(range.min) && FitsInt64(range.max) ? 2 : 4;
}

Operand Expressions::ValueOf(const Evaluated& evaluated) {
  if (evaluated.value) return *evaluated.value;
  return Select(*evaluated.is_true, Constant(1), Constant(0), 1);
}

MaskId Expressions::TruthOf(const Evaluated& evaluated) {
  if (evaluated.is_true) return *evaluated.is_true;
  if (!evaluated.value->step) return evaluated.value->constant != 0 ? evaluated.valid : kNoRows;
  return code_.Mask({.op = Opcode::kEqual,
                     .a = evaluated.value,
                     .b = Constant(0),
                     .x = evaluated.valid,
                     .negated = true});
}

Operand Expressions::Ordered(Operand value) {
  if (value.step) return code_.Value({.op = Opcode::kOrder, .a = value, .words = kDoubleWords});
  return Constant(OrderedBits(std::bit_cast<double>(static_cast<int64_t>(value.constant))));
}

Operand Expressions::Select(MaskId mask, Operand chosen, Operand other, uint8_t words) {
  if (mask == kAllRows || chosen == other) return chosen;
  if (mask == kNoRows) return other;
  return code_.Value({.op = Opcode::kSelect, .a = chosen, .b = other, .x = mask, .words = words});
}

void Expressions::FaultIn(MaskId rows) {
  if (rows != kNoRows) code_.Effect({.op = Opcode::kFault, .x = rows});
}

void Expressions::FaultOutside(Operand value, Range range, Range allowed, MaskId rows) {
  if (range.min < allowed.min) {
    FaultIn(code_.Mask({.op = Opcode::kLess, .a = value, .b = Constant(allowed.min), .x = rows}));
  }
  if (range.max > allowed.max) {
    FaultIn(
        code_.Mask({.op = Opcode::kGreater, .a = value, .b = Constant(allowed.max), .x = rows}));
  }
}

Range Expressions::Unchecked(const Node& node) const {
  if (!node.is_checked) return node.bounds;
  if (!IsArithmetic(node.op)) return kAnyInteger;
  return ResultRange(node.op, program_.nodes[node.arguments[0]].bounds,
                     program_.nodes[node.arguments[1]].bounds)
      .value_or(kAnyInteger);
}

Evaluated Expressions::Evaluate(NodeId id, MaskId reach) {
  if (const auto found = known_.find({id, reach}); found != known_.end()) return found->second;
  if (++depth_ > kMaxDepth || ++visits_ > kMaxVisits) {
    throw Failure(Failure::Kind::kUnsupported, "its expressions are nested too deeply");
  }
  const Node& node = program_.nodes[id];
  Evaluated result = Compute(node, reach);
  if (!node.may_be_null) result.valid = kAllRows;
  if (!node.is_double) {
    const Range range = Unchecked(node);
    is_wide_ |= WordsFor(range) > 2 || WordsFor(node.bounds) > 2;
    if (node.is_checked) {
      FaultOutside(ValueOf(result), range, node.bounds, code_.And(reach, result.valid));
    }
  }
  --depth_;
  if (shares_) known_.emplace(std::pair(id, reach), result);
  return result;
}

Evaluated Expressions::Compute(const Node& node, MaskId reach) {
  const auto validity = [&] { return code_.Mask({.op = Opcode::kValidity, .index = node.input}); };
  switch (node.op) {
    case Op::kInput: {
      const uint8_t words = node.is_double ? kDoubleWords : WordsFor(Unchecked(node));
      const Operand value = code_.Value({.op = Opcode::kLoad, .index = node.input, .words = words});
      return {.value = value, .valid = node.may_be_null ? validity() : kAllRows};
    }
    case Op::kIsMissing:
      return {.is_true = code_.AndNot(kAllRows, validity())};
    case Op::kConstant:
      return {.value = node.is_double ? DoubleConstant(node.floating) : Constant(node.integer)};
    case Op::kNull:
      return {.value = Constant(0), .is_true = kNoRows, .valid = kNoRows};
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
      return node.is_double ? DoubleArithmetic(node, reach) : IntegerArithmetic(node, reach);
    case Op::kToDouble: {
      const Evaluated argument = Evaluate(node.arguments[0], reach);
      Operand value =
          code_.Value({.op = Opcode::kToDouble, .a = ValueOf(argument), .words = kDoubleWords});
      if (node.floating != 1) {
        value = code_.Value({.op = Opcode::kDivideDouble,
                             .a = value,
                             .b = DoubleConstant(node.floating),
                             .words = kDoubleWords});
      }
      return {.value = value, .valid = argument.valid};
    }
    case Op::kCompare:
      return Comparison(node, reach);
    case Op::kIsNull:
      return {.is_true = code_.AndNot(kAllRows, Evaluate(node.arguments[0], reach).valid)};
    case Op::kNot: {
      const Evaluated argument = Evaluate(node.arguments[0], reach);
      return {.is_true = code_.AndNot(argument.valid, TruthOf(argument)), .valid = argument.valid};
    }
    case Op::kAnd:
    case Op::kOr:
      return Logic(node, reach);
    case Op::kCase:
    case Op::kCoalesce:
      return Choice(node, reach);
  }
  throw Failure(Failure::Kind::kUnsupported, "it has an unknown operation");
}

// Both have a value. A leaf comes last, so that it is not held while the other is computed.
std::pair<Evaluated, Evaluated> Expressions::BothArguments(const Node& node, MaskId reach) {
  Evaluated results[2];
  const int first = program_.nodes[node.arguments[0]].arguments.empty() &&
                            !program_.nodes[node.arguments[1]].arguments.empty()
                        ? 1
                        : 0;
  for (const int i : {first, 1 - first}) {
    results[i] = Evaluate(node.arguments[i], reach);
    results[i].value = ValueOf(results[i]);
  }
  return {results[0], results[1]};
}

Evaluated Expressions::IntegerArithmetic(const Node& node, MaskId reach) {
  const auto [a, b] = BothArguments(node, reach);
  const MaskId valid = code_.And(a.valid, b.valid);
  const Range a_bounds = program_.nodes[node.arguments[0]].bounds;
  const Range b_bounds = program_.nodes[node.arguments[1]].bounds;
  const uint8_t words = WordsFor(Unchecked(node));
  Opcode op = node.op == Op::kAdd ? Opcode::kAdd : Opcode::kSubtract;
  Opcode test = node.op == Op::kAdd ? Opcode::kAddOverflows : Opcode::kSubtractOverflows;
  if (node.op == Op::kMultiply) {
    const bool is_small = WordsFor(a_bounds) == 1 && WordsFor(b_bounds) == 1;
    op = is_small ? Opcode::kMultiply32 : words <= 2 ? Opcode::kMultiply64 : Opcode::kMultiply128;
    test = Opcode::kMultiplyOverflows;
  }
  if (node.is_checked && !ResultRange(node.op, a_bounds, b_bounds)) {
    FaultIn(code_.Mask({.op = test, .a = a.value, .b = b.value, .x = code_.And(reach, valid)}));
  }
  return {.value = code_.Value({.op = op, .a = a.value, .b = b.value, .words = words}),
          .valid = valid};
}

Evaluated Expressions::DoubleArithmetic(const Node& node, MaskId reach) {
  const auto [a, b] = BothArguments(node, reach);
  const MaskId valid = code_.And(a.valid, b.valid);
  if (node.op == Op::kDivide) {
    const Operand divisor = Ordered(*b.value);
    if (divisor.step || divisor.constant == 0) {
      FaultIn(code_.Mask(
          {.op = Opcode::kEqual, .a = divisor, .b = Constant(0), .x = code_.And(reach, valid)}));
    }
  }
  const Opcode op = node.op == Op::kAdd        ? Opcode::kAddDouble
                    : node.op == Op::kSubtract ? Opcode::kSubtractDouble
                    : node.op == Op::kMultiply ? Opcode::kMultiplyDouble
                                               : Opcode::kDivideDouble;
  return {.value = code_.Value({.op = op, .a = a.value, .b = b.value, .words = kDoubleWords}),
          .valid = valid};
}

Evaluated Expressions::Comparison(const Node& node, MaskId reach) {
  auto [a, b] = BothArguments(node, reach);
  if (program_.nodes[node.arguments[0]].is_double) {
    b.value = Ordered(*b.value);
    a.value = Ordered(*a.value);
  }
  const MaskId valid = code_.And(a.valid, b.valid);
  const bool negated = node.compare == CompareOp::kNotEqual ||
                       node.compare == CompareOp::kLessEqual ||
                       node.compare == CompareOp::kGreaterEqual;
  const CompareOp strict = negated ? Negate(node.compare) : node.compare;
  const Opcode op = strict == CompareOp::kEqual  ? Opcode::kEqual
                    : strict == CompareOp::kLess ? Opcode::kLess
                                                 : Opcode::kGreater;
  return {
      .is_true = code_.Mask({.op = op, .a = a.value, .b = b.value, .x = valid, .negated = negated}),
      .valid = valid};
}

// An argument settles an AND by being false, and an OR by being true.
Evaluated Expressions::Logic(const Node& node, MaskId reach) {
  const bool is_and = node.op == Op::kAnd;
  MaskId settled = kNoRows;
  MaskId all_true = kAllRows;
  MaskId all_valid = kAllRows;
  for (const NodeId id : node.arguments) {
    const Evaluated argument = Evaluate(id, code_.AndNot(reach, settled));
    const MaskId truth = TruthOf(argument);
    settled = code_.Or(settled, is_and ? code_.AndNot(argument.valid, truth) : truth);
    all_true = code_.And(all_true, truth);
    all_valid = code_.And(all_valid, argument.valid);
  }
  return {.is_true = is_and ? all_true : settled, .valid = code_.Or(all_valid, settled)};
}

// Each result in turn overwrites the rows that no earlier one has taken.
Evaluated Expressions::Choice(const Node& node, MaskId reach) {
  const uint8_t words = node.is_double ? kDoubleWords : WordsFor(Unchecked(node));
  std::optional<Operand> value;
  MaskId valid = kNoRows;
  MaskId open = kAllRows;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    MaskId taken = open;
    if (node.op == Op::kCase && i + 1 < node.arguments.size()) {
      taken = code_.And(open, TruthOf(Evaluate(node.arguments[i++], code_.And(reach, open))));
    }
    const Evaluated result = Evaluate(node.arguments[i], code_.And(reach, taken));
    if (node.op == Op::kCoalesce) taken = code_.And(open, result.valid);
    value = value ? Select(taken, ValueOf(result), *value, words) : ValueOf(result);
    valid = code_.Or(valid, code_.And(taken, result.valid));
    open = code_.AndNot(open, taken);
  }
  return {.value = value, .valid = valid};
}

}  // namespace drumlin::gpu
