// Where one chunk's stored bytes lie, and what they must hash to. A plain value.
#pragma once

#include "storage/partition/frame.h"

namespace drumlin {

struct ChunkLocation {
  ChunkLocation(const FileId& file_id, const FooterEntry& entry)
      : file(file_id),
        column_id(entry.column_id),
        offset(entry.offset),
        bytes(entry.stored_bytes),
        checksum(entry.checksum) {}

  uint64_t end() const { return offset + bytes; }
  bool Matches(std::span<const uint8_t> stored) const {
    return stored.size() == bytes && Checksum(stored) == checksum;
  }

  FileId file;
  uint32_t column_id;
  uint64_t offset;
  uint64_t bytes;
  uint64_t checksum;
};

}  // namespace drumlin
