// Writes and reads partition files in a store. Errors name the file. Safe from any thread.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/column.h"
#include "core/error.h"
#include "kernels/chunk.h"
#include "storage/partition/frame.h"
#include "storage/store.h"

namespace drumlin {

// Encodes, compresses and checksums one column of a partition.
StoredChunk PrepareChunk(uint32_t column_id, const Column& column, Compression compression,
                         std::optional<Encoding> forced);

// The file is not durable until the store syncs it. With a key, `chunks` are from SealChunks.
PartitionFrame WritePartitionFile(Store& store, const FileId& id, uint64_t rows,
                                  std::span<const StoredChunk> chunks,
                                  const std::optional<KeyRange>& range = {},
                                  const std::optional<SecretKey>& key = {});

// Throws unless the file has the size, header and footer of `frame`, the catalog's copy.
void VerifyPartitionFile(const Store& store, const PartitionFrame& frame);

// One ranged read, then the checksum or decryption, and decompression. `label` names the column in
// errors.
std::shared_ptr<const Chunk> ReadPartitionChunk(const Store& store, const PartitionFrame& frame,
                                                const FooterEntry& entry, std::string_view label);

// The same, of bytes that have been read.
std::shared_ptr<const Chunk> OpenPartitionChunk(const Store& store, const PartitionFrame& frame,
                                                const FooterEntry& entry, std::string_view label,
                                                Buffer bytes);

// The subject of those errors.
std::string DescribeChunk(const Store& store, const PartitionFrame& frame, std::string_view label);

// Runs `work`, whose errors about stored bytes speak of "it", and puts `subject()` before them.
template <typename Subject, typename Work>
auto Blaming(Subject subject, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCorruption) {
      Fail(error.kind(), "{} is damaged: {}", subject(), error.what());
    }
    if (error.kind() == ErrorKind::kUnsupported) {
      Fail(error.kind(), "{} is from a newer Drumlin, or damaged: {}", subject(), error.what());
    }
    throw;
  }
}

}  // namespace drumlin
