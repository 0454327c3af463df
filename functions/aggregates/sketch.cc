// APPROX_COUNT_DISTINCT. A state starts as a short list of hashes, which is exact and keeps many
// small groups cheap, and becomes a DistinctSketch when that is full.
#include <algorithm>
#include <memory>

#include "functions/aggregates/accumulator.h"
#include "kernels/distinct_sketch.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// The list is searched linearly for each row.
constexpr size_t kMaxListed = 64;
static_assert(kMaxListed * sizeof(uint64_t) < sizeof(DistinctSketch), "size tells partials apart");

struct State {
  static State Load(const uint64_t* words) {
    State state{};
    std::memcpy(&state, words, sizeof(state));
    return state;
  }
  bool is_sketch() const { return listed > kMaxListed; }
  DistinctSketch& sketch() const { return *static_cast<DistinctSketch*>(memory); }
  std::span<uint64_t> hashes() const { return {static_cast<uint64_t*>(memory), listed}; }
  std::string_view bytes() const {
    return {static_cast<const char*>(memory),
            is_sketch() ? sizeof(DistinctSketch) : listed * sizeof(uint64_t)};
  }

  void* memory;  // A list has room for the next power of two.
  size_t listed;
};

uint64_t* NewList(size_t count, Arena& arena) {
  size_t room = (count + 1) * sizeof(uint64_t);
  void* memory = arena.Allocate(room);
  return static_cast<uint64_t*>(
      std::align(alignof(uint64_t), count * sizeof(uint64_t), memory, room));
}

// Of a state that is still a list.
void MakeSketch(uint64_t* words, Arena& arena) {
  const State list = State::Load(words);
  const State state{new (arena.Allocate(sizeof(DistinctSketch))) DistinctSketch(), kMaxListed + 1};
  for (const uint64_t hash : list.hashes()) state.sketch().Add(hash);
  std::memcpy(words, &state, sizeof(state));
}

void AddToList(uint64_t* words, uint64_t hash, Arena& arena) {
  State state = State::Load(words);
  const std::span<const uint64_t> old = state.hashes();
  if (std::ranges::find(old, hash) != old.end()) return;
  if (old.size() == kMaxListed) {
    MakeSketch(words, arena);
    State::Load(words).sketch().Add(hash);
    return;
  }
  ++state.listed;
  if (old.empty() || std::has_single_bit(old.size())) {
    state.memory = NewList(std::bit_ceil(state.listed), arena);
    std::ranges::copy(old, state.hashes().begin());
  }
  state.hashes().back() = hash;
  std::memcpy(words, &state, sizeof(state));
}

void Add(uint64_t* words, uint64_t hash, Arena& arena) {
  const State state = State::Load(words);
  if (state.is_sketch()) {
    state.sketch().Add(hash);
  } else {
    AddToList(words, hash, arena);
  }
}

void MergePartial(uint64_t* words, std::string_view bytes, Arena& arena) {
  if (bytes.size() == sizeof(DistinctSketch)) {
    DistinctSketch other;
    std::memcpy(static_cast<void*>(&other), bytes.data(), sizeof(other));
    if (!State::Load(words).is_sketch()) MakeSketch(words, arena);
    State::Load(words).sketch().Merge(other);
    return;
  }
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t hash = 0;
    std::memcpy(&hash, bytes.data() + at, sizeof(hash));
    Add(words, hash, arena);
  }
}

class Sketch final : public Accumulator {
 public:
  size_t words() const override { return sizeof(State) / sizeof(uint64_t); }
  bool merge_keeps_source() const override { return false; }

  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    VisitLane(input.values.lane, [&]<typename T>(T) {
      const T* values = input.values.As<T>();
      input.ForEach(
          [&](size_t row) { Add(states + offsets[row], HashValue(values[row]), input.arena); });
    });
  }

  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& arena) const override {
    ForEachPair(from, offsets, states, [&arena](uint64_t* to, const uint64_t* words) {
      State smaller = State::Load(words);
      if (smaller.listed > State::Load(to).listed) {
        smaller = State::Load(to);
        std::memcpy(to, words, sizeof(State));
      }
      if (smaller.is_sketch()) {
        State::Load(to).sketch().Merge(smaller.sketch());
      } else {
        for (const uint64_t hash : smaller.hashes()) Add(to, hash, arena);
      }
    });
  }

  std::vector<Type> partial_types() const override { return {Type::Binary()}; }
  void AppendPartials(StateRun states, std::span<Column> partials) const override {
    for (size_t i = 0; i < states.rows; ++i) {
      partials[0].Append(State::Load(states.first + i * states.stride).bytes());
    }
  }
  void MergePartials(std::span<const Column> partials, const uint32_t* offsets, uint64_t* states,
                     Arena& arena) const override {
    for (size_t i = 0; i < partials[0].size(); ++i) {
      MergePartial(states + offsets[i], partials[0].values<std::string_view>()[i], arena);
    }
  }

  bool uses_arena() const override { return true; }
  size_t ArenaBytes(const uint64_t* state) const override {
    return State::Load(state).bytes().size();
  }
};

}  // namespace

const Accumulator& SketchAccumulator() {
  static const Sketch kSketch;
  return kSketch;
}

uint64_t ReadSketch(const uint64_t* state) {
  const State loaded = State::Load(state);
  return loaded.is_sketch() ? loaded.sketch().Estimate() : loaded.listed;
}

}  // namespace drumlin
