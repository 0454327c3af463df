// Where an export's bytes go: a local file or an object, which takes its name only once it is
// whole. Destruction without Publish leaves whatever had the name. One thread at a time.
#pragma once

#include <arrow/io/interfaces.h>

#include <memory>
#include <string>

namespace drumlin {

class PendingOutput {
 public:
  virtual ~PendingOutput() = default;

  // Closing it publishes nothing.
  virtual std::shared_ptr<arrow::io::OutputStream> stream() const = 0;
  // Comes after the stream is closed. Gives the size in bytes.
  virtual uint64_t Publish() = 0;
};

// `path` is local, or an s3:// URL. Throws kIo, or kUsage for another URL.
std::unique_ptr<PendingOutput> CreatePendingOutput(const std::string& path);

}  // namespace drumlin
