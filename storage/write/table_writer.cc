#include "storage/write/table_writer.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "storage/write/background_uploads.h"
#include "storage/write/partition_encoder.h"
#include "storage/write/piece_reader.h"

namespace drumlin {
namespace {

// Decoded, and with a column copied for encoding, a partition takes up to this many times its
// natural size. A memory limit that could not hold that makes partitions smaller, down to a floor.
constexpr size_t kPartitionExpansion = 8;
constexpr size_t kLeastPartitionBytes = size_t{256} << 10;
// A rewritten partition may grow this much before it splits, or one longer string in a full
// partition would leave a sliver beside it.
constexpr size_t kRewriteGrowth = 2;

// Encoders and the source need up to twice as much beside the rows in flight, so those get at most
// a third of a memory limit.
constexpr size_t kLimitPerByteInFlight = 3;
// Partitions on their way to a remote store get a small share of what those leave.
constexpr size_t kLimitPerUploadByte = 16;
constexpr size_t kMaxUploadBytes = size_t{512} << 20;

// The chunks, and the client's copy of them.
size_t UploadBytes(const EncodedPartition& partition) {
  size_t bytes = 0;
  for (const StoredChunk& chunk : partition.chunks) bytes += chunk.stored.bytes.size();
  return 2 * bytes;
}

}  // namespace

WriteProgress WriteTable(const TableDefinition& definition, TableSource& source,
                         const WriteOptions& options, StagedFiles& files) {
  std::mutex mutex;
  WriteProgress progress;
  const auto store = [&](size_t index, size_t rows, const EncodedPartition& encoded) {
    const uint64_t stored_bytes = files.Add(index, rows, encoded.chunks, encoded.range);
    const std::lock_guard lock(mutex);
    progress.rows += rows;
    progress.stored_bytes += stored_bytes;
    ++progress.partitions;
    if (options.on_progress) options.on_progress(progress);
  };
  const size_t free_bytes = FreeBytes(options.memory);
  BackgroundUploads uploads(std::min(kMaxUploadBytes, free_bytes / kLimitPerUploadByte),
                            options.memory);
  const auto write = [&](size_t index, uint64_t /*first_row*/, PartitionSlices partition) {
    const size_t rows = partition.rows;
    const auto encoded = std::make_shared<const EncodedPartition>(
        EncodePartition(std::move(partition), definition, options));
    if (files.store().IsRemote()) {
      uploads.Run(UploadBytes(*encoded),
                  [&store, index, rows, encoded] { store(index, rows, *encoded); });
    } else {
      store(index, rows, *encoded);
    }
  };
  const size_t partition_bytes =
      std::clamp(free_bytes / kPartitionExpansion, kLeastPartitionBytes, kPartitionBytes) *
      (options.cut_after_each_batch ? kRewriteGrowth : 1);
  ReadInPieces(
      definition, source, options,
      {.cutter = PartitionCutter(definition.options.partition_rows, partition_bytes),
       .max_bytes_in_flight = std::min(kMaxBytesInFlight, free_bytes / kLimitPerByteInFlight),
       .max_jobs = static_cast<size_t>(tbb::this_task_arena::max_concurrency()),
       .take = write});
  uploads.Finish();
  return progress;
}

}  // namespace drumlin
