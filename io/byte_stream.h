// A file's bytes from first to last, decompressed. One thread at a time.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "io/file_format.h"

namespace drumlin {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `out`, unless the bytes end first. Throws kIo.
  virtual size_t Read(std::span<char> out) = 0;

  // Of the file as it lies on disk.
  virtual double fraction_read() const = 0;

  // Why the bytes ended early, or "". Damage ends a stream instead of throwing, so that its reader
  // gets all that came before, and can name the line.
  const std::string& damage() const { return damage_; }

 protected:
  void set_damage(std::string damage) { damage_ = std::move(damage); }

 private:
  std::string damage_;
};

std::unique_ptr<ByteStream> OpenByteStream(const InputFile& file, TextCompression compression);
// Those from `begin` to `end` of the file as it lies.
std::unique_ptr<ByteStream> OpenByteRange(const InputFile& file, uint64_t begin, uint64_t end);

}  // namespace drumlin
