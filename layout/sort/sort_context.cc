#include "layout/sort/sort_context.h"

#include <algorithm>

#include "exec/workers.h"
#include "kernels/row_order.h"
#include "layout/sort/page.h"
#include "storage/write/partition_encoder.h"
#include "storage/write/piece_reader.h"

namespace drumlin {
namespace {

// More threads in less memory than this would make runs so short that they need another pass.
constexpr size_t kLeastBytesPerLane = size_t{48} << 20;
constexpr size_t kLeastLanes = 2;
// The work spaces of all tasks together, and the shared strings, get these fractions of the room.
constexpr size_t kRoomPerTaskByte = 8;
constexpr size_t kRoomPerSharedByte = 64;

// Pages of this fraction of the room let some 300 runs merge at once. Smaller ones than the least
// would be read slowly, and larger ones than the most no faster.
constexpr size_t kRoomPerPageByte = 4096;
constexpr size_t kLeastPageBytes = size_t{8} << 10;
constexpr size_t kMostPageBytes = size_t{256} << 10;
// A page of many columns is at least this many times its head.
constexpr size_t kLeastPagePerHead = 4;

}  // namespace

SortContext::SortContext(TableDefinition definition, const SortedWriteOptions& options)
    : spill_(options.spill),
      definition_(std::move(definition)),
      options_(options.write),
      threads_(std::max<size_t>(options.threads, 1)) {
  Invariant(options_.memory != nullptr, "a sort has a memory budget");
  Invariant(spill_ != nullptr, "a sort has a place to spill");
  options_.cut_after_each_batch = false;
  room_ = FreeBytes();
  lanes_ = std::min(threads_, std::max(kLeastLanes, room_ / kLeastBytesPerLane));
  page_weight_ = std::max(std::clamp(room_ / kRoomPerPageByte, kLeastPageBytes, kMostPageBytes),
                          kLeastPagePerHead * Page::HeadBytes(definition_.columns.size()));
  for (const TableColumn& column : definition_.columns) {
    if (column.id < kFirstReservedColumnId) natural_row_bytes_ += NaturalBytes(column.type);
  }
}

size_t SortContext::FreeBytes() const { return drumlin::FreeBytes(options_.memory); }

size_t SortContext::task_bytes() const { return room_ / kRoomPerTaskByte / lanes_; }

PageFormat SortContext::NewFormat(const ClusteringKey* key) const {
  return {definition_.columns, key, room_ / kRoomPerSharedByte, budget()};
}

void SortContext::ForEach(size_t count, size_t lanes,
                          const std::function<void(size_t)>& work) const {
  std::atomic<size_t> next = 0;
  ParallelFor(std::min(count, lanes), [&](size_t) {
    try {
      for (size_t i = next++; i < count; i = next++) {
        ThrowIfCancelled();
        work(i);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void SortContext::ThrowIfCancelled() const { drumlin::ThrowIfCancelled(options_); }

std::vector<uint64_t> OrderTuples(std::span<const Column* const> tuples) {
  std::vector<OrderKey> keys;
  keys.reserve(tuples.size());
  for (const Column* part : tuples) keys.push_back({part, false, false});
  return OrderRows(keys, tuples[0]->size());
}

std::vector<uint64_t> OrderTuples(const std::vector<Column>& tuples) {
  std::vector<const Column*> parts;
  parts.reserve(tuples.size());
  for (const Column& part : tuples) parts.push_back(&part);
  return OrderTuples(parts);
}

size_t OrderingBytesPerRow(const PageFormat& format) {
  size_t bytes = kOrderBytesPerRow;
  for (const size_t part : format.parts()) bytes += BytesPerValue(format.types()[part].lane());
  return bytes;
}

}  // namespace drumlin
