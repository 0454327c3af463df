// Strings from long dictionaries, as numbers. Every entry of every list has an id, and a string's
// number is the id of the first entry with it that a row used. So a string is hashed once for each
// list that it is used from, and not once for each row, and its bytes are never copied.
#include <algorithm>
#include <atomic>
#include <mutex>

#include "exec/aggregate/key_field.h"
#include "exec/aggregate/numbering_limits.h"
#include "exec/operator.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// Interning an entry costs about as much as grouping a row by its string.
constexpr uint64_t kRowsPerEntry = 2;
// Making room for one costs a fraction of that, whether or not a filter leaves it a row.
constexpr double kEntriesPerPassingRow = 4;
// With this part of the rows, most entries are used.
constexpr double kMostlyUsedShare = 0.4;
// A view, a number, and up to three slots.
constexpr size_t kBytesPerEntry = 32;
// Leaves a slot some bits for a part of the hash.
constexpr uint64_t kMaxIds = uint64_t{1} << 28;
// No entry has this id. It marks an empty slot, and an entry that has no number yet.
constexpr uint32_t kNone = 0;
constexpr uint32_t kNullNumber = 1;

uint32_t Load(uint32_t& shared) { return std::atomic_ref(shared).load(std::memory_order_relaxed); }

struct List {
  Column entries;
  uint32_t first_id = 0;  // A multiple of kBlockRows.
  Buffer numbers;         // Of each entry.
};

// Threads only ever replace kNone, by ids of strings that all could read from the start. So they
// need no lock, and no order between their writes.
class InternedField final : public KeyField {
 public:
  InternedField(const Expression& key, std::vector<List> lists, uint32_t ids,
                std::unique_ptr<Reservation> memory)
      : KeyField(key.type, {ids}),
        column_(key.column),
        memory_(std::move(memory)),
        lists_(std::move(lists)),
        id_mask_(std::bit_ceil(ids) - 1),
        last_slot_(std::bit_ceil(size_t{ids} * 3 / 2) - 1),
        slots_(Buffer::Zeroed((last_slot_ + 1) * sizeof(uint32_t))),
        blocks_(BlockCount(ids)) {
    for (const List& list : lists_) {
      may_be_null_ |= list.entries.may_have_nulls();
      for (size_t first = 0; first < list.entries.size(); first += kBlockRows) {
        blocks_[(list.first_id + first) / kBlockRows] = {
            list.entries.values<std::string_view>() + first,
            std::min(kBlockRows, list.entries.size() - first)};
      }
    }
  }

  // Before any row, where rows will use most entries.
  void InternAhead(const ExecutionOptions& options) {
    ParallelFor(lists_.size(), [&](size_t list) {
      CheckNotCancelled(options);
      InternList(lists_[list]);
    });
    is_complete_ = true;
  }

  bool may_be_null() const override { return may_be_null_; }

  void Encode(Block& block, Evaluator& /*evaluator*/, size_t /*index*/, FieldBuffers& room,
              EncodedKeys& out) const override {
    const auto [index, places] = block.ReadEntries(column_, room[0]);
    List& list = lists_[index];
    auto* known = list.numbers.As<uint32_t>();
    const auto last = static_cast<uint32_t>(list.entries.size() - 1);
    auto* numbers = room[1].values<uint32_t>();
    out.digits.push_back({{.data = numbers, .lane = Lane::kInt32}});
    if (is_complete_) return LookUp(places, known, sizeof(uint32_t), last, block.rows(), numbers);
    uint16_t new_rows[kBlockRows];
    size_t count = 0;
    for (size_t row = 0, rows = block.rows(); row < rows; ++row) {
      const uint32_t number = Load(known[std::min(places[row], last)]);
      numbers[row] = number;
      new_rows[count] = row;
      count += static_cast<size_t>(number == kNone);
    }
    uint32_t new_places[kBlockRows];
    for (size_t i = 0; i < count; ++i) new_places[i] = std::min(places[new_rows[i]], last);
    Intern(list, {new_places, count});
    for (size_t i = 0; i < count; ++i) numbers[new_rows[i]] = Load(known[new_places[i]]);
  }

