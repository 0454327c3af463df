// The section of a footer that holds the partition's range under a clustering key.
// docs/reference/file_format.md gives the bytes. Errors speak of "it", as a frame's do. One thread
// at a time.
#pragma once

#include <optional>

#include "storage/clustering.h"
#include "storage/partition/stored_value.h"

namespace drumlin {

inline constexpr uint64_t kRangeSectionTag = 1;

// Adds the tag and the body, or nothing if the body would pass kMaxRecordedRangeBytes.
void PutRangeSection(const KeyRange& range, Buffer& out);

// Walks a section's body, and allocates nothing.
class RangeSectionReader {
 public:
  // One part of the two tuples. An end that is empty is NULL.
  struct Part {
    Type type;
    std::optional<std::span<const uint8_t>> lo;
    std::optional<std::span<const uint8_t>> hi;
  };

  static constexpr uint8_t kSorted = 1;
  static constexpr uint8_t kHasLo = 1;
  static constexpr uint8_t kHasHi = 2;

  explicit RangeSectionReader(std::span<const uint8_t> body)
      : reader_(body),
        key_id_(reader_.Fixed<uint64_t>()),
        flags_(reader_.Fixed<uint8_t>()),
        parts_(reader_.Varint()) {}

  uint64_t key_id() const { return key_id_; }
  bool sorted() const { return (flags_ & kSorted) != 0; }
  uint64_t parts() const { return parts_; }

  Part NextPart() {
    Part part{.type = ReadType(reader_)};
    const auto flags = reader_.Fixed<uint8_t>();
    if ((flags & kHasLo) != 0) part.lo = reader_.Counted();
    if ((flags & kHasHi) != 0) part.hi = reader_.Counted();
    return part;
  }

 private:
  // In the order of their bytes.
  WireReader reader_;
  uint64_t key_id_;
  uint8_t flags_;
  uint64_t parts_;
};

// Throws kCorruption unless the body is well formed, with `lo` no greater than `hi`.
KeyRange ParseRangeSection(std::span<const uint8_t> body);

}  // namespace drumlin
