#include "engine/system/history_entry.h"

#include <new>
#include <utility>

#include "engine/background_reclusterer.h"
#include "engine/results/encoded_parameters.h"
#include "engine/statement_profile.h"

namespace drumlin {
namespace {

// A statement scans once for each of its sets of parameters, and must not fill the history.
constexpr size_t kMaxScans = 1000;

constexpr std::pair<std::string_view, uint64_t StatementRecord::*> kChangedRows[] = {
    {"number of rows inserted", &StatementRecord::rows_inserted},
    {"number of rows updated", &StatementRecord::rows_updated},
    {"number of rows deleted", &StatementRecord::rows_deleted},
};

// Made ahead, since throwing a copy needs no memory. Never destroyed, as a statement may fail while
// the process exits.
const Error* const kNoMemory = new Error(
    ErrorKind::kOutOfMemory, "the system has no more memory to give; set a lower memory limit");
const Error* const kNoMemoryToReport =
    new Error(ErrorKind::kOutOfMemory,
              "the change has been committed, but the system had no memory left to report it");

void NoteError(ErrorKind kind, const char* message, StatementRecord& record) noexcept {
  record.error_kind = kind;
  try {
    record.error_message = message;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the kind must do.
  }
}

}  // namespace

HistoryEntry::HistoryEntry(StatementRun& run, std::string_view text, const Parameters& parameters)
    : run_(run),
      // One byte more than is kept shows whether the cut would split a character.
      record_{.id = run.id(),
              .start_micros = run.context().start_time_us,
              .text = std::string(text.substr(0, kMaxRecordTextBytes + 1)),
              .parameters = EncodeParameters(parameters),
              .database = run.session().database,
              .schema = run.session().schema,
              .query_tag = run.session().settings.query_tag} {
  if (record_.parameters.size() > kMaxRecordTextBytes) record_.parameters = std::string();
  run_.engine().history().Begin(record_);
}

HistoryEntry::~HistoryEntry() { End(StatementRun::Timer::now() - run_.started()); }

std::optional<uint64_t> HistoryEntry::CountChangedRows(const Schema& schema, const Batch& status) {
  std::optional<uint64_t> changed;
  for (size_t column = 0; column < schema.size(); ++column) {
    for (const auto& [name, count] : kChangedRows) {
      if (schema[column].name != name) continue;
      const uint64_t rows = status.columns[column].values<int64_t>()[0];
      record_.*count += rows;
      changed = changed.value_or(0) + rows;
    }
  }
  return changed;
}

void HistoryEntry::End(StatementRun::Timer::duration elapsed) noexcept {
  if (std::exchange(ended_, true)) return;
  record_.seen_version = run_.seen_version();
  record_.end_micros = record_.start_micros;
  try {
    record_.end_micros = std::max(record_.start_micros, run_.engine().clock().NowMicros());
    record_.profile = ProfileOf(run_, elapsed);
    if (record_.profile.scans.size() > kMaxScans) record_.profile.scans.resize(kMaxScans);
  } catch (const std::exception&) {
    record_.profile = {};  // The history never fails a statement.
  }
  run_.engine().history().End(record_);
  run_.LeaveWarehouse(record_.end_micros);
  LeaveSession();
}

void HistoryEntry::LeaveSession() noexcept {
  if (std::exchange(has_left_session_, true)) return;
  // Every commit and every change of a setting passes here.
  const Session& session = run_.session();
  run_.engine().background().Update(&session,
                                    session.settings.auto_recluster ? session.warehouse : nullptr);
}

void NoteCurrentError(StatementRecord& record) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    NoteError(error.kind(), error.what(), record);
  } catch (const std::bad_alloc&) {
    NoteError(kNoMemory->kind(), kNoMemory->what(), record);
  } catch (...) {
    NoteError(ErrorKind::kInternal, "the statement ended with an exception that is not Drumlin's",
              record);
  }
}

void HistoryEntry::EndWithCurrentError() noexcept {
  for (const auto& changed : kChangedRows) record_.*changed.second = 0;
  NoteCurrentError(record_);
  End(StatementRun::Timer::now() - run_.started());
}

void HistoryEntry::FailWithCurrentError() {
  try {
    try {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kOutOfMemory || !run_.has_committed()) throw;
      throw Error(*kNoMemoryToReport);
    } catch (const std::bad_alloc&) {
      throw Error(run_.has_committed() ? *kNoMemoryToReport : *kNoMemory);
    }
  } catch (...) {
    EndWithCurrentError();
    throw;
  }
}

}  // namespace drumlin
