// The input files that a table has taken, so that a load can pass over them.
// Safe to share between threads once built.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace drumlin {

struct LoadedFile {
  // Reads the whole file, at some gigabytes a second. Throws kIo. A pipe is not read, and gets an
  // empty fingerprint, which matches nothing.
  static LoadedFile Describe(const std::string& path);
  // The same without a fingerprint, so it reads nothing.
  static LoadedFile Find(const std::string& path);

  std::string path;  // Absolute, with links resolved.
  uint64_t size_bytes = 0;
  int64_t modified_nanos = 0;
  std::string fingerprint;  // Of the content, in hexadecimal.

  friend bool operator==(const LoadedFile&, const LoadedFile&) = default;
};

enum class LoadState : uint8_t {
  kNew,
  kLoaded,   // The table took this content from this path.
  kCopy,     // It took this content from another path.
  kChanged,  // It took other content from this path.
};

class LoadHistory {
 public:
  explicit LoadHistory(const std::vector<LoadedFile>& files = {}) { Add(files); }

  void Add(const std::vector<LoadedFile>& files);

  // The first of kLoaded, kCopy and kChanged that holds. Where the names of `folders` are part of
  // its rows, a file is a copy only of one that lay in folders of all those names.
  LoadState StateOf(const LoadedFile& file, const std::vector<std::string>& folders = {}) const;

  // Whether a file of this path, size and modification time was loaded: a way to kLoaded that
  // does not read the file.
  bool IsUntouchedSinceLoad(const std::string& path) const;

 private:
  std::unordered_multimap<std::string, LoadedFile> by_path_;
  std::unordered_multimap<std::string, std::string> paths_by_fingerprint_;
};

}  // namespace drumlin
