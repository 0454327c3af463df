// Grouping by arrays that the key indexes, one for each thread.
#include <algorithm>
#include <numeric>

#include "exec/aggregate/grouping.h"
#include "exec/workers.h"
#include "kernels/simd/arithmetic.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

// About a thread's share of a last-level cache. Past it, partitioned hash tables are quicker,
// unless the array is small beside the rows that they would copy.
constexpr size_t kMaxArrayBytes = size_t{16} << 20;
constexpr size_t kArrayBytesPerRow = 3;
// Clearing and reading a slot costs less than hashing a row, but not by much more than this.
constexpr uint64_t kSlotsPerRow = 4;
constexpr uint64_t kBitsPerRow = 32;
// Neighbouring rows of a small array often hit one slot, and each would wait for the store before
// it. They take turns among this many copies, if those fit kMaxCopiedBytes.
constexpr size_t kCopies = 4;
constexpr size_t kMaxCopiedBytes = size_t{24} << 10;
// A larger array is outside the L2 cache, so a block's slots are all asked for before any is used.
constexpr size_t kCachedArrayBytes = size_t{2} << 20;
constexpr size_t kMorselSlots = 16 * kBlockRows;

// A masked SIMD pass for each slot beats one scalar update for each row while the slots are fewer
// than a vector's lanes.
size_t MaxMaskedSlots() { return SimdVectorBytes() / sizeof(uint32_t) * 3 / 4; }

template <typename T>
bool AreAllEqual(const T* values, const KeyedRows& rows) {
  if (values[0] != values[rows.rows / 2] || values[0] != values[rows.rows - 1]) return false;
  Mask equal = *rows.active;
  KeepInRange(values, values[0], 0, rows.rows, equal);
  return CountRows(equal) == rows.count;
}

class DenseGrouping final : public Grouping {
 public:
  explicit DenseGrouping(const GroupingSetup& setup)
      : setup_(setup),
        slots_(static_cast<size_t>(setup.keys.domain_size())),
        words_(setup.states.words),
        masked_(words_ > 0 && slots_ <= std::max<size_t>(MaxMaskedSlots(), 1)),
        copies_(!masked_ && words_ > 0 && kCopies * ArrayBytes(slots_, words_) <= kMaxCopiedBytes
                    ? kCopies
                    : 1),
        arrays_(setup.options.threads) {}

  // With no accumulator, a slot is one bit.
  static size_t ArrayBytes(size_t slots, size_t words) {
    return words == 0 ? BlockCount(slots) * sizeof(Mask) : slots * words * sizeof(uint64_t);
  }

  bool WantsCompact(size_t count, size_t rows) const override {
    if (!masked_) return true;
    return slots_ == 1 ? count <= kMaxPickedRows : 2 * count <= rows;
  }

  void Add(const KeyedRows& rows) override {
    Array& array = arrays_.Get(*this);
    auto* states = array.bytes.As<uint64_t>();
    const bool by_masks = masked_ && !rows.are_partials;
    if (by_masks && slots_ == 1) {
      rows.AddAll(*rows.active, rows.count, states, array.arena);
    } else if (const std::optional<size_t> slot = OnlySlot(rows)) {
      rows.AddAll(*rows.active, rows.count, states + *slot * words_, array.arena);
    } else if (by_masks) {
      AddByMasks(rows, array);
    } else {
      alignas(Buffer::kAlignment) uint32_t offsets[kBlockRows];
      FindOffsets(rows, offsets);
      if (words_ > 0) {
        if (array.bytes.size() > kCachedArrayBytes) {
          for (size_t row = 0; row < rows.rows; ++row)
            __builtin_prefetch(states + offsets[row], 1, 2);
        }
        rows.AddEach(offsets, states, array.arena);
      } else {
        for (const uint32_t slot : std::span(offsets, rows.rows)) {
          states[slot / 64] |= uint64_t{1} << (slot % 64);
        }
      }
    }
    array.memory.Resize(array.bytes.size() + array.arena.allocated_bytes());
  }

  uint64_t* OnlyGroup() override { return arrays_.Get(*this).bytes.As<uint64_t>(); }

  size_t Finish() override {
    if (setup_.keys.fields().empty()) OnlyGroup();
    finished_ = arrays_.All();
    merge_arenas_.resize(finished_.empty() ? 0 : (slots_ + kMorselSlots - 1) / kMorselSlots);
    return merge_arenas_.size();
  }

  void Read(size_t morsel, const GroupConsumer& consume) override {
    const size_t end = std::min(slots_, (morsel + 1) * kMorselSlots);
    for (size_t first = morsel * kMorselSlots; first < end; first += kBlockRows) {
      const size_t count = std::min(kBlockRows, end - first);
      uint64_t* states = finished_[0]->bytes.As<uint64_t>() + first * words_;
      const Mask present =
          words_ == 0 ? MergeBits(first) : MergeStates(first, count, states, merge_arenas_[morsel]);
      if (!present.Any()) continue;
      uint64_t keys[kBlockRows];
      std::iota(keys, keys + count, first);
      consume({{keys, 1, count}, {states, words_, count}, present});
    }
  }

