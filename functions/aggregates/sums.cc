// Counts, sums and moments.
#include "functions/aggregates/accumulator.h"
#include "kernels/simd/reduction.h"

namespace drumlin {
namespace {

template <typename Visitor>
void VisitIntegers(const Vector& values, Visitor visit) {
  if (values.lane == Lane::kInt32) {
    visit(values.As<int32_t>());
  } else if (values.lane == Lane::kInt64) {
    visit(values.As<int64_t>());
  } else {
    visit(values.As<Int128>());
  }
}

// Can start from the sum in a column's statistics. `Sum` has a static Add(state, Int128).
template <typename Sum>
class StatisticalSum : public Accumulator {
 public:
  bool CanUse(const ColumnStatistics& statistics) const final { return statistics.sum.has_value(); }
  void AddStatistics(const ColumnStatistics& statistics, uint64_t /*rows*/, uint64_t* state,
                     Arena& /*arena*/) const final {
    Sum::Add(state, statistics.sum.value_or(0));
  }

 private:
  friend Sum;
  StatisticalSum() = default;
};

class Count final : public Accumulator {
 public:
  size_t words() const override { return 1; }
  std::vector<Type> partial_types() const override { return {Type::BigInt()}; }

  void AddAll(const AccumulatorInput& input, uint64_t* state) const override {
    *state += input.count;
  }
  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    input.ForEach([=](size_t row) { ++states[offsets[row]]; });
  }
  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states, [](uint64_t* to, const uint64_t* other) { *to += *other; });
  }

  bool CanUse(const ColumnStatistics& /*statistics*/) const override { return true; }
  void AddStatistics(const ColumnStatistics& statistics, uint64_t rows, uint64_t* state,
                     Arena& /*arena*/) const override {
    *state += rows - statistics.null_count;
  }
};

// Three signed digits in base 2^64. An addition touches the next digit only when it overflows,
// which is rare, so the usual cost is one add and one predicted branch.
class ExactSum final : public StatisticalSum<ExactSum> {
 public:
  size_t words() const override { return kDigits; }
  std::vector<Type> partial_types() const override { return std::vector(kDigits, Type::BigInt()); }

  void AddAll(const AccumulatorInput& input, uint64_t* state) const override {
    if (input.values.lane == Lane::kInt128) {
      Accumulator::AddAll(input, state);
    } else {
      Add(state, SumIntegers(input.values, input.taken, input.rows));
    }
  }

  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    VisitIntegers(input.values, [&](const auto* values) {
      input.ForEach([=](size_t row) { Add(states + offsets[row], values[row]); });
    });
  }

  bool AddEachAndCount(const AccumulatorInput& input, const uint32_t* offsets, uint64_t* states,
                       uint64_t* counts) const override {
    VisitIntegers(input.values, [&](const auto* values) {
      input.ForEach([=](size_t row) {
        const size_t offset = offsets[row];
        Add(states + offset, values[row]);
        ++counts[offset];
      });
    });
    return true;
  }

  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states, [](uint64_t* to, const uint64_t* other) {
      AddToDigit(to, 0, static_cast<int64_t>(other[0]));
      if (IsNarrowSum(other)) return;
      AddToDigit(to, 1, static_cast<int64_t>(other[1]));
      to[2] += other[2];
    });
  }

 private:
  friend StatisticalSum;
  static constexpr size_t kDigits = 3;

  // True if it overflowed.
  static bool AddWrapping(uint64_t& word, int64_t value) {
    auto& digit = reinterpret_cast<int64_t&>(word);
    return __builtin_add_overflow(digit, value, &digit);
  }

  static void AddToDigit(uint64_t* state, size_t digit, int64_t value) {
    if (AddWrapping(state[digit], value)) [[unlikely]] {
      const int64_t carry = value < 0 ? -1 : 1;
      for (size_t higher = digit + 1; higher < kDigits; ++higher) {
        if (!AddWrapping(state[higher], carry)) break;
      }
    }
  }

  template <typename T>
  static void Add(uint64_t* state, T value) {
    const auto low = static_cast<int64_t>(value);
    AddToDigit(state, 0, low);
    if constexpr (std::is_same_v<T, Int128>) {
      AddToDigit(state, 1, static_cast<int64_t>((value - low) >> 64));
    }
  }
};

// A sum in one word: of doubles if Word is double, and else of integers, modulo 2^64.
template <typename Word>
class WordSum final : public StatisticalSum<WordSum<Word>> {
 public:
  size_t words() const override { return 1; }
  std::vector<Type> partial_types() const override {
    return {kIsDouble ? Type::Double() : Type::BigInt()};
  }

