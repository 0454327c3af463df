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
      : job_(job),
        partition_(partition),
        inputs_(job.Views<InputView>(partition.inputs_at)),
        team_(job.accumulators),
        has_keys_(job.has_keys),
        at_(at),
        scratch_(scratch),
        thread_(thread) {}

  // Runs from instruction `first` to a kEnd, for the lane's rows in `wanted`. Gives those kept.
  DRUMLIN_INLINE uint32_t Run(uint32_t first, uint32_t wanted) {
    Mask(kNoRows) = 0;
    Mask(kAllRows) = 0xFF;
    // Where picking rows would not save a step, taking them as they lie decodes faster.
    const bool are_adjacent = CountBits(wanted) > kLaneRows - kRows;
    uint32_t kept = 0;
    DRUMLIN_ROLLED
    while (wanted != 0) {
      are_adjacent ? TakeAdjacent(wanted) : Pick(wanted);
      const uint32_t passing = Step(job_.instructions + first) & live_;
      if (passing == 0) continue;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) kept |= (passing >> i & 1) << rows_[i];
    }
    return kept;
  }

 private:
  using Signed = SignedOf<Word>;
  static constexpr bool kIsWide = sizeof(Word) == sizeof(UInt128);

  DRUMLIN_INLINE void TakeAdjacent(uint32_t& wanted) {
    const uint32_t first = (BitWidth(wanted) - 1) / kRows * kRows;
    live_ = wanted >> first;
    wanted ^= live_ << first;
    rows_ = Rows<kRows>::From(first);
  }

  DRUMLIN_INLINE void Pick(uint32_t& wanted) {
    const uint32_t count = CountBits(wanted);
    live_ = (1U << (count < kRows ? count : kRows)) - 1;
    rows_ = {};
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const uint32_t row = BitWidth(wanted | 1) - 1;
      wanted &= ~(1U << row);
      (i < 4 ? rows_.low : rows_.high) |= row << i % 4 * 8;
    }
  }

  DRUMLIN_INLINE Rows<kRows> Now() const {
    return {Pinned(rows_.low), Pinned(rows_.high), rows_.are_adjacent};
  }

  DRUMLIN_INLINE Lane Here() const { return {Pinned(at_.block), Pinned(at_.lane), at_.last_row}; }

  DRUMLIN_INLINE bool IsLive(int i) const { return (live_ & 1U << i) != 0; }

  DRUMLIN_INLINE uint8_t& Mask(uint32_t mask) const {
    return scratch_[kMasksAt + mask * kTeamThreads + thread_];
  }

  DRUMLIN_INLINE uint32_t& WordAt(uint32_t at, int word, int row) const {
    return reinterpret_cast<uint32_t*>(scratch_ + at +
                                       4 * thread_)[(word * kRows + row) * kTeamThreads];
  }

  template <int kWords>
  DRUMLIN_INLINE void FetchWords(uint32_t at, Word (&out)[kRows]) const {
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      out[i] = Extend<Word>(static_cast<int32_t>(WordAt(at, kWords - 1, i)));
      DRUMLIN_UNROLL
      for (int word = kWords - 2; word >= 0; --word) out[i] = out[i] << 32 | WordAt(at, word, i);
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
      if (word != 0 && word == words) return;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i)
        WordAt(at, word, i) = static_cast<uint32_t>(a_[i] >> 32 * word);
    }
  }

  // The inner loop leaves A alone. In a single loop, ptxas copies A twice for every instruction.
  DRUMLIN_INLINE uint32_t Step(const Instruction* next) {
    DRUMLIN_ROLLED
    for (;; ++next) {
      Operation now = ReadWhole(&next->operation);
      DRUMLIN_ROLLED
      for (; now.op < Opcode::kLoad; now = ReadWhole(&(++next)->operation)) {
        live_ = Pinned(live_);
        if (now.op < Opcode::kEnd) {
          Accumulate(now.op, now.index);
        } else if (now.op == Opcode::kEnd) {
          return Mask(Read(&next->x));
        } else {
          Observe(now, *next);
        }
      }
      Compute(now, *next);
      if (now.store != kNowhere) Store(now.store & ~kPlaceWordsMask, now.store & kPlaceWordsMask);
    }
  }

  DRUMLIN_INLINE void FetchB(const Operation& now, const Instruction& whole,
                             Word (&b)[kRows]) const {
    if (now.b != kNowhere) return Fetch(now.b & ~kPlaceWordsMask, now.b & kPlaceWordsMask, b);
    const Word constant = Join<Word>(Read(&whole.constant_low), Read(&whole.constant_high));
    DRUMLIN_UNROLL
    for (Word& word : b) word = constant;
  }

  DRUMLIN_INLINE void Compute(const Operation& now, const Instruction& whole) {
    if (now.op == Opcode::kLoad) {
      return LoadValues(job_.batch.description, inputs_[now.index], Here(), Now(), a_);
    }
    if (now.op < Opcode::kCopy) return Convert(now.op, a_);
    Word b[kRows];
    FetchB(now, whole, b);
    if (now.op != Opcode::kSelect) return Combine(now.op, &whole.constant_low, a_, b);
    const uint32_t x = Mask(Read(&whole.x)) ^ Read(&whole.flip);
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) a_[i] = (x & 1U << i) != 0 ? a_[i] : b[i];
  }

  DRUMLIN_INLINE void Observe(const Operation& now, const Instruction& whole) {
    if (now.op >= Opcode::kLess) {
      Word b[kRows];
      FetchB(now, whole, b);
      Mask(Read(&whole.z)) = (Test(now.op, a_, b) ^ Read(&whole.flip)) & Mask(Read(&whole.x));
      return;
    }
    switch (now.op) {
      case Opcode::kGroup:
        return FindSlots(Read(&whole.constant_low));
      case Opcode::kValidity:
        Mask(Read(&whole.z)) =
            LoadValidity(job_.batch.description, inputs_[now.index], Here(), Now());
        return;
      case Opcode::kAnd:
        Mask(Read(&whole.z)) = Mask(Read(&whole.x)) & Mask(Read(&whole.y));
        return;
      case Opcode::kOr:
        Mask(Read(&whole.z)) = Mask(Read(&whole.x)) | Mask(Read(&whole.y));
        return;
      case Opcode::kAndNot:
        Mask(Read(&whole.z)) = Mask(Read(&whole.x)) & ~Mask(Read(&whole.y));
        return;
      case Opcode::kFault:
        if ((Mask(Read(&whole.x)) & live_) != 0) Fault();
        return;
      default:
        return Rank();
    }
  }

  DRUMLIN_INLINE void Fault() const { AtomicStore(&InDeviceMemory(job_.status)->faulted, 1); }

  // A row that has faulted may have any key, which must not reach the table. Rows that have no
  // slot are given the one past the last.
  DRUMLIN_INLINE void FindSlots(uint64_t addend) {
    const TableView table = job_.table;
    bool is_outside = false;
    if (table.is_hashed) {
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const uint64_t key = static_cast<uint64_t>(a_[i]) + addend;
        is_outside |= IsLive(i) && key >= table.keys;
        slots_[i] = IsLive(i) && key < table.keys ? table.FindOrInsert(key) : table.slots;
      }
    } else {
      const uint32_t scale = team_.copies != 0 ? team_.slot_bytes : 1;
      DRUMLIN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const auto key = static_cast<uint32_t>(a_[i] + addend);
        is_outside |= IsLive(i) && key >= table.slots;
        slots_[i] = (IsLive(i) && key < table.slots ? key : table.slots) * scale;
      }
    }
    if (!is_outside) return;
    Fault();
    live_ = 0;
  }

  DRUMLIN_INLINE void Accumulate(Opcode op, uint32_t cell) {
    if (team_.copies == 0) return AccumulateInTable(op, cell);
    if (has_keys_) return AccumulateInTeam(op, cell, slots_, a_);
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
    const uint32_t copy = thread_ & (team_.copies - 1);
    uint8_t* state = scratch_ + team_.CellAt(cell);
    if (op == Opcode::kSum64 || op == Opcode::kSum128) {
      team_.AddIntegers(state + 4 * copy, op == Opcode::kSum64 ? 2 : 4, offsets, values);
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
    const TableView table = job_.table;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (!IsLive(i)) continue;
      uint64_t* state = InDeviceMemory(table.Slot(slots_[i]) + cell);
      if (kIsWide && op == Opcode::kMax128) {
        RaiseMax128(state, a_[i]);
      } else {
        AddToState(op, state, op == Opcode::kCount ? 1 : static_cast<Signed>(a_[i]));
      }
    }
  }

  DRUMLIN_INLINE void Rank() const {
    const Rows<kRows> rows = Now();
    const Lane at = Here();
    uint64_t best = 0;
    uint32_t best_row = 0;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (!IsLive(i) || static_cast<uint64_t>(a_[i]) < best) continue;
      best = static_cast<uint64_t>(a_[i]);
      best_row = rows[i];
    }
    Status* status = InDeviceMemory(job_.status);
    const uint64_t threshold = ~Read(&status->inverted_threshold);
    if (best < threshold) return;
    if (job_.candidates == nullptr) {
      job_.buckets.Offer(Scramble(partition_.number) + at.InPartition(best_row), best);
      return;
    }
    uint32_t reaching = 0;
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i)
      reaching |= uint32_t{static_cast<uint64_t>(a_[i]) >= threshold} << i;
    reaching &= live_;
    Candidate* next = job_.candidates + AtomicAdd(&status->candidates, CountBits(reaching));
    DRUMLIN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if ((reaching >> i & 1) == 0) continue;
      *next++ = {static_cast<uint64_t>(a_[i]), partition_.number, at.InPartition(rows[i])};
    }
  }

  const Job& job_;
  const PartitionView& partition_;
  const InputView* inputs_;
  const AccumulatorsView team_;
  const bool has_keys_;
  const Lane& at_;
  uint8_t* scratch_;
  uint32_t thread_;

  Rows<kRows> rows_;
  uint32_t live_ = 0;  // Which of rows_ are wanted. The others give values that mean nothing.
  Word a_[kRows] = {};
  uint32_t slots_[kRows] = {};  // With the team's accumulators, in bytes.
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