  void EncodeValues(const Vector& values, const Mask& active, size_t rows, FieldBuffers& room,
                    EncodedKeys& out) const override {
    auto* numbers = room[0].values<uint32_t>();
    std::fill_n(numbers, rows, kNullNumber);
    active.ForEach([&](size_t row) {
      if (values.IsNull(row)) return;
      const std::string_view text = values.As<std::string_view>()[row];
      numbers[row] = FindOrAdd(text, HashValue(text), kNone);
      if (numbers[row] != kNone) return;
      // Its rows were grouped elsewhere, as on a device.
      std::call_once(interned_all_, [this] {
        for (List& list : lists_) InternList(list);
      });
      numbers[row] = FindOrAdd(text, HashValue(text), kNone);
      Invariant(numbers[row] != kNone, "a key is among the entries of its lists");
    });
    out.digits.push_back({{.data = numbers, .lane = Lane::kInt32}});
  }

  Vector Decode(const FieldDigits& keys, VectorBuffer& out) const override {
    const uint64_t* numbers = keys.digits[0];
    auto* values = out.values<std::string_view>();
    for (size_t row = 0; row < keys.rows; ++row) {
      // An array of groups also asks for ids that no entry has.
      const bool is_entry = numbers[row] % kBlockRows < blocks_[numbers[row] / kBlockRows].size();
      values[row] = is_entry ? Entry(numbers[row]) : std::string_view();
    }
    if (!may_be_null_) return {.data = values, .lane = Lane::kString};
    out.validity() = kAllRows;
    KeepInRange(numbers, kNullNumber + 1, UINT32_MAX, keys.rows, out.validity());
    return {values, &out.validity(), Lane::kString};
  }

 private:
  const std::string_view& Entry(uint32_t id) const {
    return blocks_[id / kBlockRows][id % kBlockRows];
  }
  uint32_t& SlotAt(uint64_t place) const { return slots_.As<uint32_t>()[place & last_slot_]; }
  // A slot holds an id, under bits of its string's hash.
  uint32_t TagOf(uint64_t hash) const { return static_cast<uint32_t>(hash >> 32) & ~id_mask_; }

  // The number of `text`. If it has none, that becomes `id`, which may be kNone.
  uint32_t FindOrAdd(std::string_view text, uint64_t hash, uint32_t id) const {
    for (uint64_t place = hash;; ++place) {
      uint32_t slot = Load(SlotAt(place));
      if (slot == kNone &&
          (id == kNone ||
           std::atomic_ref(SlotAt(place))
               .compare_exchange_strong(slot, TagOf(hash) | id, std::memory_order_relaxed))) {
        return id;
      }
      if ((slot & ~id_mask_) == TagOf(hash) && Entry(slot & id_mask_) == text) {
        return slot & id_mask_;
      }
    }
  }

  // Each entry takes five cache misses in turn. Each loop asks for one of them for a batch of
  // entries, so that they overlap.
  void Intern(List& list, std::span<const uint32_t> all_places) const {
    constexpr size_t kBatch = 64;
    const auto* entries = list.entries.values<std::string_view>();
    const auto prefetch_text = [](std::string_view text) {
      __builtin_prefetch(text.data());
      __builtin_prefetch(text.data() + text.size());
    };
    for (const uint32_t place : all_places) __builtin_prefetch(entries + place, 0, 2);
    for (size_t first = 0; first < all_places.size(); first += kBatch) {
      const std::span places =
          all_places.subspan(first, std::min(kBatch, all_places.size() - first));
      uint64_t hashes[kBatch];
      uint32_t likely[kBatch];
      for (const uint32_t place : places) prefetch_text(entries[place]);
      for (size_t i = 0; i < places.size(); ++i) {
        hashes[i] = HashValue(entries[places[i]]);
        __builtin_prefetch(&SlotAt(hashes[i]));
      }
      for (size_t i = 0; i < places.size(); ++i) {
        const uint32_t id = Load(SlotAt(hashes[i])) & id_mask_;
        likely[i] = id == kNone ? list.first_id + places[i] : id;
        __builtin_prefetch(&Entry(likely[i]));
      }
      for (size_t i = 0; i < places.size(); ++i) prefetch_text(Entry(likely[i]));
      for (size_t i = 0; i < places.size(); ++i) {
        const uint32_t number = FindOrAdd(entries[places[i]], hashes[i], list.first_id + places[i]);
        std::atomic_ref(list.numbers.As<uint32_t>()[places[i]])
            .store(number, std::memory_order_relaxed);
      }
    }
  }

