// Writes and reads the aligned arrays that a chunk is made of. One thread each.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "core/buffer.h"
#include "core/error.h"

namespace drumlin {

static_assert(std::endian::native == std::endian::little, "chunks are used as they are stored");

inline void CheckChunk(bool holds, const char* what) {
  if (!holds) Fail(ErrorKind::kCorruption, "a column chunk has {}", what);
}

// Where a section of a chunk starts; 0 for one that it lacks.
inline size_t OffsetIn(const uint8_t* chunk, const void* section) {
  return section == nullptr ? 0 : static_cast<const uint8_t*>(section) - chunk;
}

class SectionWriter {
 public:
  // Zeroed room for `count` values at the next multiple of `alignment`, until the next call.
  template <typename T>
  T* Add(size_t count, size_t alignment = alignof(T)) {
    const size_t end = bytes_.size();
    const size_t start = (end + alignment - 1) / alignment * alignment;
    bytes_.Resize(start + count * sizeof(T));
    if (bytes_.size() > end) std::memset(bytes_.data() + end, 0, bytes_.size() - end);
    return reinterpret_cast<T*>(bytes_.data() + start);
  }
  template <typename T>
  void AddArray(std::span<const T> values) {
    T* out = Add<T>(values.size());
    if (!values.empty()) std::memcpy(out, values.data(), values.size_bytes());
  }
  template <typename T>
  void AddValue(T value) {
    *Add<T>(1) = value;
  }

  Buffer Finish() { return std::move(bytes_); }

 private:
  Buffer bytes_;
};

class SectionReader {
 public:
  explicit SectionReader(const Buffer& bytes) : bytes_(bytes.bytes()) {}

  template <typename T>
  std::span<const T> Take(size_t count, size_t alignment = alignof(T)) {
    const size_t start = (position_ + alignment - 1) / alignment * alignment;
    CheckChunk(start <= bytes_.size() && count <= (bytes_.size() - start) / sizeof(T),
               "too few bytes");
    position_ = start + count * sizeof(T);
    return {reinterpret_cast<const T*>(bytes_.data() + start), count};
  }
  template <typename T>
  T TakeValue() {
    return Take<T>(1)[0];
  }

  bool AtEnd() const { return position_ == bytes_.size(); }

 private:
  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

}  // namespace drumlin
