#include "engine/cursor.h"

#include <utility>

#include "engine/statement_profile.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

using Timer = StatementRun::Timer;

TypeFamily FamilyOf(Type type) {
  switch (type.id) {
    case TypeId::kNull:
      break;
    case TypeId::kBoolean:
      return TypeFamily::kBoolean;
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInteger:
    case TypeId::kBigInt:
      return TypeFamily::kInteger;
    case TypeId::kDecimal:
      return TypeFamily::kDecimal;
    case TypeId::kFloat:
    case TypeId::kDouble:
      return TypeFamily::kFloating;
    case TypeId::kDate:
      return TypeFamily::kDate;
    case TypeId::kTime:
      return TypeFamily::kTime;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TypeFamily::kTimestamp;
    case TypeId::kVarchar:
      return TypeFamily::kVarchar;
    case TypeId::kBinary:
      return TypeFamily::kBinary;
  }
  return TypeFamily::kNull;
}

}  // namespace

std::vector<ResultColumn> DescribeColumns(const Schema& schema) {
  std::vector<ResultColumn> columns;
  columns.reserve(schema.size());
  for (const Field& field : schema) {
    columns.push_back({field.name, ToString(field.type), FamilyOf(field.type)});
  }
  return columns;
}

Cursor::Cursor(std::shared_ptr<Session> session, std::string_view sql, const Parameters& parameters)
    : run_(std::move(session)), history_(run_, sql, parameters) {
  run_.views().SetStatementBytes(sql.size());
  try {
    run_.Execute([&] { outcome_ = Start(sql, parameters); });
  } catch (...) {
    history_.EndWithCurrentError();
    throw;
  }
  columns_ = DescribeColumns(outcome_.schema);
  work_ = elapsed_ = Timer::now() - run_.started();
  if (!outcome_.rows) return;
  if (outcome_.is_status)
    rows_changed_ = history_.CountChangedRows(outcome_.schema, *outcome_.rows);
  history_.record().rows_produced = outcome_.rows->rows;
  history_.End(elapsed_);
}

Cursor::~Cursor() {
  // First, so that a warehouse that has waited for this statement can free all its memory.
  run_.EndQuery();
  history_.End(elapsed_);
}

Outcome Cursor::Start(std::string_view sql, const Parameters& parameters) {
  const syntax::Statement statement = syntax::ParseStatement(sql, parameters);
  if (!std::holds_alternative<syntax::QueryPtr>(statement)) return RunStatement(statement, run_);
  if (std::optional<Schema> schema = reuse_.Find(sql, parameters)) {
    return {.schema = std::move(*schema)};
  }
  Outcome outcome = RunStatement(statement, run_);
  reuse_.BeginRecording(outcome.schema);
  return outcome;
}

std::optional<Batch> Cursor::ComputeBatch() {
  const Timer::time_point begin = Timer::now();
  std::optional<Batch> batch;
  run_.compute().Run([&] {
    batch = run_.NextBatch();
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

std::optional<Batch> Cursor::Fetch() {
  if (outcome_.rows) {
    ended_ = true;
    return outcome_.rows->rows > 0 ? std::move(outcome_.rows) : std::nullopt;
  }
  const Timer::time_point begin = Timer::now();
  std::optional<Batch> batch = run_.result_reused() ? reuse_.Replay() : ComputeBatch();
  ended_ = !batch;
  elapsed_ = ended_ ? elapsed_ + (Timer::now() - begin) : Timer::now() - run_.started();
  if (batch) {
    history_.record().rows_produced += batch->rows;
  } else {
    history_.End(elapsed_);
  }
  return batch;
}

std::shared_ptr<const Batch> Cursor::Next() {
  if (failure_) std::rethrow_exception(failure_);
  if (ended_) return nullptr;
  try {
    std::optional<Batch> batch = Fetch();
    return batch ? std::make_shared<const Batch>(std::move(*batch)) : nullptr;
  } catch (...) {
    failure_ = std::current_exception();
    run_.EndQuery();
    history_.EndWithCurrentError();
    throw;
  }
}

StatementProfile Cursor::Profile() const { return ProfileOf(run_, elapsed_); }

}  // namespace drumlin
