// The keys of an encrypted database, which DatabaseOptions::key_file opens or creates.
// docs/reference/encryption.md says what they protect. Safe from any thread.
#pragma once

#include <cstdint>
#include <string>

#include "drumlin/export.h"

namespace drumlin {

// Writes 32 random bytes to a new file that only its owner can read. Gives the key's fingerprint:
// 16 hexadecimal digits, by which messages name it, and which tell nothing of it.
DRUMLIN_API std::string NewKeyFile(const std::string& path);

struct KeyRotationReport {
  // They are equal if the database had the new key already.
  std::string old_fingerprint;
  std::string fingerprint;
  // Catalog snapshots in the remote store that an earlier key could open.
  uint64_t snapshots_deleted = 0;
};

struct RekeyReport {
  uint64_t files_rewritten = 0;
  uint64_t bytes_rewritten = 0;
  // Old files that a running query, an open result or a transaction may still read. Maintenance
  // deletes them later.
  uint64_t files_in_use = 0;
  uint64_t bytes_in_use = 0;
  // Whether it went on from where an interrupted run had stopped.
  bool resumed = false;
};

}  // namespace drumlin
