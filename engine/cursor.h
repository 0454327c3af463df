// One SQL statement from its text to its last row: the state behind a Result, and behind the Arrow
// streams made from it. One thread at a time.
#pragma once

#include <exception>
#include <memory>
#include <string_view>
#include <vector>

#include "drumlin/result.h"
#include "engine/results/result_reuse.h"
#include "engine/statements.h"
#include "engine/system/history_entry.h"

namespace drumlin {

std::vector<ResultColumn> DescribeColumns(const Schema& schema);

class Cursor {
 public:
  // Runs the statement up to the point where its rows can be read.
  Cursor(std::shared_ptr<Session> session, std::string_view sql, const Parameters& parameters = {});
  ~Cursor();

  const std::string& statement_id() const { return run_.id(); }
  const Schema& schema() const { return outcome_.schema; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  bool is_status() const { return outcome_.is_status; }
  std::optional<uint64_t> rows_changed() const { return rows_changed_; }

  // Null at the end. Once it has thrown it always throws, so that a failure cannot pass for the
  // end.
  std::shared_ptr<const Batch> Next();

  StatementProfile Profile() const;

 private:
  Outcome Start(std::string_view sql, const Parameters& parameters);
  std::optional<Batch> Fetch();
  std::optional<Batch> ComputeBatch();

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
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace drumlin
