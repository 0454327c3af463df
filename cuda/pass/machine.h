// Runs the instructions of cuda/compiler/instruction.h for one thread. Every index into its arrays
// is a constant once loops are unrolled, which keeps them in registers.
#pragma once

#include "cuda/pass/arithmetic.h"
#include "cuda/pass/job.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

template <typename Word, int kRows>
class Machine {
 public:
  // `thread` is below kTeamThreads, and no other that runs meanwhile has the same in this team.
  DRUMLIN_INLINE Machine(const Job& job, const PartitionView& partition, const Lane& at,
                         uint8_t* scratch, uint32_t thread)
      : job_(job), partition_(partition), at_(at), scratch_(scratch), thread_(thread) {}

  // Runs from instruction `first` to a kEnd, for the lane's rows in `wanted`. Gives those kept.
  DRUMLIN_INLINE uint32_t Run(uint32_t first, uint32_t wanted) {
    Mask(kNoRows) = 0;
    Mask(kAllRows) = 0xFF;
    // Where picking rows would not save a step, taking them as they lie decodes faster.
    rows_.are_adjacent = CountBits(wanted) > kLaneRows - kRows;
    uint32_t kept = 0;
    DRUMLIN_ROLLED
    while (wanted != 0) {
      Take(wanted);
      const uint32_t passing = Step(job_.instructions + first) & live_;
      if (passing == 0) continue;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) kept |= (passing >> i & 1) << rows_.row[i];
    }
    return kept;
  }

 private:
  using Signed = SignedOf<Word>;
  static constexpr bool kIsWide = sizeof(Word) == sizeof(UInt128);

  // One word of each of several rows, which a thread moves at once.
  static constexpr int kPackRows = kRows < 4 ? kRows : 4;
  struct alignas(4 * kPackRows) Pack {
    uint32_t word[kPackRows];
  };

  DRUMLIN_INLINE void Take(uint32_t& wanted) {
    if (rows_.are_adjacent) {
      const uint32_t first = (BitWidth(wanted) - 1) / kRows * kRows;
      live_ = wanted >> first;
      wanted ^= live_ << first;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) rows_.row[i] = first + i;
      return;
    }
    const uint32_t count = CountBits(wanted);
    live_ = (1U << (count < kRows ? count : kRows)) - 1;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      rows_.row[i] = BitWidth(wanted | 1) - 1;
      wanted &= ~(1U << rows_.row[i]);
    }
  }

  DRUMLIN_INLINE bool IsLive(int i) const { return (live_ >> i & 1) != 0; }

  DRUMLIN_INLINE uint8_t& Mask(uint32_t mask) const {
    return scratch_[kMasksAt + mask * kTeamThreads + thread_];
  }

  DRUMLIN_INLINE Pack& PackAt(uint32_t at, int word, int row) const {
    return reinterpret_cast<Pack*>(scratch_ +
                                   at)[(word * kRows + row) / kPackRows * kTeamThreads + thread_];
  }

  template <int kWords>
  DRUMLIN_INLINE void FetchWords(uint32_t at, Word (&out)[kRows]) const {
    DRUMLIN_UNROLL
    for (int first = 0; first < kRows; first += kPackRows) {
      DRUMLIN_UNROLL
      for (int word = kWords - 1; word >= 0; --word) {
        const Pack pack = PackAt(at, word, first);
        DRUMLIN_UNROLL
        for (int i = 0; i < kPackRows; ++i) {
          out[first + i] = word == kWords - 1 ? Extend<Word>(static_cast<int32_t>(pack.word[i]))
                                              : out[first + i] << 32 | pack.word[i];
        }
      }
    }
  }

  DRUMLIN_INLINE void Fetch(uint32_t at, uint32_t words, Word (&out)[kRows]) const {
    if (words == 1) return FetchWords<1>(at, out);
    if (!kIsWide || words == 2) return FetchWords<2>(at, out);
    FetchWords<sizeof(Word) / 4>(at, out);
  }

  DRUMLIN_INLINE void Store(uint32_t at, uint32_t words) const {
    DRUMLIN_UNROLL
    for (uint32_t word = 0; word < sizeof(Word) / 4; ++word) {
      if (word == words) return;
      DRUMLIN_UNROLL
      for (int first = 0; first < kRows; first += kPackRows) {
        Pack pack;
        DRUMLIN_UNROLL
        for (int i = 0; i < kPackRows; ++i) {
          pack.word[i] = static_cast<uint32_t>(a_[first + i] >> (32 * word));
        }
        PackAt(at, word, first) = pack;
      }
    }
  }

  DRUMLIN_INLINE const InputView& Input(uint32_t index) const {
    return reinterpret_cast<const InputView*>(job_.batch.description + partition_.inputs_at)[index];
  }

  DRUMLIN_INLINE uint32_t Step(const Instruction* next) {
    DRUMLIN_ROLLED
    for (;; ++next) {
      const Instruction& now = *next;
      const Opcode op = now.op;
      if (op == Opcode::kEnd) return Mask(now.x);
      if (now.a_words != 0) Fetch(now.a_at, now.a_words, a_);
      if (op == Opcode::kLoad) {
        LoadValues(job_.batch.description, Input(now.index), at_, rows_, a_);
      } else if (op >= Opcode::kCopy) {
        RunBinary(now);
      } else if (op >= Opcode::kCount && op <= Opcode::kMax128) {
        Accumulate(op, now.index);
      } else {
        RunOther(now);
      }
      if (now.store_words != 0) Store(now.store_at, now.store_words);
    }
  }

  DRUMLIN_INLINE void RunBinary(const Instruction& now) {
    Word b[kRows];
    if (now.b_words != 0) {
      Fetch(now.b_at, now.b_words, b);
    } else {
      DRUMLIN_UNROLL
      for (Word& word : b) word = Join<Word>(now.constant_low, now.constant_high);
    }
    if (now.op < Opcode::kSelect) return Combine(now.op, now.constant_low, a_, b);
    const uint32_t flip = now.negated ? ~0U : 0;
    const uint32_t x = Mask(now.x);
    if (now.op == Opcode::kSelect) {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) a_[i] = ((x ^ flip) >> i & 1) != 0 ? a_[i] : b[i];
    } else {
      Mask(now.z) = (Test(now.op, a_, b) ^ flip) & x;
    }
  }

  DRUMLIN_INLINE void RunOther(const Instruction& now) {
    switch (now.op) {
      case Opcode::kGroup:
        return FindSlots(now.constant_low);
      case Opcode::kValidity:
        Mask(now.z) = LoadValidity(job_.batch.description, Input(now.index), at_, rows_);
        return;
      case Opcode::kAnd:
        Mask(now.z) = Mask(now.x) & Mask(now.y);
        return;
      case Opcode::kOr:
        Mask(now.z) = Mask(now.x) | Mask(now.y);
        return;
      case Opcode::kAndNot:
        Mask(now.z) = Mask(now.x) & ~Mask(now.y);
        return;
      case Opcode::kFault:
        if ((Mask(now.x) & live_) != 0) AtomicStore(&job_.status->faulted, 1);
        return;
      case Opcode::kToDouble:
        return Map(a_, a_, [](Word x, Word) {
          return FromDouble<Word>(static_cast<double>(static_cast<int64_t>(x)));
        });
      case Opcode::kOrder:
        return Map(a_, a_, [](Word x, Word) { return Extend<Word>(OrderOf(AsDouble(x))); });
      default:
        return Rank();
    }
  }

  // A row that has faulted may have any key, which must not reach the table.
  DRUMLIN_INLINE void FindSlots(uint64_t addend) {
    const TableView& table = job_.table;
    uint64_t keys[kRows];
    uint32_t outside = 0;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      keys[i] = static_cast<uint64_t>(a_[i]) + addend;
      if (keys[i] >= table.keys) outside |= 1U << i;
    }
    if ((outside & live_) != 0) {
      AtomicStore(&job_.status->faulted, 1);
      live_ = 0;
    }
    if (table.is_hashed) {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) slots_[i] = IsLive(i) ? table.FindOrInsert(keys[i]) : 0;
      return;
    }
    const uint32_t scale = job_.accumulators.copies != 0 ? job_.accumulators.slot_bytes : 1;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      slots_[i] = (IsLive(i) ? static_cast<uint32_t>(keys[i]) : table.slots) * scale;
    }
  }

  DRUMLIN_INLINE void Accumulate(Opcode op, uint32_t cell) {
    if (job_.accumulators.copies == 0) return AccumulateInTable(op, cell);
    if (job_.has_keys) return AccumulateInTeam(op, cell, slots_, a_);
    const uint32_t only_slot[1] = {0};
    const Word total[1] = {Reduce(op)};
    AccumulateInTeam(op, cell, only_slot, total);
  }

  // The compiler leaves room for the sum of a thread's rows in a Word.
  DRUMLIN_INLINE Word Reduce(Opcode op) const {
    Word total = 0;
    if (op == Opcode::kSumDouble) {
      double sum = 0;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) sum += IsLive(i) ? AsDouble(a_[i]) : 0;
      total = FromDouble<Word>(sum);
    } else if (op == Opcode::kMax64) {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        if (IsLive(i) && static_cast<uint64_t>(a_[i]) > total) total = static_cast<uint64_t>(a_[i]);
      }
    } else {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) total += IsLive(i) ? a_[i] : 0;
    }
    return total;
  }

  template <int kCount>
  DRUMLIN_INLINE void AccumulateInTeam(Opcode op, uint32_t cell, const uint32_t (&offsets)[kCount],
                                       const Word (&values)[kCount]) const {
    const AccumulatorsView& team = job_.accumulators;
    const uint32_t copy = thread_ & (team.copies - 1);
    uint8_t* state = scratch_ + team.CellAt(cell);
    if (op == Opcode::kSum64 || op == Opcode::kSum128) {
      Signed left[kCount];
      DRUMLIN_UNROLL
      for (int i = 0; i < kCount; ++i) left[i] = static_cast<Signed>(values[i]);
      team.AddLimbs(state + 4 * copy, op == Opcode::kSum64 ? 2 : 4, offsets, left);
    } else if (op == Opcode::kCount) {
      // A batch has under 2^32 rows, so nothing carries.
      DRUMLIN_UNROLL
      for (const uint32_t offset : offsets) {
        AtomicAdd(reinterpret_cast<uint32_t*>(state + 4 * copy + offset), 1);
      }
    } else {
      DRUMLIN_UNROLL
      for (int i = 0; i < kCount; ++i) {
        auto* word = reinterpret_cast<uint64_t*>(state + 8 * copy + offsets[i]);
        if (op == Opcode::kMax64) {
          AtomicMax(word, static_cast<uint64_t>(values[i]));
        } else {
          AtomicAddDouble(word, AsDouble(values[i]));
        }
      }
    }
  }

  DRUMLIN_INLINE void AccumulateInTable(Opcode op, uint32_t cell) const {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (!IsLive(i)) continue;
      uint64_t* state = job_.table.Slot(job_.has_keys ? slots_[i] : 0) + cell;
      if (kIsWide && op == Opcode::kMax128) {
        RaiseMax128(state, a_[i]);
      } else {
        AddToState(op, state, op == Opcode::kCount ? 1 : static_cast<Signed>(a_[i]));
      }
    }
  }

  DRUMLIN_INLINE void Rank() const {
    uint64_t best = 0;
    uint32_t best_row = 0;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (!IsLive(i) || static_cast<uint64_t>(a_[i]) < best) continue;
      best = static_cast<uint64_t>(a_[i]);
      best_row = rows_.row[i];
    }
    if (job_.candidates == nullptr) {
      job_.buckets.Offer(Scramble(partition_.number) + at_.InPartition(best_row), best);
      return;
    }
    const uint64_t threshold = ~Read(&job_.status->inverted_threshold);
    if (best < threshold) return;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const auto rank = static_cast<uint64_t>(a_[i]);
      if (!IsLive(i) || rank < threshold) continue;
      job_.candidates[AtomicAdd(&job_.status->candidates, 1)] = {rank, partition_.number,
                                                                 at_.InPartition(rows_.row[i])};
    }
  }

  const Job& job_;
  const PartitionView& partition_;
  const Lane& at_;
  uint8_t* scratch_;
  uint32_t thread_;

  Rows<kRows> rows_;
  uint32_t live_ = 0;  // Which of rows_ are wanted. The others give values that mean nothing.
  Word a_[kRows] = {};
  uint32_t slots_[kRows] = {};  // With the team's accumulators, in bytes.
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
