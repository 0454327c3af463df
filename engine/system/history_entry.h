// One run's record in the query history, from its start until it is written. One thread at a time.
#pragma once

#include <optional>
#include <string_view>

#include "drumlin/parameter.h"
#include "engine/statement_run.h"
#include "engine/system/statement_record.h"

namespace drumlin {

// Within the handler of the exception that ended the statement.
void NoteCurrentError(StatementRecord& record) noexcept;

class HistoryEntry {
 public:
  // `text` is the statement, or says what a call such as a load does.
  HistoryEntry(StatementRun& run, std::string_view text, const Parameters& parameters = {});
  HistoryEntry(const HistoryEntry&) = delete;
  HistoryEntry& operator=(const HistoryEntry&) = delete;
  ~HistoryEntry();

  StatementRecord& record() { return record_; }
  // Adds the counts of changed rows in a statement's one-row result, and gives their sum. Empty if
  // it has none.
  std::optional<uint64_t> CountChangedRows(const Schema& schema, const Batch& status);

  // For a run whose end may come on another thread: does now what the end would do with the
  // session.
  void LeaveSession() noexcept;

  // The first of these writes the record; destruction does if none has.
  void End(StatementRun::Timer::duration elapsed) noexcept;
  // Within the handler of the exception that ended the run.
  void EndWithCurrentError() noexcept;
  // The same, and throws it on. A lack of memory becomes an Error, which says whether the
  // statement's change stands.
  [[noreturn]] void FailWithCurrentError();

 private:
  StatementRun& run_;
  StatementRecord record_;
  bool has_left_session_ = false;
  bool ended_ = false;
};

// For a call that is no SQL statement: gives what `work` makes of a new run and its record.
template <typename Work>
auto RunRecorded(const std::shared_ptr<Session>& session, std::string_view text, Work work) {
  StatementRun run(session);
  HistoryEntry entry(run, text);
  try {
    run.StartWarehouse();
    return work(run, entry.record());
  } catch (...) {
    entry.FailWithCurrentError();
  }
}

// The same for work that is all within StatementRun::Execute, and takes only the run.
template <typename Work>
auto RunExecuted(const std::shared_ptr<Session>& session, std::string_view text, Work work) {
  return RunRecorded(session, text, [&](StatementRun& run, StatementRecord& /*record*/) {
    decltype(work(run)) report;
    run.Execute([&] { report = work(run); });
    return report;
  });
}

}  // namespace drumlin
