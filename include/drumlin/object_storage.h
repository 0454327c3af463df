// Databases whose partitions lie in an S3-compatible store. Safe from any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/export.h"

namespace drumlin {

enum class InitMode : uint8_t {
  // A new, empty database. The folder must be new or empty, and the prefix unused.
  kCreate,
  // The database as of the store's newest sound catalog snapshot, in a new or empty folder.
  kRestore,
  // The folder holds the database already, and was moved or copied there.
  kAdopt,
};

struct InitSettings {
  // s3://BUCKET/PREFIX. Empty: partitions lie in the folder. The endpoint and the keys come from
  // the AWS_* variables of each process, and are never stored.
  std::optional<std::string> store;
  InitMode mode = InitMode::kCreate;
  std::string key_file;  // As in DatabaseOptions.
};

struct InitReport {
  std::string folder;
  std::string store;  // Empty for a local database.
  // The last commit, and its time as a TIMESTAMP_TZ's text; 0 and empty before the first.
  int64_t version = 0;
  std::string committed_on;
  uint64_t tables = 0;
  // The URLs of the snapshot that was restored, and of newer ones that were passed over.
  std::string snapshot;
  std::vector<std::string> damaged_snapshots;
  // Partition files that the catalog does not list, such as those of commits after the snapshot.
  // Maintenance spares them until that time, so that the folder that wrote them can be adopted.
  uint64_t files_stranded = 0;
  std::string stranded_until;
  // Those that the catalog lists and the store lacks.
  uint64_t files_missing = 0;
};

// Makes the folder at `path` the one owner of the store: from then on any other folder can only
// read there, even in a process that is running. Of several calls that race for one prefix, the
// losers throw.
DRUMLIN_API InitReport InitializeDatabase(const std::string& path,
                                          const InitSettings& settings = {});

// Stops the S3 client, which the whole process shares, pyarrow too, and which cannot be started
// again. A program that may have used S3 calls it last in main, after closing its databases. A
// library or a plug-in must not.
DRUMLIN_API void ShutDownObjectStorage() noexcept;

}  // namespace drumlin