  void AddAll(const AccumulatorInput& input, uint64_t* state) const override {
    if constexpr (kIsDouble) {
      Add(state, SumDoubles(input.values.As<double>(), input.taken, input.rows));
    } else if (input.values.lane == Lane::kInt128) {
      Accumulator::AddAll(input, state);
    } else {
      Add(state, SumIntegers(input.values, input.taken, input.rows));
    }
  }
  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    VisitValues(input, [&](const auto* values) {
      input.ForEach([=](size_t row) { Add(states + offsets[row], values[row]); });
    });
  }
  bool AddEachAndCount(const AccumulatorInput& input, const uint32_t* offsets, uint64_t* states,
                       uint64_t* counts) const override {
    if (input.values.lane <= Lane::kInt64 && input.count == input.rows && states == counts + 1) {
      CountAndSumEach(input.values, offsets, input.rows, counts);
      return true;
    }
    VisitValues(input, [&](const auto* values) {
      input.ForEach([=](size_t row) {
        const size_t offset = offsets[row];
        Add(states + offset, values[row]);
        ++counts[offset];
      });
    });
    return true;
  }
  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states,
                [](uint64_t* to, const uint64_t* other) { Add(to, std::bit_cast<Word>(*other)); });
  }

 private:
  friend StatisticalSum<WordSum>;
  static constexpr bool kIsDouble = std::is_same_v<Word, double>;

  template <typename Visitor>
  static void VisitValues(const AccumulatorInput& input, Visitor visit) {
    if constexpr (kIsDouble) {
      visit(input.values.As<double>());
    } else {
      VisitIntegers(input.values, visit);
    }
  }

  template <typename T>
  static void Add(uint64_t* state, T value) {
    *state = std::bit_cast<uint64_t>(std::bit_cast<Word>(*state) + static_cast<Word>(value));
  }
};

// Sums of distances from one of the values, and of their squares. Measured from zero, they would
// lose all their digits where the mean is large and the spread is small.
struct Moments {
  static Moments Load(const uint64_t* state) {
    Moments moments{};
    std::memcpy(&moments, state, sizeof(moments));
    return moments;
  }

  double count;
  double origin;
  Deviations deviations;
};

class MomentSums final : public Accumulator {
 public:
  size_t words() const override { return sizeof(Moments) / sizeof(uint64_t); }
  std::vector<Type> partial_types() const override { return std::vector(words(), Type::Double()); }

  void AddAll(const AccumulatorInput& input, uint64_t* state) const override {
    const auto* values = input.values.As<double>();
    size_t first = 0;
    while (!input.taken.Test(first)) ++first;
    Add(state, {static_cast<double>(input.count), values[first],
                SumDeviations(values, values[first], input.taken, input.rows)});
  }
  void AddEach(const AccumulatorInput& input, const uint32_t* offsets,
               uint64_t* states) const override {
    const auto* values = input.values.As<double>();
    input.ForEach([=](size_t row) { Add(states + offsets[row], {1, values[row], {0, 0}}); });
  }
  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states,
             Arena& /*arena*/) const override {
    ForEachPair(from, offsets, states,
                [](uint64_t* to, const uint64_t* other) { Add(to, Moments::Load(other)); });
  }

 private:
  static void Add(uint64_t* state, const Moments& other) {
    if (other.count == 0) return;
    Moments own = Moments::Load(state);
    if (own.count == 0) own.origin = other.origin;
    const double gap = other.origin - own.origin;
    const double moved_sum = other.deviations.sum + other.count * gap;
    own.count += other.count;
    own.deviations.sum += moved_sum;
    own.deviations.sum_of_squares +=
        other.deviations.sum_of_squares + gap * (other.deviations.sum + moved_sum);
    std::memcpy(state, &own, sizeof(own));
  }
};

}  // namespace

const Accumulator& CountAccumulator() {
  static const Count kCount;
  return kCount;
}

const Accumulator& ExactSumAccumulator() {
  static const ExactSum kSum;
  return kSum;
}

std::optional<Int128> ReadExactSum(const uint64_t* state) {
  constexpr Int128 kBase = Int128{1} << 64;
  const auto digit = [state](size_t i) { return static_cast<int64_t>(state[i]); };
  Int128 sum = 0;
  if (__builtin_add_overflow(digit(2) * kBase, digit(1), &sum) ||
      __builtin_mul_overflow(sum, kBase, &sum) || __builtin_add_overflow(sum, digit(0), &sum)) {
    return std::nullopt;
  }
  return sum;
}

long double ApproximateExactSum(const uint64_t* state) {
  const auto digit = [state](size_t i) {
    return static_cast<long double>(static_cast<int64_t>(state[i]));
  };
  return (digit(2) * 0x1p64L + digit(1)) * 0x1p64L + digit(0);
}

const Accumulator& NarrowSumAccumulator() {
  static const WordSum<uint64_t> kSum;
  return kSum;
}

const Accumulator& DoubleSumAccumulator() {
  static const WordSum<double> kSum;
  return kSum;
}

const Accumulator& MomentsAccumulator() {
  static const MomentSums kMoments;
  return kMoments;
}

double ReadSquaredDeviations(const uint64_t* state) {
  const auto [count, origin, deviations] = Moments::Load(state);
  const double squares = deviations.sum_of_squares - deviations.sum * (deviations.sum / count);
  return squares < 0 ? 0 : squares;
}

}  // namespace drumlin
