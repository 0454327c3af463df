// MEDIAN and the percentiles. A state is a chain of pages that hold every value of its group.
#include <algorithm>
#include <memory>

#include "core/error.h"
#include "core/ordering.h"
#include "functions/aggregates/accumulator.h"
#include "functions/aggregates/rank_selection.h"

namespace drumlin {
namespace {

// Pages double, so that a small group wastes little and a large one rarely allocates.
constexpr uint32_t kFirstPageValues = 4;
constexpr uint32_t kLargestPageValues = 4096;

// Its values follow it.
struct alignas(Int128) Page {
  Page* older;
  uint32_t size;
  uint32_t capacity;
};

struct Chain {
  static Chain Load(const uint64_t* words) {
    Chain chain{};
    std::memcpy(static_cast<void*>(&chain), words, sizeof(chain));
    return chain;
  }

  void Store(uint64_t* words) const { std::memcpy(words, this, sizeof(*this)); }

  template <typename Stored, typename Visitor>
  void ForEachRun(const Visitor& visit) const {
    if (newest == nullptr && runs != nullptr) return (*runs)(visit);
    for (const Page* page = newest; page != nullptr; page = page->older) {
      visit(std::string_view(reinterpret_cast<const char*>(page + 1), page->size * sizeof(Stored)));
    }
  }

  Page* newest;
  union {
    Page* oldest;
    const ValueRuns* runs;  // With no page: the values, if they lie somewhere else.
  };
};

// Stored is int64_t, which holds a double as its OrderedBits, or Int128.
template <typename Stored>
class ValueChain final : public Accumulator {
 public:
  size_t words() const override { return sizeof(Chain) / sizeof(uint64_t); }
  bool merge_keeps_source() const override { return false; }

  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    VisitLane(input.values.lane, [&]<typename T>(T) {
      const T* values = input.values.As<T>();
      input.ForEach([&](size_t row) {
        if constexpr (std::is_same_v<T, double>) {
          Append(states + offsets[row], OrderedBits(values[row]), input.arena);
        } else if constexpr (!std::is_same_v<T, std::string_view>) {
          Append(states + offsets[row], static_cast<Stored>(values[row]), input.arena);
        }
      });
    });
  }

  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states, [](uint64_t* to, const uint64_t* words) {
      const Chain own = Chain::Load(to);
      Chain joined = Chain::Load(words);
      if (joined.newest == nullptr) return;
      if (own.newest != nullptr) {
        joined.oldest->older = own.newest;
        joined.oldest = own.oldest;
      }
      joined.Store(to);
    });
  }

  std::vector<Type> partial_types() const override { return {Type::Binary()}; }
  void AppendPartials(StateRun states, std::span<Column> partials) const override {
    Column& out = partials[0];
    const size_t start = out.size();
    out.Resize(start + states.rows);
    for (size_t i = 0; i < states.rows; ++i) {
      const uint64_t* state = states.first + i * states.stride;
      const size_t bytes = ArenaBytes(state);
      char* next = out.arena().Allocate(bytes);
      out.values<std::string_view>()[start + i] = {next, bytes};
      Chain::Load(state).ForEachRun<Stored>(
          [&](std::string_view run) { next += run.copy(next, run.size()); });
    }
  }
  void MergePartials(std::span<const Column> partials, const uint32_t* offsets, uint64_t* states,
                     Arena& arena) const override {
    for (size_t i = 0; i < partials[0].size(); ++i) {
      ForEachValue<Stored>(partials[0].values<std::string_view>()[i],
                           [&](Stored value) { Append(states + offsets[i], value, arena); });
    }
  }

  bool uses_arena() const override { return true; }
  size_t ArenaBytes(const uint64_t* state) const override {
    size_t bytes = 0;
    Chain::Load(state).ForEachRun<Stored>([&](std::string_view run) { bytes += run.size(); });
    return bytes;
  }

  bool keeps_values() const override { return true; }
  bool SplitOff(uint64_t* state, size_t bytes, uint64_t* part) const override {
    const Chain chain = Chain::Load(state);
    if (chain.newest == nullptr) return false;
    size_t taken = 0;
    for (Page* page = chain.newest; page != chain.oldest; page = page->older) {
      taken += page->size * sizeof(Stored);
      if (taken < bytes) continue;
      Chain{std::exchange(page->older, nullptr), {chain.oldest}}.Store(state);
      Chain{chain.newest, {page}}.Store(part);
      return true;
    }
    return false;
  }
  void ReferTo(const ValueRuns& runs, uint64_t* state) const override {
    Chain{nullptr, {.runs = &runs}}.Store(state);
  }

 private:
  static void Append(uint64_t* words, Stored value, Arena& arena) {
    const Chain chain = Chain::Load(words);
    Page* page = chain.newest;
    if (page == nullptr || page->size == page->capacity) {
      const uint32_t capacity =
          page == nullptr ? kFirstPageValues : std::min(2 * page->capacity, kLargestPageValues);
      const size_t bytes = sizeof(Page) + capacity * sizeof(Stored);
      size_t room = bytes + alignof(Page);
      void* memory = arena.Allocate(room);
      page = new (std::align(alignof(Page), bytes, memory, room)) Page{page, 0, capacity};
      Chain{page, {chain.oldest == nullptr ? page : chain.oldest}}.Store(words);
    }
    reinterpret_cast<Stored*>(page + 1)[page->size++] = value;
  }
};

template <typename Stored>
std::pair<Int128, Int128> FindRanks(const uint64_t* state, size_t rank) {
  const Chain chain = Chain::Load(state);
  if (chain.newest == nullptr && chain.runs != nullptr) {
    return SelectInPasses<Stored>(*chain.runs, rank);
  }
  size_t count = 0;
  chain.ForEachRun<Stored>([&](std::string_view run) { count += run.size() / sizeof(Stored); });
  Invariant(rank < count, "a group has as many values as it counted");
  if (count > kMaxGatheredValues) {
    return SelectInPasses<Stored>([&](const auto& visit) { chain.ForEachRun<Stored>(visit); },
                                  rank);
  }
  std::vector<Stored> values(count);
  auto* next = reinterpret_cast<char*>(values.data());
  chain.ForEachRun<Stored>([&](std::string_view run) { next += run.copy(next, run.size()); });
  return SelectAmong<Stored>(values, rank, std::nullopt);
}

}  // namespace

const Accumulator& ValueChainAccumulator(Lane lane) {
  static const ValueChain<int64_t> kNarrow;
  static const ValueChain<Int128> kWide;
  if (lane == Lane::kInt128) return kWide;
  return kNarrow;
}

std::pair<Int128, Int128> ReadRankAndNext(const uint64_t* state, Lane lane, size_t rank) {
  return lane == Lane::kInt128 ? FindRanks<Int128>(state, rank) : FindRanks<int64_t>(state, rank);
}

}  // namespace drumlin