  std::string Describe() const override {
    if (setup_.keys.fields().empty()) return "";
    return (words_ == 0 ? "bitmap of " : "array of ") + std::to_string(slots_) + " keys";
  }

 private:
  struct Array {
    explicit Array(const DenseGrouping& owner)
        : memory(*owner.setup_.options.memory, kGroupingPurpose) {
      memory.Resize(owner.copies_ * ArrayBytes(owner.slots_, owner.words_));
      bytes = Buffer::Zeroed(memory.bytes());
    }

    Reservation memory;
    Buffer bytes;
    Arena arena;
  };

  // `rows` is compact.
  void FindOffsets(const KeyedRows& rows, uint32_t* offsets) const {
    const std::vector<Digits>& digits = rows.keys.digits;
    Digits slots{{.data = offsets, .lane = Lane::kInt32}};
    if (digits.size() == 1 && digits[0].values.lane == Lane::kInt32) {
      slots = digits[0];
    } else {
      setup_.keys.PackNarrow(rows.keys, rows.rows, offsets);
    }
    Invariant(SlotOffsets(slots.values.As<int32_t>(), slots.origin, slots_,
                          std::max<size_t>(words_, 1), copies_, rows.rows, offsets),
              "keys lie within the bounds of their statistics");
  }

  // The slot of all the rows, if they have one key, as most blocks of sorted rows do.
  std::optional<size_t> OnlySlot(const KeyedRows& rows) const {
    if (words_ == 0 || rows.are_partials || rows.count < rows.rows) return std::nullopt;
    for (const Digits& digits : rows.keys.digits) {
      const bool is_one = digits.values.lane == Lane::kInt32
                              ? AreAllEqual(digits.values.As<uint32_t>(), rows)
                              : AreAllEqual(digits.values.As<uint64_t>(), rows);
      if (!is_one) return std::nullopt;
    }
    alignas(Buffer::kAlignment) uint32_t slots[kBlockRows];
    setup_.keys.PackNarrow(rows.keys, 1, slots);
    Invariant(slots[0] < slots_, "keys lie within the bounds of their statistics");
    return slots[0];
  }

  void AddByMasks(const KeyedRows& rows, Array& array) const {
    alignas(Buffer::kAlignment) uint32_t slots[kBlockRows];
    setup_.keys.PackNarrow(rows.keys, rows.rows, slots);
    size_t remaining = rows.count;
    for (uint32_t slot = 0; slot < slots_ && remaining > 0; ++slot) {
      Mask chosen = *rows.active;
      KeepInRange(slots, slot, 0, rows.rows, chosen);
      const size_t count = CountRows(chosen);
      if (count > 0)
        rows.AddAll(chosen, count, array.bytes.As<uint64_t>() + slot * words_, array.arena);
      remaining -= count;
    }
    Invariant(remaining == 0, "keys lie within the bounds of their statistics");
  }

  Mask MergeBits(size_t first) const {
    Mask present = Mask::FirstRows(setup_.keys.fields().empty() ? 1 : 0);
    for (const Array* array : finished_) present |= array->bytes.As<Mask>()[first / kBlockRows];
    return present;
  }

  // Into `states`, which are the first array's first copy.
  Mask MergeStates(size_t first, size_t count, uint64_t* states, Arena& arena) const {
    uint32_t offsets[kBlockRows];
    for (size_t i = 0; i < count; ++i) offsets[i] = i * words_;
    for (const Array* array : finished_) {
      for (size_t copy = 0; copy < copies_; ++copy) {
        const uint64_t* from = array->bytes.As<uint64_t>() + (copy * slots_ + first) * words_;
        if (from != states) setup_.states.Merge({from, words_, count}, offsets, states, arena);
      }
    }
    if (setup_.keys.fields().empty()) return Mask::FirstRows(1);
    Mask present{};
    for (size_t i = 0; i < count; ++i) {
      present.words[i / 64] |= static_cast<uint64_t>(states[offsets[i]] != 0) << (i % 64);
    }
    return present;
  }

  GroupingSetup setup_;
  size_t slots_;
  size_t words_;
  bool masked_;
  size_t copies_;
  PerWorker<Array> arrays_;
  std::vector<Array*> finished_;
  std::vector<Arena> merge_arenas_;  // By morsel.
};

}  // namespace

std::unique_ptr<Grouping> NewDenseGrouping(const GroupingSetup& setup, uint64_t max_rows) {
  const UInt128 slots = setup.keys.domain_size();
  const uint64_t per_row = setup.states.words == 0 ? kBitsPerRow : kSlotsPerRow;
  if (slots * std::max<size_t>(setup.states.words, 1) > INT32_MAX ||
      slots > kBlockRows + UInt128{max_rows} * per_row)
    return nullptr;
  const size_t worthwhile =
      std::max<size_t>(kMaxArrayBytes, max_rows / setup.options.threads * kArrayBytesPerRow);
  const size_t affordable =
      std::min(worthwhile, setup.options.memory->free_bytes() / (4 * setup.options.threads));
  if (slots > 1 && DenseGrouping::ArrayBytes(slots, setup.states.words) > affordable)
    return nullptr;
  return std::make_unique<DenseGrouping>(setup);
}

}  // namespace drumlin
