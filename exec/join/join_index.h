// Finds the rows of a join's build side that have a given key.
// Immutable once built: safe to share between threads.
//
// Rows with equal keys form a chain, in row order. A lookup gives the first, and following the
// chain needs no comparison. One integer key of a small range indexes an array; other keys are
// hashed.
#pragma once

#include <vector>

#include "core/column.h"
#include "kernels/selection.h"

namespace drumlin {

// Those of `rows` that have no NULL key, but for keys with `nulls_match`.
Mask RowsThatCanMatch(std::span<const Vector> keys, const std::vector<bool>& nulls_match,
                      const Mask& rows);

// Sets hashes[i] for each of `rows`. There is room for a block of them.
void HashKeys(std::span<const Vector> keys, const Mask& rows, uint64_t* hashes);

class JoinIndex {
 public:
  // A row with a NULL key is left out, unless `nulls_match` is set for that key. An array may
  // have `free_entries` however few the rows are.
  JoinIndex(std::vector<Column> keys, std::vector<bool> nulls_match, size_t rows,
            size_t free_entries);

  // Stands for no row: it is the number of rows.
  uint32_t none() const { return rows_; }
  uint32_t Next(uint32_t row) const { return next_[row]; }

  // Sets firsts[i] for each of `rows`, and gives those of `active` that have a match.
  Mask Find(std::span<const Vector> keys, size_t rows, const Mask& active, uint32_t* firsts) const;

  const std::vector<Column>& keys() const { return keys_; }
  bool is_unique() const { return is_unique_; }
  bool is_array() const { return !array_.empty(); }

  // The most that it needs for each row, besides the keys.
  static constexpr size_t kBytesPerRow = 40;
  // Rows that need no more than this can be numbered.
  static constexpr size_t kMaxBytes = kBytesPerRow * (INT32_MAX - 1);

 private:
  struct Slot {
    uint32_t tag;  // High bits of the key's hash.
    uint32_t first;
  };

  bool TryArray(size_t free_entries);
  void BuildHashed();
  void Link(uint32_t row, uint32_t& first);
  void Hash(std::span<const Vector> keys, const Mask& rows, uint64_t* hashes) const;
  size_t FindSlot(std::span<const Vector> keys, size_t row, uint64_t hash) const;
  void FindInArray(const Vector& key, size_t rows, Mask& wanted, uint32_t* firsts) const;

  std::vector<Column> keys_;
  std::vector<bool> nulls_match_;
  uint32_t rows_;
  std::vector<uint32_t> next_;
  bool is_unique_ = true;
  int64_t least_key_ = 0;
  std::span<uint32_t> array_;  // Its last entry is none().
  std::span<Slot> slots_;
  Buffer memory_;
};

}  // namespace drumlin
