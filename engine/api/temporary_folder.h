// A new folder in the system's folder for temporary files, deleted with all that it holds.
// Immutable: safe to share between threads.
#pragma once

#include <string>

namespace drumlin {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace drumlin
