#include "exec/aggregate/group_table.h"

#include <algorithm>

#include "core/error.h"

namespace drumlin {
namespace {

// A slot holds its record's offset in words, or this.
constexpr uint32_t kEmpty = UINT32_MAX;
// Sparse, because each further probe is a mispredicted branch.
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
  if (groups * record_words_ >= kEmpty) {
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

// Most keys are in the first slot that they try. These loops have no branch on the data, so their
// cache misses overlap. Gives the number of keys that were not found.
template <bool kOneWord>
size_t GroupTable::FindInFirstSlots(KeyRun keys, uint32_t* offsets, Miss* misses) {
  const auto* slots = slots_.As<uint32_t>();
  const auto* records = records_.As<uint64_t>();
  const size_t last_slot = slots_.size() / sizeof(uint32_t) - 1;
  // An empty slot reads the unused record after the last, and misses whatever that holds.
  const auto end = static_cast<uint32_t>(records_.size() / sizeof(uint64_t));
  for (uint32_t i = 0; i < keys.rows; ++i) {
    const uint64_t* key = keys.first + i * keys.stride;
    const auto slot =
        static_cast<uint32_t>((kOneWord ? HashWord(*key) : setup_.keys.Hash(key)) & last_slot);
    misses[i] = {i, slot};
    offsets[i] = std::min(slots[slot], end);
  }
  if constexpr (!kOneWord) {
    for (size_t i = 0; i < keys.rows; ++i) __builtin_prefetch(records + offsets[i]);
    return keys.rows;
  }
  size_t count = 0;
  for (size_t i = 0; i < keys.rows; ++i) {
    misses[count] = misses[i];
    count += static_cast<size_t>(records[offsets[i]] != keys.first[i * keys.stride]) |
             static_cast<size_t>(offsets[i] == end);
  }
  return count;
}

template <bool kOneWord>
void GroupTable::Probe(KeyRun keys, uint32_t* offsets) {
  Miss misses[kBlockRows];
  const size_t miss_count = FindInFirstSlots<kOneWord>(keys, offsets, misses);
  auto* slots = slots_.As<uint32_t>();
  auto* records = records_.As<uint64_t>();
  const size_t last_slot = slots_.size() / sizeof(uint32_t) - 1;
  const size_t record_words = record_words_;
  size_t end = records_.size() / sizeof(uint64_t);
  for (const Miss miss : std::span(misses, miss_count)) {
    const uint64_t* key = keys.first + miss.row * keys.stride;
    for (size_t place = miss.slot;; ++place) {
      uint32_t& slot = slots[place & last_slot];
      if (slot == kEmpty) {
        slot = end;
        uint64_t* record = records + end;
        end += record_words;
        for (size_t word = 0; word < (kOneWord ? 1 : key_words_); ++word) record[word] = key[word];
        if constexpr (!kOneWord) setup_.keys.CopyTexts(record, texts_);
      } else if (kOneWord ? records[slot] != *key : !setup_.keys.Equal(records + slot, key)) {
        continue;
      }
      offsets[miss.row] = slot;
      break;
    }
  }
  for (size_t word = key_words_; word < record_words; ++word) {
    for (size_t at = records_.size() / sizeof(uint64_t); at < end; at += record_words) {
      records[at + word] = 0;
    }
  }
  records_.Resize(end * sizeof(uint64_t));
}

void GroupTable::FindOrAdd(KeyRun keys, uint32_t* offsets) {
  MakeRoom(size() + keys.rows);
  if (key_words_ == 1) {
    Probe<true>(keys, offsets);
  } else {
    Probe<false>(keys, offsets);
    ReserveHeld();
  }
}

void GroupTable::PrefetchFor(size_t rows) const {
  for (const Buffer* part : {&slots_, &records_}) {
    if (rows * kCacheLineBytes < part->size()) continue;
    for (size_t at = 0; at < part->size(); at += kCacheLineBytes)
      __builtin_prefetch(part->data() + at, 1, 2);
  }
}

void GroupTable::Merge(const uint64_t* records, size_t count, Arena& state_arena) {
  uint32_t offsets[kBlockRows];
  for (size_t first = 0; first < count; first += kBlockRows) {
    const GroupRows from = ViewRecords(setup_, records, first, std::min(kBlockRows, count - first));
    FindOrAdd(from.keys, offsets);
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
