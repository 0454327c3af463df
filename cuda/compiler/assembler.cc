#include "cuda/compiler/assembler.h"

#include <algorithm>
#include <string>

#include "cuda/device.h"

namespace drumlin::gpu {
namespace {

// Of one term, or of the body.
constexpr size_t kMaxSteps = 4096;

bool WritesMask(Opcode op) { return op >= Opcode::kValidity && op < Opcode::kLoad; }

// Leaves the step as it is if it has no such form.
void SwapOperands(Statement& step) {
  switch (step.op) {
    case Opcode::kSubtract:
      step.op = Opcode::kSubtractFrom;
      break;
    case Opcode::kLess:
      step.op = Opcode::kGreater;
      break;
    case Opcode::kGreater:
      step.op = Opcode::kLess;
      break;
    case Opcode::kSelect:
      step.negated = !step.negated;
      break;
    case Opcode::kAdd:
    case Opcode::kMultiply32:
    case Opcode::kMultiply64:
    case Opcode::kMultiply128:
    case Opcode::kAddDouble:
    case Opcode::kMultiplyDouble:
    case Opcode::kEqual:
      break;
    default:
      return;
  }
  std::swap(step.a, step.b);
}

// Hands out adjacent places, the lowest that are free.
class Places {
 public:
  uint32_t Take(uint32_t count) {
    const auto first = static_cast<uint32_t>(
        std::search_n(taken_.begin(), taken_.end(), count, false) - taken_.begin());
    uint32_t start = first;
    while (first == taken_.size() && start > 0 && !taken_[start - 1]) --start;
    if (start + count > taken_.size()) taken_.resize(start + count);
    std::fill_n(taken_.begin() + start, count, true);
    return start;
  }
  void Free(uint32_t first, uint32_t count) { std::fill_n(taken_.begin() + first, count, false); }
  uint32_t size() const { return taken_.size(); }

 private:
  std::vector<bool> taken_;
};

struct Plan {
  bool is_needed = false;
  bool fetches_a = false;
  std::optional<uint32_t> last_fetch;  // The last step that reads its result from memory.
  uint32_t place = 0;
};

// The steps whose results `step` reads from memory.
std::vector<uint32_t> Fetched(const Statement& step, bool fetches_a) {
  std::vector<uint32_t> sources;
  if (fetches_a && step.a && step.a->step) sources.push_back(*step.a->step);
  if (step.b && step.b->step) sources.push_back(*step.b->step);
  for (const MaskId mask : {step.x, step.y}) {
    if (mask >= kFixedMasks) sources.push_back(mask - kFixedMasks);
  }
  return sources;
}

// Swaps operands where that saves a fetch.
std::vector<Plan> PlanSteps(std::vector<Statement>& steps) {
  std::vector<Plan> plans(steps.size());
  for (size_t i = steps.size(); i-- > 0;) {
    plans[i].is_needed |= steps[i].words == 0 && !WritesMask(steps[i].op);
    if (!plans[i].is_needed) continue;
    for (const uint32_t source : Fetched(steps[i], true)) plans[source].is_needed = true;
  }
  std::optional<Operand> held;
  for (uint32_t i = 0; i < steps.size(); ++i) {
    if (!plans[i].is_needed) continue;
    Statement& step = steps[i];
    if (step.a && step.b && step.a != held && (step.b == held || !step.a->step)) SwapOperands(step);
    plans[i].fetches_a = step.a && step.a != held;
    for (const uint32_t source : Fetched(step, plans[i].fetches_a)) plans[source].last_fetch = i;
    if (step.a) held = step.a;
    if (step.words != 0) held = Operand{.step = i};
  }
  return plans;
}

Place PlaceOf(const Statement& step, const Plan& plan) { return 8 * plan.place + step.words; }

Instruction Encode(const Statement& step, const std::vector<Statement>& steps,
                   const std::vector<Plan>& plans) {
  const auto place_of = [&](MaskId mask) {
    return mask < kFixedMasks ? mask : kFixedMasks + plans[mask - kFixedMasks].place;
  };
  Instruction instruction{.operation = {.op = step.op, .index = step.index},
                          .constant_low = step.constant,
                          .x = place_of(step.x),
                          .y = place_of(step.y),
                          .flip = step.negated ? ~0U : 0};
  if (step.b && step.b->step) {
    instruction.operation.b = PlaceOf(steps[*step.b->step], plans[*step.b->step]);
  } else if (step.b) {
    instruction.constant_low = static_cast<uint64_t>(step.b->constant);
    instruction.constant_high = static_cast<uint64_t>(step.b->constant >> 64);
  }
  return instruction;
}

}  // namespace

uint32_t Assembler::Add(const Statement& step) {
  if (shares_) {
    const auto [found, is_new] = known_.emplace(step, steps_.size());
    if (!is_new) return found->second;
  }
  if (steps_.size() == kMaxSteps) {
    throw Failure(Failure::Kind::kUnsupported,
                  "its expressions take over " + std::to_string(kMaxSteps) + " instructions");
  }
  steps_.push_back(step);
  return steps_.size() - 1;
}

MaskId Assembler::And(MaskId x, MaskId y) {
  if (x == kNoRows || y == kAllRows || x == y) return x;
  if (y == kNoRows || x == kAllRows) return y;
  return Mask({.op = Opcode::kAnd, .x = x, .y = y});
}

MaskId Assembler::Or(MaskId x, MaskId y) {
  if (x == kAllRows || y == kNoRows || x == y) return x;
  if (y == kAllRows || x == kNoRows) return y;
  return Mask({.op = Opcode::kOr, .x = x, .y = y});
}

MaskId Assembler::AndNot(MaskId x, MaskId y) {
  if (x == kNoRows || y == kNoRows) return x;
  if (y == kAllRows || x == y) return kNoRows;
  return Mask({.op = Opcode::kAndNot, .x = x, .y = y});
}

void Assembler::Finish(MaskId kept, Assembly& out) {
  steps_.push_back({.op = Opcode::kEnd, .x = kept});
  std::vector<Plan> plans = PlanSteps(steps_);
  Places masks;
  Places words;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!plans[i].is_needed) continue;
    const Statement& step = steps_[i];
    if (plans[i].fetches_a) {
      out.instructions.push_back(Encode({.op = Opcode::kCopy, .b = step.a}, steps_, plans));
    }
    Instruction& instruction = out.instructions.emplace_back(Encode(step, steps_, plans));
    for (const uint32_t source : Fetched(step, plans[i].fetches_a)) {
      if (plans[source].last_fetch != i) continue;
      if (steps_[source].words == 0) {
        masks.Free(plans[source].place, 1);
      } else {
        words.Free(plans[source].place, steps_[source].words);
      }
    }
    if (WritesMask(step.op)) {
      plans[i].place = masks.Take(1);
      instruction.z = kFixedMasks + plans[i].place;
    } else if (plans[i].last_fetch) {
      plans[i].place = words.Take(step.words);
      instruction.operation.store = PlaceOf(step, plans[i]);
    }
  }
  out.masks = std::max(out.masks, kFixedMasks + masks.size());
  out.words = std::max(out.words, words.size());
}

}  // namespace drumlin::gpu
