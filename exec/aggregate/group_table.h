// A hash table of groups. One thread at a time.
//
// A record is a stored key and then its states. Records lie densely,
// and an open-addressed array of slots points at them, so growing moves no group's offset. A record
// is also the form in which a partial result passes from one table to another.
#pragma once

#include "exec/aggregate/grouping.h"

namespace drumlin {

// Partitions take this many high bits of a key's hash, and tables take low ones.
inline constexpr int kPartitionBits = 8;

// Calls `visit` with a constant: the words of a key that has one or two and no string, else zero.
template <typename Visitor>
void VisitKeyWords(const KeyLayout& keys, Visitor visit) {
  if (keys.words() == 1) return visit(std::integral_constant<size_t, 1>());
  if (keys.words() == 2) return visit(std::integral_constant<size_t, 2>());
  visit(std::integral_constant<size_t, 0>());
}

// KeyLayout::Hash, for a key of that constant.
template <size_t kKeyWords>
uint64_t HashKey(const KeyLayout& keys, const uint64_t* key) {
  uint64_t hash = 0;
  for (size_t word = 0; word < kKeyWords; ++word) hash = HashWord(hash ^ key[word]);
  return kKeyWords == 0 ? keys.Hash(key) : hash;
}

class GroupTable {
 public:
  // Whether a new group gets its own strings, or points at those given, which must then outlive it.
  enum class Strings : uint8_t { kCopy, kBorrow };

  explicit GroupTable(const GroupingSetup& setup);

  size_t size() const { return records_.size() / (record_words_ * sizeof(uint64_t)); }
  size_t used_bytes() const { return records_.size() + slots_.size(); }
  // What its groups and their strings take, whatever room is left from before a Clear.
  size_t GroupBytes() const;

  // Finds or makes the group of each of up to a block of keys: its states are at states() +
  // offsets[i].
  void FindOrAdd(KeyRun keys, uint32_t* offsets, Strings strings = Strings::kCopy);
  uint64_t* states() { return records_.As<uint64_t>() + key_words_; }

  // Streams the table into the cache, if `rows` lookups would touch most of it anyway.
  void PrefetchFor(size_t rows) const;

  // Merges any number of records, which must not be used again.
  void Merge(const uint64_t* records, size_t count, Arena& state_arena,
             Strings strings = Strings::kCopy);

  uint64_t* records() { return records_.As<uint64_t>(); }
  const uint64_t* records() const { return records_.As<uint64_t>(); }
  void Read(const GroupConsumer& consume) const;

  // Drops every group, and keeps the memory but for that of strings.
  void Clear();

 private:
  void MakeRoom(size_t groups);
  void ReserveHeld();
  template <size_t kKeyWords>
  void Probe(KeyRun keys, uint32_t* offsets);

  GroupingSetup setup_;
  size_t key_words_;
  size_t record_words_;
  Buffer slots_;
  Buffer records_;
  Arena texts_;
  Reservation memory_;
};

// The records [first, first + count) of an array of them, as groups.
GroupRows ViewRecords(const GroupingSetup& setup, const uint64_t* records, size_t first,
                      size_t count);

}  // namespace drumlin
