#include "io/csv/text_stream.h"

#include <array>

#include "io/text_decoder.h"

namespace drumlin {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;

class DecodedBytes final : public ByteStream {
 public:
  explicit DecodedBytes(const TextFile& file)
      : bytes_(OpenByteStream(file, file.compression)), decoder_(file.encoding) {}

  size_t Read(std::span<char> out) override {
    size_t filled = 0;
    while (filled < out.size() && (taken_ < text_.size() || Refill())) {
      const size_t count = text_.copy(out.data() + filled, out.size() - filled, taken_);
      taken_ += count;
      filled += count;
    }
    return filled;
  }

  double fraction_read() const override { return bytes_->fraction_read(); }

 private:
  // False at the end.
  bool Refill() {
    if (!damage().empty()) return false;
    text_.clear();
    taken_ = 0;
    stored_.resize(kReadBytes);
    stored_.resize(bytes_->Read(stored_));
    const bool has_ended = stored_.size() < kReadBytes;
    // Where the bytes are damaged, it says nothing more that they end inside a character.
    decoder_.Decode(stored_, has_ended && bytes_->damage().empty(), text_);
    set_damage(decoder_.damage().empty() && has_ended ? bytes_->damage()
                                                      : std::string(decoder_.damage()));
    return !text_.empty();
  }

  std::unique_ptr<ByteStream> bytes_;
  TextDecoder decoder_;
  std::string stored_;
  std::string text_;
  size_t taken_ = 0;  // Of text_.
};

}  // namespace

TextEncoding SniffEncoding(const TextFile& file) {
  std::array<char, kTellingBytes> bytes{};
  return EncodingOfStart({bytes.data(), OpenByteStream(file, file.compression)->Read(bytes)});
}

bool LooksLikeWindows1252(const TextFile& file) {
  const std::unique_ptr<ByteStream> stream = OpenByteStream(file, file.compression);
  std::string bytes(kReadBytes, 0);
  WesternTextTest test;
  while (const size_t count = stream->Read(bytes)) {
    if (!test.Add({bytes.data(), count})) return false;
  }
  return test.AddEnd();
}

std::unique_ptr<ByteStream> OpenTextStream(const TextFile& file) {
  if (file.encoding == TextEncoding::kUtf8 || file.encoding == TextEncoding::kDetect) {
    return OpenByteStream(file, file.compression);
  }
  return std::make_unique<DecodedBytes>(file);
}

}  // namespace drumlin
