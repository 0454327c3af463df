#include "exec/join/join_index.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/hash.h"
#include "kernels/lookup_table.h"

namespace drumlin {
namespace {

// An array may have this many entries for each row.
constexpr size_t kEntriesPerRow = 8;
constexpr uint64_t kNullHash = 0x6E756C6C;

bool SameKey(const Vector& probe, size_t row, const Column& built, size_t built_row) {
  if (probe.IsNull(row) || built.IsNull(built_row))
    return probe.IsNull(row) && built.IsNull(built_row);
  return VisitLane(probe.lane, [&]<typename T>(T) {
    const T value = probe.As<T>()[row];
    if constexpr (std::is_same_v<T, std::string_view>) {
      return value == built.values<T>()[built_row];
    } else if constexpr (std::is_same_v<T, double>) {
      return Compare(value, built.values<T>()[built_row]) == 0;
    } else if (built.type().lane() == Lane::kInt128) {
      return value == built.values<Int128>()[built_row];
    } else {
      return value == built.values<int64_t>()[built_row];
    }
  });
}

}  // namespace

Mask RowsThatCanMatch(std::span<const Vector> keys, const std::vector<bool>& nulls_match,
                      const Mask& rows) {
  Mask kept = rows;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].validity != nullptr && !nulls_match[i]) kept &= *keys[i].validity;
  }
  return kept;
}

void HashKeys(std::span<const Vector> keys, const Mask& rows, uint64_t* hashes) {
  std::fill_n(hashes, kBlockRows, 0);
  for (const Vector& key : keys) {
    VisitLane(key.lane, [&]<typename T>(T) {
      rows.ForEach([&](size_t row) {
        // Odd, so that the order of the keys matters and no bit is lost.
        constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
        hashes[row] =
            hashes[row] * kSpread + (key.IsNull(row) ? kNullHash : HashValue(key.As<T>()[row]));
      });
    });
  }
}

JoinIndex::JoinIndex(std::vector<Column> keys, std::vector<bool> nulls_match, size_t rows,
                     size_t free_entries)
    : keys_(std::move(keys)), nulls_match_(std::move(nulls_match)), rows_(rows) {
  if (rows >= INT32_MAX) Fail(ErrorKind::kOutOfMemory, "a join's smaller side has too many rows");
  next_.resize(rows);
  if (!TryArray(free_entries)) BuildHashed();
}

// Rows are linked from the last to the first, so that chains ascend.
void JoinIndex::Link(uint32_t row, uint32_t& first) {
  is_unique_ &= first == none();
  next_[row] = std::exchange(first, row);
}

bool JoinIndex::TryArray(size_t free_entries) {
  if (keys_.size() != 1 || keys_[0].type().lane() != Lane::kInt64 || nulls_match_[0]) return false;
  const Column& key = keys_[0];
  const int64_t* values = key.values<int64_t>();
  int64_t greatest = INT64_MIN;
  least_key_ = INT64_MAX;
  for (size_t row = 0; row < rows_; ++row) {
    if (key.IsNull(row)) continue;
    least_key_ = std::min(least_key_, values[row]);
    greatest = std::max(greatest, values[row]);
  }
  const Int128 entries = Int128{greatest} - least_key_ + 2;
  if (entries < 2 || entries > std::clamp<size_t>(kEntriesPerRow * rows_, free_entries, INT32_MAX))
    return false;
  memory_.Resize(static_cast<size_t>(entries) * sizeof(uint32_t));
  array_ = {memory_.As<uint32_t>(), static_cast<size_t>(entries)};
  std::ranges::fill(array_, none());
  for (uint32_t row = rows_; row-- > 0;) {
    if (!key.IsNull(row)) Link(row, array_[values[row] - least_key_]);
  }
  return true;
}

void JoinIndex::BuildHashed() {
  const size_t count = std::bit_ceil(2 * size_t{rows_} + 1);
  memory_.Resize(count * sizeof(Slot));
  slots_ = {memory_.As<Slot>(), count};
  std::ranges::fill(slots_, Slot{0, none()});
  std::vector<Vector> keys(keys_.size());
  uint64_t hashes[kBlockRows];
  for (size_t block = BlockCount(rows_); block-- > 0;) {
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = keys_[i].View(block);
    const size_t rows = std::min<size_t>(kBlockRows, rows_ - block * kBlockRows);
    const Mask taken = RowsThatCanMatch(keys, nulls_match_, Mask::FirstRows(rows));
    Hash(keys, taken, hashes);
    for (size_t row = rows; row-- > 0;) {
      if (!taken.Test(row)) continue;
      Slot& slot = slots_[FindSlot(keys, row, hashes[row])];
      slot.tag = hashes[row] >> 32;
      Link(block * kBlockRows + row, slot.first);
    }
  }
}

void JoinIndex::Hash(std::span<const Vector> keys, const Mask& rows, uint64_t* hashes) const {
  HashKeys(keys, rows, hashes);
  rows.ForEach([&](size_t row) { __builtin_prefetch(&slots_[hashes[row] & (slots_.size() - 1)]); });
}

// The slot with this key, or else the empty one where it belongs.
size_t JoinIndex::FindSlot(std::span<const Vector> keys, size_t row, uint64_t hash) const {
  for (size_t place = hash;; ++place) {
    place &= slots_.size() - 1;
    const Slot slot = slots_[place];
    if (slot.first == none()) return place;
    bool same = slot.tag == hash >> 32;
    for (size_t i = 0; same && i < keys.size(); ++i)
      same = SameKey(keys[i], row, keys_[i], slot.first);
    if (same) return place;
  }
}

void JoinIndex::FindInArray(const Vector& key, size_t rows, Mask& wanted, uint32_t* firsts) const {
  const auto last = static_cast<uint32_t>(array_.size() - 1);
  MeasureFrom(least_key_, last, key, rows, firsts, wanted);
  LookUp(firsts, array_.data(), sizeof(uint32_t), last, rows, firsts);
}

Mask JoinIndex::Find(std::span<const Vector> keys, size_t rows, const Mask& active,
                     uint32_t* firsts) const {
  Mask found = RowsThatCanMatch(keys, nulls_match_, active);
  if (rows_ == 0) {
    found = Mask{};
  } else if (is_array()) {
    FindInArray(keys[0], rows, found, firsts);
  } else {
    uint64_t hashes[kBlockRows];
    Hash(keys, found, hashes);
    found.ForEach(
        [&](size_t row) { firsts[row] = slots_[FindSlot(keys, row, hashes[row])].first; });
  }
  (active - found).ForEach([&](size_t row) { firsts[row] = none(); });
  if (rows_ > 0) KeepInRange(firsts, 0, rows_ - 1, rows, found);
  return found;
}

}  // namespace drumlin
