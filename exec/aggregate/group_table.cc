#include "exec/aggregate/group_table.h"

#include <algorithm>

#include "core/error.h"

namespace drumlin {
namespace {

// A slot holds its record's offset in words, or this.
constexpr uint32_t kEmpty = UINT32_MAX;
// Sparse, because a further probe costs as much as the first.
constexpr size_t kSlotsPerGroup = 3;
constexpr size_t kCacheLineBytes = 64;

}  // namespace

GroupRows ViewRecords(const GroupingSetup& setup, const uint64_t* records, size_t first,
                      size_t count) {
  const size_t stride = setup.keys.words() + setup.states.words;
  const uint64_t* start = records + first * stride;
  return {
      {start, stride, count}, {start + setup.keys.words(), stride, count}, Mask::FirstRows(count)};
}

GroupTable::GroupTable(const GroupingSetup& setup)
    : setup_(setup),
      key_words_(setup.keys.words()),
      record_words_(key_words_ + setup.states.words),
      memory_(*setup.options.memory, kGroupingPurpose) {}

size_t GroupTable::GroupBytes() const {
  return records_.size() + size() * kSlotsPerGroup * sizeof(uint32_t) + texts_.allocated_bytes();
}

void GroupTable::MakeRoom(size_t groups) {
  if (groups * std::max(record_words_, kSlotsPerGroup) >= kEmpty) {
    Fail(ErrorKind::kOutOfMemory, "{} has more groups than one process can hold", kGroupingPurpose);
  }
  const size_t used = records_.size();
  records_.Resize(groups * record_words_ * sizeof(uint64_t));
  records_.Resize(used);
  const size_t slot_count = std::bit_ceil(groups * kSlotsPerGroup);
  if (slot_count * sizeof(uint32_t) > slots_.size()) {
    slots_ = Buffer(slot_count * sizeof(uint32_t));
    auto* slots = slots_.As<uint32_t>();
    std::fill_n(slots, slot_count, kEmpty);
    for (size_t at = 0; at < used / sizeof(uint64_t); at += record_words_) {
      uint64_t place = setup_.keys.Hash(records() + at);
      while (slots[place & (slot_count - 1)] != kEmpty) ++place;
      slots[place & (slot_count - 1)] = at;
    }
  }
  ReserveHeld();
}

void GroupTable::ReserveHeld() {
  memory_.Resize(records_.capacity() + slots_.capacity() + texts_.allocated_bytes());
}

// Most keys are in their first slots, or find them empty. Which of the two cannot be predicted, so
// the loops that try those slots have no branch on it, and their cache misses overlap.
// kKeyWords is the size of a key without strings, or zero for any key.
template <size_t kKeyWords>
void GroupTable::Probe(KeyRun keys, uint32_t* __restrict offsets) {
  const KeyLayout& layout = setup_.keys;
  const size_t key_words = kKeyWords == 0 ? key_words_ : kKeyWords;
  const auto record_words = static_cast<uint32_t>(record_words_);
  const size_t last_slot = slots_.size() / sizeof(uint32_t) - 1;
  auto* slots = slots_.As<uint32_t>();
  auto* records = records_.As<uint64_t>();
  auto end = static_cast<uint32_t>(records_.size() / sizeof(uint64_t));
  const auto key_of = [keys](size_t row) { return keys.first + row * keys.stride; };
  const auto differ = [&](const uint64_t* record, const uint64_t* key) {
    uint64_t difference = 0;
    for (size_t word = 0; word < kKeyWords; ++word) difference |= record[word] ^ key[word];
    return kKeyWords == 0 ? !layout.Equal(record, key) : difference != 0;
  };
  // Takes the slot, with the next record, if it is empty. Else the key's copy is overwritten later.
  const auto claim = [&](uint32_t& slot, const uint64_t* key) {
    const uint32_t found = slot;
    const uint32_t at = slot = std::min(found, end);
    for (size_t word = 0; word < key_words; ++word) records[end + word] = key[word];
    end += record_words & -static_cast<uint32_t>(found == kEmpty);
    return at;
  };

  uint32_t places[kBlockRows];
#pragma GCC unroll 4
  for (size_t row = 0; row < keys.rows; ++row) {
    places[row] = HashKey<kKeyWords>(layout, key_of(row)) & last_slot;
    __builtin_prefetch(slots + places[row], 1, 2);
  }
#pragma GCC unroll 4
  for (size_t row = 0; row < keys.rows; ++row) {
    offsets[row] = claim(slots[places[row]], key_of(row));
    if (kKeyWords == 0) __builtin_prefetch(records + offsets[row]);
  }
  for (size_t row = 0; kKeyWords == 0 && layout.text_count() > 0 && row < keys.rows; ++row) {
    __builtin_prefetch(LoadText(records + offsets[row] + layout.digit_words()).data());
  }
  uint16_t misses[kBlockRows];
  size_t count = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < keys.rows; ++row) {
    misses[count] = row;
    count += static_cast<size_t>(differ(records + offsets[row], key_of(row)));
  }
  // Each round takes the keys that are left one slot further.
  for (size_t round = 1; count > 0; ++round) {
    for (const size_t row : std::span(misses, count)) {
      offsets[row] = claim(slots[(places[row] + round) & last_slot], key_of(row));
    }
    for (const size_t row : std::span(misses, std::exchange(count, 0))) {
      misses[count] = row;
      count += static_cast<size_t>(differ(records + offsets[row], key_of(row)));
    }
  }
  records_.Resize(end * sizeof(uint64_t));
}

void GroupTable::FindOrAdd(KeyRun keys, uint32_t* offsets, Strings strings) {
  MakeRoom(size() + keys.rows);
  const size_t first = records_.size() / sizeof(uint64_t);
  VisitKeyWords(setup_.keys, [&](auto words) { Probe<words>(keys, offsets); });
  const size_t end = records_.size() / sizeof(uint64_t);
  uint64_t* const all = records();
  const size_t record_words = record_words_;
  for (size_t word = key_words_; word < record_words; ++word) {
    for (size_t at = first; at < end; at += record_words) all[at + word] = 0;
  }
  if (setup_.keys.text_count() == 0 || strings == Strings::kBorrow) return;
  for (size_t at = first; at < end; at += record_words) setup_.keys.CopyTexts(all + at, texts_);
  ReserveHeld();
}

void GroupTable::PrefetchFor(size_t rows) const {
  for (const Buffer* part : {&slots_, &records_}) {
    if (rows * kCacheLineBytes < part->size()) continue;
    for (size_t at = 0; at < part->size(); at += kCacheLineBytes)
      __builtin_prefetch(part->data() + at, 1, 2);
  }
}

void GroupTable::Merge(const uint64_t* records, size_t count, Arena& state_arena, Strings strings) {
  uint32_t offsets[kBlockRows];
  for (size_t first = 0; first < count; first += kBlockRows) {
    const GroupRows from = ViewRecords(setup_, records, first, std::min(kBlockRows, count - first));
    FindOrAdd(from.keys, offsets, strings);
    setup_.states.Merge(from.states, offsets, states(), state_arena);
  }
}

void GroupTable::Read(const GroupConsumer& consume) const {
  for (size_t first = 0; first < size(); first += kBlockRows) {
    consume(ViewRecords(setup_, records(), first, std::min(kBlockRows, size() - first)));
  }
}

void GroupTable::Clear() {
  std::fill_n(slots_.As<uint32_t>(), slots_.size() / sizeof(uint32_t), kEmpty);
  records_.Resize(0);
  texts_ = Arena();
}

}  // namespace drumlin
