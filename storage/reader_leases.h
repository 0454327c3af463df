// How a snapshot tells maintenance, in any process, that its files are in use. Storage takes a
// lease, and only then checks that the table's purge horizon has not passed the version.
// Maintenance commits a horizon, and only then reads the leases. So one of them always sees the
// other. Safe from any thread.
#pragma once

#include <cstdint>
#include <memory>

namespace drumlin {

class ReaderLeases {
 public:
  virtual ~ReaderLeases() = default;

  // Protects the files that the table had at `version`, from the return until the result is
  // destroyed, which may be after the Storage. Every query calls it, so it must take microseconds.
  // Null where no lease can be published, as on a read-only disk.
  // It also protects those that are retired after `file_generation`.
  virtual std::shared_ptr<const void> Hold(int64_t table_id, int64_t version,
                                           int64_t file_generation) = 0;
};

}  // namespace drumlin
