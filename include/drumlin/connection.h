// One user's session with a database: its settings, and the calls that read and change tables.
// One thread at a time, but for Cancel. A call that throws has changed no table.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/advice.h"      // IWYU pragma: export
#include "drumlin/arrow_c.h"     // IWYU pragma: export
#include "drumlin/clustering.h"  // IWYU pragma: export
#include "drumlin/encryption.h"  // IWYU pragma: export
#include "drumlin/export.h"
#include "drumlin/forecast.h"     // IWYU pragma: export
#include "drumlin/maintenance.h"  // IWYU pragma: export
#include "drumlin/measurement.h"  // IWYU pragma: export
#include "drumlin/repair.h"       // IWYU pragma: export
#include "drumlin/replication.h"  // IWYU pragma: export
#include "drumlin/result.h"       // IWYU pragma: export
#include "drumlin/table.h"        // IWYU pragma: export
#include "drumlin/transfer.h"     // IWYU pragma: export

namespace drumlin {

class Cluster;

struct CheckReport {
  struct Finding {
    std::string table;  // Empty if it concerns no one table.
    std::string file;
    std::string message;  // Complete in itself: it names the file too.
  };

  // A table that holds a damaged partition, now or in its history.
  struct DamagedTable {
    std::string table;
    bool is_dropped = false;
    int64_t version = 0;  // Its latest.
    // The newest version that can be read whole and is still kept. Empty if there is none.
    std::optional<int64_t> last_whole_version;
    // Of that version: when it was committed, its rows, and how many commits changed them since.
    std::string committed_on;
    uint64_t rows = 0;
    uint64_t later_changes = 0;
    // The `table` and `time` with which Recover makes a new table of it, and the same as a line for
    // the shell. Empty if it is the latest, or cannot be recovered here.
    std::string recover_table;
    std::string recover_at;
    std::string recover_command;
  };

  // What was checked.
  uint64_t tables = 0;
  uint64_t partitions = 0;
  uint64_t rows = 0;
  uint64_t stored_bytes = 0;

  std::vector<Finding> problems;  // The database is sound exactly when there is none.
  std::vector<Finding> notes;     // What does no harm, such as files left by a killed load.
  std::vector<DamagedTable> damaged_tables;  // By name.
};

class DRUMLIN_API Connection {
 public:
  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  // Runs one statement; see script.h for several. Outside a transaction, a change is committed when
  // this returns. A query advances as its result is read, so reading may throw too.
  Result Execute(std::string_view sql, const Parameters& parameters = {});

  // Runs an INSERT, UPDATE, DELETE or MERGE once for each set of parameters, all or none of them,
  // and gives the number of rows changed. The rows of an INSERT ... VALUES share their partitions.
  uint64_t ExecuteMany(std::string_view sql, const std::vector<Parameters>& parameter_sets);

  // Binds and prunes a query, and does not run it. Only its subqueries may read rows.
  QueryPlan Plan(std::string_view sql, const Parameters& parameters = {});

  // Pins the table as this connection sees it now. `table` is spelt as for LoadFiles.
  Table OpenTable(std::string_view table);
  // The same as of a point in its history. `point` is what may follow a table in FROM, such as
  // "AT(OFFSET => -60)".
  Table OpenTable(std::string_view table, std::string_view point);

  // Loads Parquet, CSV and Arrow IPC files, folders of them and globs, in one commit. Creates the
  // table, or appends to it by column name. `table` is spelt as in SQL, but needs quotes only
  // around a dot or a slash.
  LoadReport LoadFiles(std::string_view table, const std::vector<std::string>& paths,
                       const LoadSettings& settings = {});

  // The same for a stream of record batches. Takes the stream over, also when it throws.
  LoadReport LoadStream(std::string_view table, ArrowArrayStream* stream,
                        const LoadSettings& settings = {});

  // Writes a table in the format that the extension of `path` names.
  ExportReport Export(std::string_view table, const std::string& path,
                      const ExportSettings& settings = {});

  // Verifies the catalog, every byte and statistic of every partition, and the files beside them.
  CheckReport Check();

