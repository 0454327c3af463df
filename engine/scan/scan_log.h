// What all results of one scan have done so far, and the scan's one record in the query history.
// That is written once every row has been read, or at the first failure, or else when the scan is
// gone. A scan that nobody began to read leaves none. Safe from any thread.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/spill.h"
#include "drumlin/query_plan.h"
#include "engine/system/statement_record.h"
#include "exec/scan/scan_tally.h"

namespace drumlin {

class Engine;

// One result's work.
struct ScanWork {
  void Add(const ScanWork& other);

  ScanProfile scan;
  SpilledBytes spilled;
  uint64_t rows = 0;  // That it gave.
};

// With the counts of `plan`, and nothing read.
ScanWork NoWork(const PlannedScan& plan);

class ScanLog {
 public:
  using Timer = std::chrono::steady_clock;

  // `record` has all that is known before reading, and `start` is when the scan's making began.
  ScanLog(Engine& engine, StatementRecord record, Timer::time_point start,
          const TableSnapshot& table, const PlannedScan& plan, size_t splits);
  ~ScanLog();

  const std::string& statement_id() const { return record_.id; }
  ScanTally& tally() { return tally_; }

  // `reader` is any address that tells the open results apart, and `work` is its total so far.
  void Update(const void* reader, const ScanWork& work);
  // For a result that has been updated for the last time.
  void Close(const void* reader) noexcept;

  // Notes that a split, or without one the whole scan, has been read to its end. Tells whether all
  // of them have been.
  bool NoteEnd(std::optional<size_t> split);
  void Write() noexcept;
  // Within the handler of the exception that ended a result.
  void WriteCurrentError() noexcept;

  StatementProfile Profile() const;

 private:
  // These need the lock.
  ScanWork Total() const;
  StatementProfile ProfileOfAll(ScanWork total) const;
  void WriteOnce() noexcept;

  Engine& engine_;
  const Timer::time_point start_;
  ScanTally tally_;

  mutable std::mutex mutex_;
  StatementRecord record_;
  Timer::duration elapsed_;
  ScanWork closed_;
  std::map<const void*, ScanWork> open_;
  std::vector<bool> has_ended_;
  size_t unended_splits_;
  bool has_begun_ = false;
  bool is_written_ = false;
};

}  // namespace drumlin
