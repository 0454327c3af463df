// One SQL statement from its text to its last row. Once it is made, it touches nothing of its
// session but the callbacks, so any thread may read it while the connection goes on.
#pragma once

#include <memory>
#include <string_view>

#include "engine/cursor.h"
#include "engine/results/result_reuse.h"
#include "engine/statements.h"
#include "engine/system/history_entry.h"

namespace drumlin {

class StatementCursor final : public Cursor {
 public:
  // Runs the statement up to the point where its rows can be read.
  StatementCursor(std::shared_ptr<Session> session, std::string_view sql,
                  const Parameters& parameters = {});
  ~StatementCursor() override;

  const std::string& statement_id() const override { return run_.id(); }
  const Schema& schema() const override { return outcome_.schema; }
  const std::vector<ResultColumn>& columns() const override { return columns_; }
  bool is_status() const override { return outcome_.is_status; }
  std::optional<uint64_t> rows_changed() const override { return rows_changed_; }

 private:
  std::optional<Batch> Fetch() override;
  std::optional<PackedBatch> FetchPacked() override;
  void EndWithCurrentError() override;
  StatementProfile CurrentProfile() const override;
  void Interrupt() noexcept override { run_.cancelled() = true; }

  Outcome Start(std::string_view sql, const Parameters& parameters);
  // `next` is the run's call for that form of rows.
  template <typename Rows>
  std::optional<Rows> ComputeBatch(std::optional<Rows> (StatementRun::*next)());
  template <typename Get>
  auto Counting(Get get);

  StatementRun run_;
  HistoryEntry history_;
  ResultReuse reuse_{run_};
  Outcome outcome_;
  std::vector<ResultColumn> columns_;
  std::optional<uint64_t> rows_changed_;
  // Until the last row so far was ready, plus the search for a next one that found none.
  StatementRun::Timer::duration elapsed_{};
  // Spent on computing the rows, without the pauses of their reader.
  StatementRun::Timer::duration work_{};
};

}  // namespace drumlin
