// Failures of the catalog that call for more than passing them on. Both are kIo.
#pragma once

#include <string>

#include "core/error.h"

namespace drumlin {

// The disk is full, or its quota is used up.
class NoRoom : public Error {
 public:
  NoRoom(const std::string& message, bool refused_write)
      : Error(ErrorKind::kIo, message), refused_write_(refused_write) {}

  // It was a write that failed, so a commit has not reached its end. A sync may fail after that.
  bool refused_write() const { return refused_write_; }

 private:
  bool refused_write_;
};

// A commit has failed, and so has the attempt to make sure that no crash brings it back.
class CommitInDoubt : public Error {
 public:
  explicit CommitInDoubt(const Error& cause)
      : Error(ErrorKind::kIo, std::string(cause.what()) +
                                  "; it is not known whether the commit reached the disk, so open "
                                  "the database again and look before you repeat it") {}
};

}  // namespace drumlin
