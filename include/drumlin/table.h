// A table as a scan back end for another engine: one pinned version, and scans of it that the host
// runs on its own threads. Both classes are safe from any thread, and copies share their state.
//
//   const drumlin::Table table = connection.OpenTable("flights");
//   const drumlin::TableScan scan =
//       table.Scan({.columns = {{"carrier"}}, .filter = "dest = ?", .parameters = {"SEA"}});
//   for (size_t i = 0; i < scan.splits(); ++i) pool.Run([&, i] { Use(scan.ReadSplit(i)); });
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/export.h"
#include "drumlin/parameter.h"   // IWYU pragma: export
#include "drumlin/query_plan.h"  // IWYU pragma: export
#include "drumlin/result.h"      // IWYU pragma: export

namespace drumlin {

struct ScanSettings {
  // Plain names, not SQL. Unset: all of them. An empty list gives batches that have only a count
  // of rows. Leave it unset if there are aggregates.
  std::optional<std::vector<std::string>> columns;
  // A condition in SQL on the table's columns, without subqueries. It is applied exactly, so the
  // host need not check it again. Empty: every row.
  std::string filter;
  Parameters parameters;  // For the filter's placeholders.

  // With either of these, the result has the groups' expressions and then the aggregates, such as
  // "SUM(price * quantity) AS revenue". Each split aggregates its own rows, so only aggregates
  // whose results merge are allowed: TableScan::merge_functions says how.
  std::vector<std::string> group_by;
  std::vector<std::string> aggregates;

  // The most rows that Read, or any one split, gives. Not with aggregates.
  std::optional<uint64_t> limit;
  // The most splits to make. 0: a few for each of the database's threads.
  size_t splits = 0;
  // Told of the whole scan's progress, over all splits. Any thread, one call at a time.
  std::function<void(const Progress&)> on_progress;
};

// A filter that has been bound and pruned by. Nothing is read until a result is.
class DRUMLIN_API TableScan {
 public:
  const std::vector<ResultColumn>& columns() const;
  // As the streams of its results have it. The caller releases it.
  void ExportSchema(ArrowSchema* schema) const;
  // For each aggregate, the SQL aggregate that merges the splits' results: "SUM" for a COUNT.
  const std::vector<std::string>& merge_functions() const;

  const PlannedScan& plan() const;

  // At least one. They share no row, are of about equal work, and are in the table's order.
  size_t splits() const;
  // Its work is done by the thread that reads the result, and by no other. Splits can be read at
  // once, in any order, and again.
  Result ReadSplit(size_t split) const;
  // All rows in the table's order, or the merged aggregates, on the database's threads.
  Result Read() const;

  // The work so far of all its results, summed. A partition that several splits share counts once.
  StatementProfile profile() const;

  // From now on, reading any of its results throws kCancelled. Also safe from a signal handler.
  void Cancel() const noexcept;

 private:
  friend class Table;
  explicit TableScan(std::shared_ptr<class ScanState> state);

  std::shared_ptr<ScanState> state_;
};

// Later changes, even DROP TABLE, do not show in it. Maintenance keeps its files until the last
// copy, scan and result is gone. It may outlive its connection and its database.
class DRUMLIN_API Table {
 public:
  const std::string& name() const;
  int64_t version() const;
  uint64_t rows() const;
  uint64_t partitions() const;
  uint64_t stored_bytes() const;
  const std::vector<ResultColumn>& columns() const;
  // The caller releases it.
  void ExportSchema(ArrowSchema* schema) const;

  TableScan Scan(const ScanSettings& settings = {}) const;

 private:
  friend class Connection;
  explicit Table(std::shared_ptr<const class TablePin> pin);

  std::shared_ptr<const TablePin> pin_;
};

}  // namespace drumlin
