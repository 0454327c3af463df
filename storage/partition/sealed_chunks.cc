#include "storage/partition/sealed_chunks.h"

#include <array>
#include <cstring>

#include "core/error.h"
#include "storage/encryption/cipher.h"

namespace drumlin {
namespace {

using Place = std::array<uint8_t, sizeof(FileId) + sizeof(uint32_t) + sizeof(uint64_t)>;

Place PlaceOf(const FileId& id, uint32_t column_id, uint64_t offset) {
  Place place{};
  std::memcpy(place.data(), id.bytes.data(), sizeof id);
  std::memcpy(place.data() + sizeof id, &column_id, sizeof column_id);
  std::memcpy(place.data() + sizeof id + sizeof column_id, &offset, sizeof offset);
  return place;
}

}  // namespace

std::vector<StoredChunk> SealChunks(const FileId& id, const SecretKey& key,
                                    std::span<const StoredChunk> chunks) {
  std::vector<StoredChunk> sealed;
  sealed.reserve(chunks.size());
  uint64_t offset = kPartitionHeaderBytes;
  for (const StoredChunk& chunk : chunks) {
    const Place place = PlaceOf(id, chunk.column_id, offset);
    Buffer bytes(chunk.stored.bytes.size() + kTagBytes);
    Numbered{key, offset, place}.Seal(chunk.stored.bytes.bytes(), bytes.data());
    offset += bytes.size();
    const uint64_t checksum = Checksum(bytes.bytes());
    sealed.push_back({.column_id = chunk.column_id,
                      .type = chunk.type,
                      .stored = {chunk.stored.codec, std::move(bytes)},
                      .checksum = checksum,
                      .raw_bytes = chunk.raw_bytes,
                      .statistics = chunk.statistics});
  }
  return sealed;
}

void UnsealChunk(const PartitionFrame& frame, const FooterEntry& entry, Buffer& bytes) {
  const std::optional<SecretKey>& key = frame.key();
  const Place place = PlaceOf(frame.id(), entry.column_id, entry.offset);
  if (!key || !Numbered{*key, entry.offset, place}.Open(bytes.bytes(), bytes.data())) {
    Fail(ErrorKind::kCorruption, "it has been changed or moved since it was encrypted");
  }
  bytes.Resize(bytes.size() - kTagBytes);
}

}  // namespace drumlin