  // Reclusters the tables that have a key and are not suspended, and merges small partitions. Then
  // deletes the files that no version, clone, stream, reader or unfinished write needs, and
  // refreshes the groups that are due. Safe beside any other work, in any process.
  MaintenanceReport Maintain();

  // Makes the database in the folder `target` a read-only copy of this one as it is now, or of the
  // databases of the group that names it. The target is new or empty, a secondary of this one, or a
  // primary that this one has replaced. After a failure it is as before, and the next call resumes.
  RefreshReport Replicate(const std::string& target, const RefreshSettings& settings = {});

  // Makes this secondary writable, and closes it to refreshes from its former primary.
  PromotionReport Promote();

  // Makes the key in that file the root key, and rewrites no data. If it is interrupted, exactly
  // one of the two keys opens the database, and a second call finishes the work.
  KeyRotationReport RotateKey(const std::string& new_key_file);
  // Rewrites every file, those of Time Travel too, under new database, table and file keys. It
  // makes no version, and is safe beside any other work. If it throws, a second call goes on from
  // there.
  RekeyReport Rekey();

  // The columns of a table, or of Parquet files. `path` is a file, a folder or a glob, here and in
  // the calls below, which read it in place. `folder_columns` is as in LoadSettings.
  std::vector<ResultColumn> Columns(std::string_view table);
  std::vector<ResultColumn> ColumnsOfFiles(const std::string& path, bool folder_columns = true);

  // Measures how the partitions overlap under a key.
  ClusteringReport Clustering(std::string_view table, const ClusteringSettings& settings = {});
  ClusteringReport ClusteringOfFiles(const std::string& path,
                                     const ClusteringSettings& settings = {});

  // Sorts the table's partitions by its key now, even if it is suspended. It may commit several
  // times, and if it throws, the commits so far stand. None of them changes a row.
  ReclusterReport Recluster(std::string_view table, const ReclusterSettings& settings = {});

  // Ranks clustering keys for a workload, and changes no table. `table` is also the name by which
  // the workload calls the files.
  Advice Advise(std::string_view table, const AdviceSettings& settings = {});
  Advice AdviseOnFiles(const std::string& path, std::string_view table,
                       const AdviceSettings& settings = {});

  // Times a workload on tables and on temporary layouts, and changes no table. It drops this
  // database's caches, and evicts the tables' files from the page cache.
  Measurement Measure(const MeasureSettings& settings);

  // What Time Travel and fail-safe would hold at each retention, if the table went on changing as
  // its history shows.
  RetentionForecast ForecastRetention(std::string_view table,
                                      const RetentionSettings& settings = {});

  // Replays the arrival times of queries under each AUTO_SUSPEND setting. It runs none of them.
  SuspendForecast ForecastSuspend(const SuspendSettings& settings);

  // Makes `new_table` from the rows that `table` had at `time`, which may lie in fail-safe. `table`
  // may have been dropped since. `time` is a timestamp's text, in UTC unless it has an offset.
  RecoveryReport Recover(std::string_view table, std::string_view time, std::string_view new_table);

  // Whether BEGIN has run, and nothing has yet ended that transaction.
  bool in_transaction() const;

  // Shows how undoing one statement, with its whole transaction, would change a table while keeping
  // all later work, and commits that if `settings` say so.
  RepairReport Repair(std::string_view table, std::string_view statement_id,
                      const RepairSettings& settings = {});

  // Later statements, loads, reclustering and advice give what work they can to the workers of
  // `cluster`, which must reach this database's store. Null goes back to this process alone.
  void UseCluster(std::shared_ptr<Cluster> cluster);

  // Callbacks run on any thread, one call at a time. They must not call this connection, but for
  // Cancel. A notice tells of something that is no error, such as a column loaded as JSON text.
  void OnProgress(std::function<void(const Progress&)> callback);
  void OnNotice(std::function<void(std::string_view)> callback);

  // Makes the running call, or the reading of an open result, throw kCancelled soon. Later calls
  // are not affected. Safe from any thread, and from a signal handler.
  void Cancel() noexcept;

 private:
  friend class Database;
  explicit Connection(std::shared_ptr<struct Session> session);

  std::shared_ptr<Session> session_;
};

}  // namespace drumlin
