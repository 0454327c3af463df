// The fields of frames, records and tasks: little-endian integers, varints and counted bytes.
// One thread at a time.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "core/error.h"

namespace drumlin {

static_assert(std::endian::native == std::endian::little, "files are little-endian");

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename T>
void PutFixed(const T& value, Buffer& out) {
  out.Append(&value, sizeof value);
}

// Seven bits a byte, lowest first. The top bit says that more follow.
inline void PutVarint(uint64_t value, Buffer& out) {
  for (; value >= 0x80; value >>= 7) PutFixed(static_cast<uint8_t>(value | 0x80), out);
  PutFixed(static_cast<uint8_t>(value), out);
}

inline void PutCounted(const void* bytes, size_t count, Buffer& out) {
  PutVarint(count, out);
  out.Append(bytes, count);
}

inline void PutText(std::string_view text, Buffer& out) {
  PutCounted(text.data(), text.size(), out);
}

// Throws kCorruption where a field passes the end.
class WireReader {
 public:
  explicit WireReader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  std::span<const uint8_t> rest() const { return rest_; }

  std::span<const uint8_t> Bytes(uint64_t count) {
    if (count > rest_.size()) Fail(ErrorKind::kCorruption, "a field of its footer is cut short");
    const std::span<const uint8_t> bytes = rest_.first(count);
    rest_ = rest_.subspan(count);
    return bytes;
  }

  template <typename T>
  T Fixed() {
    T value;
    std::memcpy(&value, Bytes(sizeof value).data(), sizeof value);
    return value;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Fail(ErrorKind::kCorruption, "a number in its footer is too long");
  }

  std::span<const uint8_t> Counted() { return Bytes(Varint()); }

 private:
  std::span<const uint8_t> rest_;
};

inline std::string ReadText(WireReader& in) { return std::string(AsText(in.Counted())); }

}  // namespace drumlin
