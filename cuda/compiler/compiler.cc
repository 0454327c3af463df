#include "cuda/compiler/compiler.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "cuda/compiler/expressions.h"
#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

constexpr uint32_t kMaxMasks = 64;
constexpr uint32_t kMaxCopies = 32;
// With fewer, the threads of a warp often meet in one word, and another form is worth a try.
constexpr uint32_t kEnoughCopies = 8;
// An array this small costs nothing to clear and to search.
constexpr uint64_t kSmallArraySlots = 1 << 16;
// An array may be this much emptier than full, since it needs no keys, probes or growth.
constexpr uint64_t kSlotsPerGroup = 8;
// A hash table needs room for a whole batch of new groups, and a batch may be this long.
constexpr uint64_t kLongBatchRows = 1 << 24;
constexpr uint64_t kMaxArraySlots = 1 << 30;

[[noreturn]] void Unsupported(const std::string& reason) {
  throw Failure(Failure::Kind::kUnsupported, reason);
}

// Flipping these bits of a signed number gives an unsigned rank.
Int128 RankFlip(bool greatest_first, uint8_t words) {
  const Int128 greatest = words > 2 ? kGreatest : INT64_MAX;
  return greatest_first ? ~greatest : greatest;
}

// The steps for the rows that the filter keeps.
class Body {
 public:
  Body(const Program& program, bool shares, CompiledProgram& out)
      : program_(program), expressions_(program, shares), code_(expressions_.code()), out_(out) {}

