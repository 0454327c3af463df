// MIN and MAX.
#include <algorithm>

#include "core/ordering.h"
#include "functions/aggregates/accumulator.h"
#include "kernels/simd/reduction.h"
#include "kernels/simd/selection.h"

namespace drumlin {
namespace {

// A number's rank is its bits with some flipped, such that the best has the highest rank and the
// worst has rank zero. The state is the highest rank so far.
template <typename Rank>
constexpr Rank FlippedBits(bool greatest) {
  constexpr Rank kSign = Rank{1} << (8 * sizeof(Rank) - 1);
  return greatest ? kSign : ~kSign;
}

template <typename Rank>
Rank LoadRank(const uint64_t* state) {
  Rank rank = 0;
  std::memcpy(&rank, state, sizeof(rank));
  return rank;
}

// Its partial is one of its values, so to merge that is to add it.
class Extreme : public Accumulator {
 public:
  void MergePartials(std::span<const Column> partials, const uint32_t* offsets, uint64_t* states,
                     Arena& arena) const final {
    const Vector values = partials[0].View();
    Mask taken = Mask::FirstRows(partials[0].size());
    if (values.validity != nullptr) taken &= *values.validity;
    AddEach({values, partials[0].size(), taken, CountRows(taken), arena}, offsets, states);
  }
};

template <Lane kLane>
class NumberExtreme final : public Extreme {
 public:
  using Rank = std::conditional_t<kLane == Lane::kInt128, UInt128, uint64_t>;

  explicit NumberExtreme(bool greatest) : greatest_(greatest) {}

  size_t words() const override { return std::is_same_v<Rank, UInt128> ? 2 : 1; }

  void AddAll(const AccumulatorInput& input, uint64_t* state) const override {
    if (input.values.lane == Lane::kInt128) {
      Accumulator::AddAll(input, state);
    } else {
      Raise(state,
            RankOf(FindExtreme(input.values, greatest_, input.taken, input.rows), greatest_));
    }
  }

  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    VisitLane(input.values.lane, [&]<typename T>(T) {
      if constexpr (!std::is_same_v<T, std::string_view>) {
        input.ForEach([=, values = input.values.As<T>(), greatest = greatest_](size_t row) {
          Raise(states + offsets[row], RankOf(values[row], greatest));
        });
      }
    });
  }

  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states,
                [](uint64_t* to, const uint64_t* other) { Raise(to, LoadRank<Rank>(other)); });
  }

  std::vector<Type> partial_types() const override {
    if (kLane == Lane::kInt128) return {Type::Decimal(kMaxDecimalDigits, 0)};
    return {kLane == Lane::kDouble ? Type::Double() : Type::BigInt()};
  }
  void AppendPartials(StateRun states, std::span<Column> partials) const override {
    Column& out = partials[0];
    const size_t start = out.size();
    out.Resize(start + states.rows);
    for (size_t i = 0; i < states.rows; ++i) {
      const uint64_t* state = states.first + i * states.stride;
      ReadExtreme(state, kLane, greatest_, out.values<void>(), start + i);
      // Only a BIGINT can have rank zero.
      if (kLane != Lane::kInt64 && LoadRank<Rank>(state) == 0) out.SetNull(start + i);
    }
  }

  bool CanUse(const ColumnStatistics& /*statistics*/) const override { return true; }
  void AddStatistics(const ColumnStatistics& statistics, uint64_t /*rows*/, uint64_t* state,
                     Arena& /*arena*/) const override {
    const Value& bound = greatest_ ? statistics.max : statistics.min;
    if (bound.is_null()) return;
    Raise(state, bound.type().IsFloating() ? RankOf(bound.floating(), greatest_)
                                           : RankOf(bound.exact(), greatest_));
  }

 private:
  template <typename T>
  static Rank RankOf(T value, bool greatest) {
    if constexpr (std::is_same_v<T, double>) {
      return RankOf(OrderedBits(value), greatest);
    } else {
      return static_cast<Rank>(value) ^ FlippedBits<Rank>(greatest);
    }
  }

  static void Raise(uint64_t* state, Rank rank) {
    const Rank best = std::max(LoadRank<Rank>(state), rank);
    std::memcpy(state, &best, sizeof(best));
  }

  bool greatest_;
};

