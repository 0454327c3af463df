// A locked file in leases/ that lists what an unfinished write has put in the store. The lock ends
// with its process, which tells a running write's files from a crashed one's. Safe from any thread.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "storage/catalog/fork_guard.h"
#include "storage/posix_file.h"

namespace drumlin {

inline constexpr char kWriterSuffix[] = ".writer";
inline constexpr char kReaderSuffix[] = ".reader";
inline constexpr char kSessionSuffix[] = ".session";
inline constexpr std::string_view kLeaseSuffixes[] = {kWriterSuffix, kReaderSuffix, kSessionSuffix};

// A new file in leases/, named by a random id and `suffix`, and locked until it is removed.
class LeaseFile {
 public:
  LeaseFile(const std::string& leases_folder, std::string_view suffix);
  LeaseFile(const LeaseFile&) = delete;
  LeaseFile& operator=(const LeaseFile&) = delete;
  ~LeaseFile();

  const std::string& id() const { return id_; }
  const std::string& path() const { return path_; }
  PosixFile& file() { return *file_; }

 private:
  OwningProcess process_;
  std::string id_;
  std::string path_;
  std::optional<PosixFile> file_;
};

class WriterLease {
 public:
  explicit WriterLease(const std::string& leases_folder);

  // Comes before the file is made. Whoever lists the store, then the leases and then the catalog
  // thus finds every file that is still wanted in one of the last two.
  void Announce(const std::string& name);

  // Throws kCorruption if the file has lost some of that, as maintenance may then have deleted it.
  void RequireIntact();

 private:
  std::mutex mutex_;
  LeaseFile lease_;
  std::string announced_;
};

// Gives each write a lease. They share one once many are unfinished, as in a long transaction,
// which would otherwise run out of file descriptors.
class WriterLeases {
 public:
  explicit WriterLeases(std::string leases_folder) : folder_(std::move(leases_folder)) {}

  std::shared_ptr<WriterLease> Take();

 private:
  const std::string folder_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<WriterLease>> open_;
};

std::unordered_set<std::string> AnnouncedFiles(const PosixFile& writer_lease);
// The names that running writes, in any process, have announced.
std::unordered_set<std::string> FilesBeingWritten(const std::string& leases_folder);
// Whether either of those has the file, by its name or by its WriteTag.
bool IsAnnounced(const std::unordered_set<std::string>& announced, const std::string& name);

}  // namespace drumlin
