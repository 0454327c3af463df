// The encryption of a file's chunks. Each is bound to its file, column and offset, and its offset
// is its nonce, which never repeats since a key seals one file. Safe from any thread.
#pragma once

#include <span>
#include <vector>

#include "storage/partition/frame.h"

namespace drumlin {

// `chunks` as the file `id` stores them, in this order.
std::vector<StoredChunk> SealChunks(const FileId& id, const SecretKey& key,
                                    std::span<const StoredChunk> chunks);

// In place, for a frame with a key. A kCorruption speaks of the chunk as "it".
void UnsealChunk(const PartitionFrame& frame, const FooterEntry& entry, Buffer& bytes);

}  // namespace drumlin
