#include "engine/results/table_digests.h"

#include <xxhash.h>

#include "storage/batch_codec.h"

namespace drumlin {
namespace {

// Dropped tables are never struck out, so all are forgotten at this many.
constexpr size_t kMaxKnownTables = 4096;

// All that can be had without a visit to each partition.
Buffer OutlineOf(const StoredTable& table) {
  const TableSummary& summary = table.summary();
  Buffer out;
  PutFixed(std::array{summary.id, summary.version, summary.created_micros, summary.changed_micros},
           out);
  PutSchema(table.schema(), out);
  for (const TableColumn& column : table.definition().columns) PutFixed(column.id, out);
  const size_t partitions = table.zones().row_counts.size();
  PutVarint(partitions, out);
  if (partitions > 0) PutFixed(table.Partition(partitions - 1).file, out);
  return out;
}

}  // namespace

Digest DigestOf(std::span<const uint8_t> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest DigestOf(const StoredTable& table) {
  Buffer out = OutlineOf(table);
  const size_t partitions = table.zones().row_counts.size();
  for (size_t i = 0; i < partitions; ++i) PutFixed(table.Partition(i).file, out);
  return DigestOf(out.bytes());
}

Digest TableDigests::OfCurrent(const StoredTable& table) {
  const Digest outline = DigestOf(OutlineOf(table).bytes());
  std::unique_lock lock(mutex_);
  const auto known = by_table_id_.find(table.summary().id);
  if (known != by_table_id_.end() && known->second.outline == outline) return known->second.whole;
  lock.unlock();
  const Digest whole = DigestOf(table);
  lock.lock();
  if (by_table_id_.size() >= kMaxKnownTables) by_table_id_.clear();
  by_table_id_[table.summary().id] = {outline, whole};
  return whole;
}

}  // namespace drumlin
