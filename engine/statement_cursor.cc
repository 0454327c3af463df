#include "engine/statement_cursor.h"

#include <utility>

#include "engine/statement_profile.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

using Timer = StatementRun::Timer;

}  // namespace

StatementCursor::StatementCursor(std::shared_ptr<Session> session, std::string_view sql,
                                 const Parameters& parameters)
    : run_(std::move(session)), history_(run_, sql, parameters) {
  run_.views().SetStatementBytes(sql.size());
  try {
    run_.Execute([&] {
      outcome_ = Start(sql, parameters);
      columns_ = DescribeColumns(outcome_.schema);
    });
  } catch (...) {
    history_.FailWithCurrentError();
  }
  work_ = elapsed_ = Timer::now() - run_.started();
  if (!outcome_.rows) {
    history_.LeaveSession();
    return;
  }
  if (outcome_.is_status) {
    rows_changed_ = history_.CountChangedRows(outcome_.schema, *outcome_.rows);
  }
  history_.record().rows_produced = outcome_.rows->rows;
  history_.End(elapsed_);
}

StatementCursor::~StatementCursor() {
  // First, so that a warehouse that has waited for this statement can free all its memory.
  run_.EndQuery();
  history_.End(elapsed_);
}

Outcome StatementCursor::Start(std::string_view sql, const Parameters& parameters) {
  const syntax::Statement statement = syntax::ParseStatement(sql, parameters);
  if (!std::holds_alternative<syntax::QueryPtr>(statement)) return RunStatement(statement, run_);
  if (std::optional<Schema> schema = reuse_.Find(sql, parameters)) {
    return {.schema = std::move(*schema)};
  }
  Outcome outcome = RunStatement(statement, run_);
  reuse_.BeginRecording(outcome.schema);
  return outcome;
}

template <typename Rows>
std::optional<Rows> StatementCursor::ComputeBatch(std::optional<Rows> (StatementRun::*next)()) {
  const Timer::time_point begin = Timer::now();
  std::optional<Rows> batch;
  run_.compute().Run([&] {
    batch = (run_.*next)();
    if (!batch) run_.EndQuery();
  });
  work_ += Timer::now() - begin;
  if (batch) {
    reuse_.Record(*batch, work_);
  } else {
    reuse_.Store();
  }
  return batch;
}

template <typename Get>
auto StatementCursor::Counting(Get get) {
  const Timer::time_point begin = Timer::now();
  auto batch = get();
  if (batch) {
    elapsed_ = Timer::now() - run_.started();
    history_.record().rows_produced += batch->rows;
  } else {
    elapsed_ += Timer::now() - begin;
    history_.End(elapsed_);
  }
  return batch;
}

std::optional<Batch> StatementCursor::Fetch() {
  if (outcome_.rows) {
    if (outcome_.rows->rows == 0) return std::nullopt;
    return std::exchange(*outcome_.rows, {});
  }
  return Counting([&] {
    return run_.result_reused() ? reuse_.Replay() : ComputeBatch(&StatementRun::NextBatch);
  });
}

std::optional<PackedBatch> StatementCursor::FetchPacked() {
  if (!outcome_.rows && !run_.result_reused()) {
    return Counting([&] { return ComputeBatch(&StatementRun::NextPackedBatch); });
  }
  const std::optional<Batch> batch = Fetch();
  return batch ? std::optional(PackedBatch::Of(*batch)) : std::nullopt;
}

void StatementCursor::EndWithCurrentError() {
  run_.EndQuery();
  history_.EndWithCurrentError();
}

StatementProfile StatementCursor::CurrentProfile() const { return ProfileOf(run_, elapsed_); }

}  // namespace drumlin
