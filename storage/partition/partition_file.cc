#include "storage/partition/partition_file.h"

#include <algorithm>

#include "kernels/chunk_encoder.h"
#include "storage/partition/sealed_chunks.h"

namespace drumlin {

StoredChunk PrepareChunk(uint32_t column_id, const Column& column, Compression compression,
                         std::optional<Encoding> forced) {
  EncodedChunk encoded = EncodeChunk(column, forced);
  StoredChunk chunk{.column_id = column_id,
                    .type = column.type(),
                    .raw_bytes = encoded.bytes.size(),
                    .statistics = std::move(encoded.statistics)};
  chunk.stored = Compress(std::move(encoded.bytes), compression);
  chunk.checksum = Checksum(chunk.stored.bytes.bytes());
  return chunk;
}

PartitionFrame WritePartitionFile(Store& store, const FileId& id, uint64_t rows,
                                  std::span<const StoredChunk> chunks,
                                  const std::optional<KeyRange>& range,
                                  const std::optional<SecretKey>& key) {
  PartitionFrame frame(id, rows, chunks, range, key);
  std::vector<std::span<const uint8_t>> parts = {frame.head()};
  for (const StoredChunk& chunk : chunks) parts.push_back(chunk.stored.bytes.bytes());
  parts.push_back(frame.tail());
  store.Write(id.PartitionName(), parts);
  return frame;
}

void VerifyPartitionFile(const Store& store, const PartitionFrame& frame) {
  const std::string name = frame.id().PartitionName();
  const auto file = [&] { return store.Describe(name); };
  const uint64_t size = store.Size(name);
  Buffer found(frame.bytes().size());
  const std::span<uint8_t> head(found.data(), frame.head().size());
  const std::span<uint8_t> tail(found.data() + head.size(), frame.tail().size());

  // The header comes first, as a newer format explains any other difference.
  if (size >= head.size()) {
    store.Read(name, 0, head);
    Blaming(file, [&] { PartitionFrame::CheckHeader(head); });
  }
  if (size != frame.file_bytes()) {
    Fail(ErrorKind::kCorruption, "{} is damaged: it has {} bytes, and was written with {}", file(),
         size, frame.file_bytes());
  }
  store.Read(name, size - tail.size(), tail);
  if (std::ranges::equal(found.bytes(), frame.bytes())) return;
  Blaming(file, [&] {
    // Parsing throws the more exact reason, if there is one.
    const PartitionFrame parsed(frame.id(), std::move(found), frame.key());
    Fail(ErrorKind::kCorruption, "its footer differs from the catalog's copy");
  });
}

std::shared_ptr<const Chunk> ReadPartitionChunk(const Store& store, const PartitionFrame& frame,
                                                const FooterEntry& entry, std::string_view label) {
  Buffer bytes(entry.stored_bytes);
  store.Read(frame.id().PartitionName(), entry.offset, {bytes.data(), bytes.size()});
  return OpenPartitionChunk(store, frame, entry, label, std::move(bytes));
}

std::shared_ptr<const Chunk> OpenPartitionChunk(const Store& store, const PartitionFrame& frame,
                                                const FooterEntry& entry, std::string_view label,
                                                Buffer bytes) {
  const auto column = [&] { return DescribeChunk(store, frame, label); };
  return Blaming(column, [&] {
    // The tag vouches for the bytes, so a sealed chunk is spared the second pass.
    if (frame.key()) {
      UnsealChunk(frame, entry, bytes);
    } else if (Checksum(bytes.bytes()) != entry.checksum) {
      Fail(ErrorKind::kCorruption, "it fails its checksum");
    }
    auto chunk = std::make_shared<const Chunk>(
        entry.type, Decompress({entry.codec, std::move(bytes)}, entry.raw_bytes));
    if (chunk->rows() != frame.rows()) {
      Fail(ErrorKind::kCorruption, "it has {} rows, not {}", chunk->rows(), frame.rows());
    }
    return chunk;
  });
}

std::string DescribeChunk(const Store& store, const PartitionFrame& frame, std::string_view label) {
  return "column \"" + std::string(label) + "\" in " + store.Describe(frame.id().PartitionName());
}

}  // namespace drumlin