struct StringState {
  static StringState Load(const uint64_t* words) {
    StringState state{};
    std::memcpy(&state, words, sizeof(state));
    return state;
  }
  std::string_view text() const { return {bytes, size}; }

  char* bytes;  // Null while empty.
  uint32_t size;
  uint32_t capacity;
};

class StringExtreme final : public Extreme {
 public:
  explicit StringExtreme(bool greatest) : greatest_(greatest) {}

  size_t words() const override { return sizeof(StringState) / sizeof(uint64_t); }

  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    const auto* values = input.values.As<std::string_view>();
    input.ForEach([&](size_t row) { Offer(states + offsets[row], values[row], input.arena); });
  }

  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states, [this](uint64_t* to, const uint64_t* words) {
      const StringState other = StringState::Load(words);
      if (other.bytes != nullptr && Beats(other.text(), StringState::Load(to))) {
        std::memcpy(to, &other, sizeof(other));
      }
    });
  }

  std::vector<Type> partial_types() const override { return {Type::Binary()}; }
  void AppendPartials(StateRun states, std::span<Column> partials) const override {
    for (size_t i = 0; i < states.rows; ++i) {
      const StringState state = StringState::Load(states.first + i * states.stride);
      if (state.bytes == nullptr) {
        partials[0].AppendNull();
      } else {
        partials[0].Append(state.text());
      }
    }
  }

  bool uses_arena() const override { return true; }
  size_t ArenaBytes(const uint64_t* state) const override { return StringState::Load(state).size; }

  bool CanUse(const ColumnStatistics& statistics) const override {
    return !(greatest_ ? statistics.max_is_cut : statistics.min_is_cut);
  }
  void AddStatistics(const ColumnStatistics& statistics, uint64_t /*rows*/, uint64_t* state,
                     Arena& arena) const override {
    const Value& bound = greatest_ ? statistics.max : statistics.min;
    if (!bound.is_null()) Offer(state, bound.string(), arena);
  }

 private:
  bool Beats(std::string_view text, const StringState& state) const {
    return state.bytes == nullptr || (greatest_ ? text > state.text() : text < state.text());
  }

  void Offer(uint64_t* words, std::string_view text, Arena& arena) const {
    StringState state = StringState::Load(words);
    if (!Beats(text, state)) return;
    if (state.bytes == nullptr || text.size() > state.capacity) {
      // Room to spare, so that sorted input does not leave a dead copy for each row.
      state.capacity = std::bit_ceil(text.size());
      state.bytes = arena.Allocate(state.capacity);
    }
    state.size = text.size();
    std::ranges::copy(text, state.bytes);
    std::memcpy(words, &state, sizeof(state));
  }

  bool greatest_;
};

template <typename Kind>
const Accumulator& Instance(bool greatest) {
  static const Kind kLeast(false);
  static const Kind kGreatest(true);
  return greatest ? kGreatest : kLeast;
}

}  // namespace

const Accumulator& ExtremeAccumulator(Lane lane, bool greatest) {
  if (lane == Lane::kString) return Instance<StringExtreme>(greatest);
  if (lane == Lane::kInt128) return Instance<NumberExtreme<Lane::kInt128>>(greatest);
  if (lane == Lane::kDouble) return Instance<NumberExtreme<Lane::kDouble>>(greatest);
  return Instance<NumberExtreme<Lane::kInt64>>(greatest);
}

void ReadExtreme(const uint64_t* state, Lane lane, bool greatest, void* out, size_t row) {
  const auto narrow = static_cast<int64_t>(*state ^ FlippedBits<uint64_t>(greatest));
  if (lane == Lane::kString) {
    static_cast<std::string_view*>(out)[row] = StringState::Load(state).text();
  } else if (lane == Lane::kInt128) {
    static_cast<UInt128*>(out)[row] = LoadRank<UInt128>(state) ^ FlippedBits<UInt128>(greatest);
  } else if (lane == Lane::kDouble) {
    static_cast<double*>(out)[row] = FromOrderedBits(narrow);
  } else {
    static_cast<int64_t*>(out)[row] = narrow;
  }
}

}  // namespace drumlin
