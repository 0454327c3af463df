// One version of one table: its columns, partitions and statistics.
// Immutable: safe to share between threads.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/zone_map.h"
#include "kernels/chunk.h"
#include "kernels/column_statistics.h"

namespace drumlin {

struct ChunkRead {
  std::shared_ptr<const Chunk> chunk;
  uint64_t stored_bytes = 0;  // Its size in the file, wherever it came from.
  bool from_cache = false;
};

// Chunks with equal ones have equal bytes, in any table and at any time.
using ChunkIdentity = std::array<uint64_t, 3>;

// Keeps chunks that were fetched ahead until they are read. Dropping it calls off the requests that
// have not begun, and waits for those that have.
using Prefetched = std::shared_ptr<const void>;

enum class Need : uint8_t { kNow, kSoon };

// Partitions are numbered from 0 in row order, and columns by position in the schema.
class TableSnapshot {
 public:
  virtual ~TableSnapshot() = default;

  // As it was spelt at creation, without database and schema.
  virtual const std::string& name() const = 0;
  virtual const Schema& schema() const = 0;

  // One zone for each partition. No partition is empty.
  virtual const ZoneMap& zones() const = 0;
  virtual ColumnStatistics Statistics(size_t partition, size_t column) const = 0;

  // Through the cache. Throws kIo or kCorruption, naming the file.
  virtual ChunkRead ReadChunk(size_t partition, size_t column) const = 0;

  // Every row of a chunk, for work that reads it once. It adds nothing to the cache.
  virtual Column ReadColumn(size_t partition, size_t column) const {
    return ReadChunk(partition, column).chunk->DecodeAll();
  }
  // What ReadChunk gives as `stored_bytes`. A stored table knows it without reading.
  virtual uint64_t ChunkBytes(size_t partition, size_t column) const {
    return ReadChunk(partition, column).stored_bytes;
  }

  // Empty unless the chunk lies in a file that never changes.
  virtual std::optional<ChunkIdentity> IdentityOf(size_t /*partition*/, size_t /*column*/) const {
    return std::nullopt;
  }

  // Whether a chunk that no cache has costs a round trip.
  virtual bool IsRemote() const { return false; }
  // Starts to fetch those of the chunks that no cache has, in few requests, and returns at once.
  // Errors are left to the reads. Null if the table is not remote, or if they are needed only soon
  // and the memory for fetching ahead is taken.
  virtual Prefetched Prefetch(size_t /*partition*/, std::span<const size_t> /*columns*/,
                              Need /*need*/) const {
    return nullptr;
  }
};

}  // namespace drumlin