  void Compile(Assembly& assembly) {
    if (program_.top_rows) RankRows(*program_.top_rows);
    if (!program_.keys.empty()) Group();
    // In the order of their nodes, so that a value is mostly added while it is still in registers.
    std::vector<size_t> order(program_.aggregates.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return program_.aggregates[i].value; });
    out_.outputs.resize(order.size());
    for (const size_t i : order) out_.outputs[i] = Add(program_.aggregates[i]);
    const uint32_t first = assembly.instructions.size();
    code_.Finish(kNoRows, assembly);
    if (assembly.instructions.size() > first + 1) out_.body = first;
    out_.is_general |= expressions_.is_wide();
  }

 private:
  Operand Rank(const Node& node, const Evaluated& evaluated, Int128 flip, Int128 null_rank) {
    const uint8_t words = node.is_double ? 2 : std::max<uint8_t>(2, WordsFor(node.bounds));
    Operand value = expressions_.ValueOf(evaluated);
    if (node.is_double) value = expressions_.Ordered(value);
    value = code_.Value({.op = Opcode::kXor, .a = value, .b = Constant(flip), .words = words});
    return expressions_.Select(evaluated.valid, value, Constant(null_rank), words);
  }

  // NULL ties with the least or the greatest of all values, which can only add rows.
  void RankRows(const TopRows& rows) {
    const Node& node = program_.nodes[rows.value];
    if (rows.top.count > kMaxTopCount) {
      Unsupported("it asks for over " + std::to_string(kMaxTopCount) + " top rows");
    }
    if (!node.is_double && WordsFor(node.bounds) > 2) Unsupported("it sorts by over 64 bits");
    const Operand rank = Rank(node, expressions_.Evaluate(rows.value),
                              RankFlip(rows.top.descending, 2), rows.top.nulls_first ? -1 : 0);
    code_.Effect({.op = Opcode::kRank, .a = rank});
    out_.top_rows = rows.top;
  }

  // Modulo 2^64, the key is the number that the values spell less the one that their minima do.
  void Group() {
    std::optional<Operand> spelled;
    uint64_t least = 0;
    for (const Key& key : program_.keys) {
      const Node& node = program_.nodes[key.value];
      const UInt128 span = static_cast<UInt128>(node.bounds.max) - node.bounds.min;
      const UInt128 radix = span + (node.may_be_null ? 2 : 1);
      if (span >= UINT64_MAX || radix * out_.keys > UINT64_MAX) {
        Unsupported("its keys take over 64 bits");
      }
      const Evaluated evaluated = expressions_.Evaluate(key.value);
      const auto null = static_cast<int64_t>(static_cast<uint64_t>(node.bounds.max) + 1);
      Operand digit =
          expressions_.Select(evaluated.valid, expressions_.ValueOf(evaluated), Constant(null), 2);
      if (spelled) {
        if (!spelled->step) spelled = code_.Value({.op = Opcode::kCopy, .b = spelled, .words = 2});
        digit = code_.Value({.op = Opcode::kAddMultiple,
                             .a = digit,
                             .b = spelled,
                             .constant = static_cast<uint64_t>(radix),
                             .words = 2});
      }
      spelled = digit;
      least = least * static_cast<uint64_t>(radix) + static_cast<uint64_t>(node.bounds.min);
      out_.keys *= static_cast<uint64_t>(radix);
    }
    code_.Effect({.op = Opcode::kGroup, .a = spelled, .constant = -least});
    code_.Effect({.op = Opcode::kCount});
    out_.states.push_back({Opcode::kCount, 0});
    out_.has_keys = true;
  }

  // Equal aggregates, such as a SUM and the sum of an AVG, share a state.
  StateCell State(Opcode op, Operand value) {
    const auto [found, is_new] =
        states_.emplace(std::pair(op, value), StateCell{op, static_cast<uint16_t>(out_.cells)});
    if (is_new) {
      code_.Effect({.op = op, .a = value, .index = out_.cells});
      out_.states.push_back(found->second);
      out_.cells += CellsOf(op);
    }
    return found->second;
  }

  StateCell Sum(const Node& node, const Evaluated& evaluated) {
    const Operand value =
        expressions_.Select(evaluated.valid, expressions_.ValueOf(evaluated), Constant(0),
                            node.is_double ? 2 : WordsFor(node.bounds));
    if (node.is_double) return State(Opcode::kSumDouble, value);
    const auto is_within = [&](Int128 limit) {
      return node.bounds.min >= -limit && node.bounds.max <= limit;
    };
    const Int128 rows = std::max<uint64_t>(program_.max_rows, 1);
    if (is_within(INT64_MAX / rows)) return State(Opcode::kSum64, value);
    // The fast form needs room in 64 bits for a carry, and for the sum of a thread's rows.
    out_.is_general |= !is_within(INT64_MAX / kFastRows);
    expressions_.FaultOutside(value, node.bounds, {-kGreatest / rows, kGreatest / rows}, kAllRows);
    return State(Opcode::kSum128, value);
  }

  Output Add(const Aggregate& aggregate) {
    const Node& node = program_.nodes[aggregate.value];
    const Evaluated evaluated = expressions_.Evaluate(aggregate.value);
    Output output;
    output.is_count = aggregate.reduction == Reduction::kCount;
    output.is_double = node.is_double && !output.is_count;
    if (aggregate.reduction == Reduction::kSum) {
      output.state = Sum(node, evaluated);
    } else if (!output.is_count) {
      const uint8_t words = node.is_double ? 2 : WordsFor(node.bounds);
      const Int128 flip = RankFlip(aggregate.reduction == Reduction::kMax, words);
      output.flip = flip;
      output.state =
          State(words > 2 ? Opcode::kMax128 : Opcode::kMax64, Rank(node, evaluated, flip, 0));
    }
    if (node.may_be_null) {
      const StateCell count =
          State(Opcode::kSum64, expressions_.ValueOf({.is_true = evaluated.valid}));
      output.count_cell = count.cell;
      if (output.is_count) output.state = count;
    }
    return output;
  }

  const Program& program_;
  Expressions expressions_;
  Assembler& code_;
  CompiledProgram& out_;
  std::map<std::pair<Opcode, Operand>, StateCell> states_;
};

