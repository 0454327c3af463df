// The statements that ran on a DB, from every process: numbered logs in history/, beside the
// catalog. A record is one append with no file lock and no sync, so it waits for no writer and no
// disk. Safe from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/system/statement_record.h"
#include "storage/db_folder.h"
#include "storage/posix_file.h"

namespace drumlin {

class CatalogFile;

class QueryHistory {
 public:
  // Some 100,000 short statements in all. A full history loses an eighth of them at a time.
  static constexpr uint64_t kLogBytes = uint64_t{4} << 20;
  static constexpr size_t kMaxLogs = 8;

  // Touches nothing. If `catalog` is encrypted, so are the records. It must outlive the history.
  explicit QueryHistory(const std::string& db_folder, CatalogFile* catalog = nullptr)
      : folder_(db_folder), catalog_(catalog) {}

  // Until End, FindStart knows `record`, whose id and start must not change.
  void Begin(const StatementRecord& record);
  // Keeps the record. It is lost where there is no DB yet, or the folder is read-only or full: the
  // history never fails a statement.
  void End(const StatementRecord& record) noexcept;

  // The statements that have ended, in that order. Throws kCorruption if a record was changed.
  void ForEach(const std::function<void(StatementRecord&)>& visit) const;

  // The statement has ended in any process, or is still running on this open database, and then has
  // no version yet. `id` is in any case.
  struct Start {
    int64_t micros = 0;
    int64_t seen_version = 0;
  };
  std::optional<Start> FindStart(std::string_view id) const;

  // Oldest first.
  std::vector<std::string> LogPaths() const;

  // Seals every record afresh, under the current database key.
  void Reseal() const;

 private:
  std::string logs_folder() const { return folder_.path() + "/history"; }
  std::string LogPath(uint64_t number) const;
  std::vector<uint64_t> ListLogs() const;
  Buffer ReadLog(uint64_t number) const;
  void OpenLogWithRoom();

  const DbFolder folder_;
  CatalogFile* const catalog_;

  mutable std::mutex mutex_;
  std::optional<PosixFile> log_;
  std::vector<const StatementRecord*> running_;
};

}  // namespace drumlin
