// A partition file without its chunks: the header, footer and trailer, end to end, under one
// checksum. The catalog keeps a copy, so that pruning opens no file. docs/format.md gives the
// bytes. Immutable: safe to share between threads.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "kernels/column_statistics.h"
#include "storage/encryption/secret_key.h"
#include "storage/file_id.h"
#include "storage/partition/codec.h"

namespace drumlin {

inline constexpr uint32_t kPartitionFormatVersion = 1;
inline constexpr size_t kPartitionHeaderBytes = 16;
// The footer's size and the checksum.
inline constexpr size_t kPartitionTrailerBytes = sizeof(uint32_t) + sizeof(uint64_t);

// Ids from here on are for columns that no table lists, such as stored lineage.
inline constexpr uint32_t kFirstReservedColumnId = uint32_t{1} << 31;

// Whether a stored column can have this type, whose numbers may have come from a file.
bool IsStorable(Type type);

uint64_t Checksum(std::span<const uint8_t> bytes);

// One column of a partition, ready to be written.
struct StoredChunk {
  uint32_t column_id = 0;
  Type type;
  Compressed stored;
  uint64_t checksum = 0;  // Of the stored bytes.
  uint64_t raw_bytes = 0;
  ColumnStatistics statistics;
};

// What the footer says of one column. It points into its frame, and reading it allocates nothing.
struct FooterEntry {
  // The stored form of a bound or a sum. T is the lane's type.
  template <typename T>
  static T Decode(std::span<const uint8_t> bytes) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    } else {
      // Integers lack the high bytes that only repeat their sign.
      T value = !bytes.empty() && bytes.back() >= 0x80 ? -1 : 0;
      std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
      return value;
    }
  }

  ColumnStatistics Statistics() const;

  uint32_t column_id = 0;
  Type type;
  Codec codec = Codec::kNone;
  uint64_t offset = 0;
  uint64_t stored_bytes = 0;
  uint64_t raw_bytes = 0;
  uint64_t checksum = 0;
  uint8_t flags = 0;
  uint64_t null_count = 0;
  uint64_t distinct_estimate = 0;
  std::optional<std::span<const uint8_t>> min;
  std::optional<std::span<const uint8_t>> max;
  std::optional<std::span<const uint8_t>> sum;
};

// Errors say what is wrong with "it": the caller knows which file that is.
class PartitionFrame {
 public:
  // For a file that holds `chunks` in this order, which is that of their ids. With a key they are
  // sealed already, and the footer will be. A key seals one file only.
  PartitionFrame(const FileId& id, uint64_t rows, std::span<const StoredChunk> chunks,
                 const std::optional<KeyRange>& range = {},
                 const std::optional<SecretKey>& key = {});

  // Throws kCorruption, also for the frame of another file than `id`, or kUnsupported. A sealed
  // frame needs its key, and any other refuses one.
  PartitionFrame(const FileId& id, Buffer bytes, const std::optional<SecretKey>& key = {});

  // The part of that check which needs only the first kPartitionHeaderBytes.
  static void CheckHeader(std::span<const uint8_t> header);
  // The part that needs no key. Gives the id that the frame records.
  static FileId CheckStored(std::span<const uint8_t> bytes);
  static bool IsSealed(std::span<const uint8_t> header);

  const FileId& id() const { return id_; }
  uint64_t rows() const { return rows_; }
  uint64_t file_bytes() const { return chunk_bytes_ + bytes_.size(); }

  // Empty unless the file is sealed.
  const std::optional<SecretKey>& key() const { return key_; }

  // As they are stored, so sealed if the file is.
  std::span<const uint8_t> bytes() const { return bytes_.bytes(); }
  // What comes before the chunks, and after them.
  std::span<const uint8_t> head() const { return bytes().first(kPartitionHeaderBytes); }
  std::span<const uint8_t> tail() const { return bytes().subspan(kPartitionHeaderBytes); }

  size_t entry_count() const { return entry_offsets_.size(); }
  FooterEntry Entry(size_t index) const;
  // Empty for a column that was added after the file was written. The entry may have a narrower
  // type than the column; any other mismatch is a kCorruption. `likely_index` saves a search.
  std::optional<FooterEntry> EntryOf(const TableColumn& column, size_t likely_index) const;
  // As if the file had been written with the column as it is now.
  ColumnStatistics StatisticsOf(const TableColumn& column, size_t likely_index) const;

  // Both are empty if it records no key range. The second is the body of range_section.h.
  std::optional<KeyRange> Range() const;
  const std::span<const uint8_t>& range_section() const { return range_section_; }

 private:
  FileId id_;
  std::optional<SecretKey> key_;
  Buffer bytes_;
  Buffer unsealed_;
  // The footer after the id: in unsealed_ if there is a key, and else in bytes_. A move takes their
  // memory along.
  std::span<const uint8_t> fields_;
  uint64_t rows_ = 0;
  uint64_t chunk_bytes_ = 0;
  std::vector<uint32_t> entry_offsets_;     // In fields_.
  std::span<const uint8_t> range_section_;  // In fields_.
};

}  // namespace drumlin