// Lays out scratch memory: masks, values, then accumulators. False if it has no room.
bool LayOut(Assembly assembly, CompiledProgram& out) {
  const uint32_t values_at = kMasksAt + assembly.masks * kTeamThreads;
  const uint32_t word_bytes = 4 * kTeamThreads * (out.is_general ? kGeneralRows : kFastRows);
  out.accumulators_at = values_at + assembly.words * word_bytes;
  if (assembly.masks > kMaxMasks || out.accumulators_at > kScratchBytes) return false;
  out.instructions = std::move(assembly.instructions);
  for (Instruction& instruction : out.instructions) {
    for (Place* place : {&instruction.operation.b, &instruction.operation.store}) {
      if (*place != kNowhere) *place = values_at + *place / 8 * word_bytes + *place % 8;
    }
  }
  const bool has_lock = std::ranges::count(out.states, Opcode::kMax128, &StateCell::op) != 0;
  if (out.states.empty() || has_lock || out.keys > kScratchBytes) return true;
  const uint64_t room = (kScratchBytes - out.accumulators_at) / ((out.keys + 1) * out.cells * 8);
  out.copies = std::bit_floor(std::min<uint64_t>(room, kMaxCopies));
  return true;
}

std::optional<CompiledProgram> CompileAs(const Program& program, bool is_general, bool shares) {
  CompiledProgram out;
  out.is_general = is_general;
  Assembly assembly;
  for (const std::optional<NodeId>& term : program.terms) {
    out.terms.emplace_back();
    if (!term) continue;
    out.terms.back() = assembly.instructions.size();
    Expressions expressions(program, shares);
    expressions.code().Finish(expressions.TruthOf(expressions.Evaluate(*term)), assembly);
    out.is_general |= expressions.is_wide();
  }
  Body(program, shares, out).Compile(assembly);
  if (!LayOut(std::move(assembly), out)) return std::nullopt;
  return out;
}

// Tries the forms from the fastest to the one that needs the least scratch memory.
CompiledProgram BestForm(const Program& program) {
  std::optional<CompiledProgram> best;
  for (const bool is_general : {false, true}) {
    for (const bool shares : {true, false}) {
      std::optional<CompiledProgram> form;
      try {
        form = CompileAs(program, is_general, shares);
      } catch (const Failure&) {
        // Computing each use again may be too long where sharing was not.
        if (shares) throw;
      }
      if (form && (!best || form->copies > best->copies)) best = std::move(form);
      if (best && (best->copies >= kEnoughCopies || best->states.empty())) return *best;
    }
  }
  if (!best) Unsupported("its expressions hold too many values at once");
  return *best;
}

}  // namespace

std::string CompiledProgram::Method() const {
  const std::string slots = std::to_string(keys) + (keys == 1 ? " slot" : " slots");
  const std::string method = top_rows      ? "top rows"
                             : !has_keys   ? "one group"
                             : is_hashed   ? "hash table"
                             : copies != 0 ? "per-block accumulators for " + slots
                                           : "dense array of " + slots;
  return method + (is_general ? ", 128-bit" : ", 64-bit");
}

CompiledProgram Compile(const Program& program, uint64_t memory_bytes) {
  CompiledProgram out = BestForm(program);
  out.max_rows = program.max_rows;
  out.expected_groups = std::min({program.expected_groups, program.max_rows, out.keys});
  const uint64_t worthwhile =
      std::max({kSmallArraySlots, std::min(out.expected_groups, kMaxArraySlots) * kSlotsPerGroup,
                2 * std::min(program.max_rows, kLongBatchRows)});
  const uint64_t affordable = memory_bytes / 4 / (out.cells * sizeof(uint64_t));
  out.is_hashed = out.has_keys && out.copies == 0 &&
                  out.keys > std::min({worthwhile, affordable, kMaxArraySlots});
  return out;
}

}  // namespace drumlin::gpu
