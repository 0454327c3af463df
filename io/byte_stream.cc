#include "io/byte_stream.h"

#include <arrow/io/file.h>

#include <algorithm>

#include "core/buffer.h"
#include "io/arrow/files.h"

namespace drumlin {
namespace {

class FileBytes final : public ByteStream {
 public:
  explicit FileBytes(const InputFile& file)
      : path_(file.path),
        file_(OpenForReading(file, ReadOrder::kStartToEnd)),
        size_(Unwrap(file_->GetSize(), path_, kIo)) {}
  FileBytes(const InputFile& file, uint64_t begin, uint64_t end) : FileBytes(file) {
    position_ = static_cast<int64_t>(begin);
    end_ = static_cast<int64_t>(end);
    Check(file_->Seek(position_), path_, kIo);
  }

  size_t Read(std::span<char> out) override {
    const int64_t wanted = std::min<int64_t>(std::ssize(out), end_ - position_);
    const int64_t count = Unwrap(file_->Read(wanted, out.data()), path_, kIo);
    position_ += count;
    return count;
  }

  double fraction_read() const override {
    return position_ >= size_ ? 1 : static_cast<double>(position_) / static_cast<double>(size_);
  }

 private:
  static constexpr ErrorKind kIo = ErrorKind::kIo;

  std::string path_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t size_;
  int64_t position_ = 0;
  int64_t end_ = INT64_MAX;
};

// Arrow's CompressedInputStream drops the good bytes of the read that meets damage.
class DecompressedBytes final : public ByteStream {
 public:
  DecompressedBytes(const InputFile& file, TextCompression compression)
      : file_(file),
        codec_(MakeCodec(compression)),
        decompressor_(Unwrap(codec_->MakeDecompressor(), file.path, ErrorKind::kInternal)) {}

  size_t Read(std::span<char> out) override {
    size_t filled = 0;
    while (filled < out.size() && damage().empty()) {
      if (pending_.empty()) pending_ = {input_.data(), file_.Read({input_.As<char>(), kReadBytes})};
      if (pending_.empty() && finished_) break;
      filled += Decompress(out.subspan(filled));
    }
    return filled;
  }

  double fraction_read() const override { return file_.fraction_read(); }

 private:
  static constexpr size_t kReadBytes = size_t{64} << 10;

  size_t Decompress(std::span<char> out) {
    // Streams that are joined end to end make one.
    if (finished_) Check(decompressor_->Reset(), codec_->name(), ErrorKind::kInternal);
    const auto result =
        decompressor_->Decompress(std::ssize(pending_), pending_.data(), std::ssize(out),
                                  reinterpret_cast<uint8_t*>(out.data()));
    if (!result.ok()) {
      set_damage("the " + codec_->name() + " data is damaged here or later (" +
                 result.status().message() + ")");
      return 0;
    }
    pending_ = pending_.subspan(result->bytes_read);
    finished_ = decompressor_->IsFinished();
    if (!finished_ && result->bytes_read == 0 && result->bytes_written == 0) {
      set_damage("the " + codec_->name() + " data is truncated here");
    }
    return result->bytes_written;
  }

  FileBytes file_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::util::Decompressor> decompressor_;
  Buffer input_{kReadBytes};
  std::span<const uint8_t> pending_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> OpenByteStream(const InputFile& file, TextCompression compression) {
  if (compression == TextCompression::kNone) return std::make_unique<FileBytes>(file);
  return std::make_unique<DecompressedBytes>(file, compression);
}

std::unique_ptr<ByteStream> OpenByteRange(const InputFile& file, uint64_t begin, uint64_t end) {
  return std::make_unique<FileBytes>(file, begin, end);
}

}  // namespace drumlin