  // In order, which spares most cache misses, as lists are sorted.
  void InternList(List& list) const {
    uint32_t places[kBlockRows];
    for (size_t first = 0; first < list.entries.size(); first += kBlockRows) {
      size_t count = 0;
      for (size_t place = first; place < std::min(first + kBlockRows, list.entries.size());
           ++place) {
        if (Load(list.numbers.As<uint32_t>()[place]) == kNone) places[count++] = place;
      }
      Intern(list, {places, count});
    }
  }

  size_t column_;
  std::unique_ptr<Reservation> memory_;
  mutable std::vector<List> lists_;
  uint32_t id_mask_;
  size_t last_slot_;
  mutable Buffer slots_;
  std::vector<std::span<const std::string_view>> blocks_;  // The entries of each block of ids.
  bool may_be_null_ = false;
  bool is_complete_ = false;
  mutable std::once_flag interned_all_;
};

// Gives the bytes that the list keeps in memory.
size_t Prepare(Column entries, List& list) {
  list.entries = std::move(entries);
  list.numbers = Buffer::Zeroed(list.entries.size() * sizeof(uint32_t));
  size_t bytes = list.entries.size() * kBytesPerEntry;
  for (size_t place = 0; place < list.entries.size(); ++place) {
    if (list.entries.IsNull(place)) {
      list.numbers.As<uint32_t>()[place] = kNullNumber;
    } else {
      bytes += list.entries.values<std::string_view>()[place].size();
    }
  }
  return bytes;
}

}  // namespace

KeyFieldPtr InternKeyValues(const Expression& key, Operator& source) {
  const std::optional<ValueLists> values = source.ListsOf(key.column);
  if (!values) return nullptr;
  const RowBound bound = source.MaxRows();
  const double passing_rows =
      values->guess_rows ? values->guess_rows() : static_cast<double>(bound.rows);
  const uint64_t max_ids = std::min({kMaxIds, bound.rows / kRowsPerEntry,
                                     static_cast<uint64_t>(passing_rows * kEntriesPerPassingRow)});
  const auto ids_for = [](uint64_t entries) { return BlockCount(entries) * kBlockRows; };
  // The first block of ids has no entries.
  uint64_t estimate = kBlockRows;
  for (const size_t list : values->used) estimate += ids_for(values->estimate(list));
  MemoryBudget& budget = *source.options().memory;
  const size_t max_bytes = MaxNumberingBytes(budget);
  if (estimate > max_ids || estimate * kBytesPerEntry > max_bytes) return nullptr;

  std::vector<List> lists(values->count);
  std::atomic<uint64_t> admitted = kBlockRows;
  std::atomic<size_t> bytes = 0;
  const auto admit = [&](size_t entries) { return (admitted += ids_for(entries)) <= max_ids; };
  ParallelFor(values->used.size(), [&](size_t i) {
    if (admitted > max_ids || bytes > max_bytes) return;
    CheckNotCancelled(source.options());
    if (std::optional<Column> entries = values->read(values->used[i], admit)) {
      bytes += Prepare(*std::move(entries), lists[values->used[i]]);
    }
  });
  auto memory = std::make_unique<Reservation>(budget, kKeyValuesPurpose);
  if (admitted > max_ids || bytes > max_bytes || !memory->TryResize(bytes)) return nullptr;
  uint32_t ids = kBlockRows;
  for (List& list : lists) list.first_id = std::exchange(ids, ids + ids_for(list.entries.size()));
  auto field = std::make_shared<InternedField>(key, std::move(lists), ids, std::move(memory));
  if (passing_rows >= kMostlyUsedShare * static_cast<double>(bound.rows)) {
    field->InternAhead(source.options());
  }
  return field;
}

}  // namespace drumlin
