// The one exception type that Drumlin throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "drumlin/export.h"

namespace drumlin {

// The numbers are stable: new kinds are added at the end.
enum class ErrorKind : uint8_t {
  kInternal = 1,     // A broken invariant: a bug in Drumlin.
  kUsage = 2,        // A wrong argument or option.
  kSyntax = 3,       // SQL that does not parse.
  kBinding = 4,      // SQL with an unknown name, or with types that do not fit together.
  kData = 5,         // A bad value or input file: overflow, a failed cast, a ragged row.
  kIo = 6,           // The operating system refused a read or a write.
  kCorruption = 7,   // One of the database's own files is damaged.
  kUnsupported = 8,  // Valid, but beyond what this version does.
  kConflict = 9,     // Another writer changed or holds what the statement needs.
  kOutOfMemory = 10,
  kCancelled = 11,
};

class DRUMLIN_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::optional<size_t> position = std::nullopt)
      : std::runtime_error(message), kind_(kind), position_(position) {}

  ErrorKind kind() const { return kind_; }

  // The byte offset in the SQL text that the error is about, if there is one.
  std::optional<size_t> position() const { return position_; }

 private:
  ErrorKind kind_;
  std::optional<size_t> position_;
};

}  // namespace drumlin
