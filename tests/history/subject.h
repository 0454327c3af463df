// The database under test, with a clock that the test sets and a log of all that was done to it.
// A broken expectation is thrown as a std::runtime_error. One thread at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "drumlin/database.h"
#include "tests/history/model.h"

namespace drumlin::history {

void Require(bool holds, const std::string& expectation);
void RequireSame(Lines actual, Lines expected);
Lines ReadLines(Result& result);

// A number from the environment.
int Setting(const char* variable, int otherwise);
// Writes the whole log to `path`, and returns its end.
std::string SaveLog(const Lines& log, const std::string& path);

class Subject {
 public:
  explicit Subject(std::string folder);

  // Closes the database first, which abandons an open transaction.
  void Reopen();
  Connection& writer() { return *writer_; }
  // A second session, which never writes.
  Connection& observer() { return *observer_; }

  Lines Run(const std::string& sql) { return Run(writer(), sql); }
  Lines Run(Connection& connection, const std::string& sql);
  // As Run, for the checks after every step, which would crowd the log.
  Lines Query(const std::string& sql);
  // Whether `call` succeeded, as `verdict` must allow. An internal error is never allowed.
  bool Attempt(Verdict verdict, const std::function<void()>& call);
  bool Attempt(Verdict verdict, const std::string& sql);
  void Expect(Verdict verdict, const std::string& query, const Lines& rows);

  uint64_t BytesOfDataFiles() const;
  const std::string& last_statement_id() const { return last_statement_id_; }

  int64_t clock() const { return clock_; }
  void MoveClock(int64_t by) { clock_ += by; }

  void Note(const std::string& text) { log_.push_back("-- " + text); }
  const Lines& log() const { return log_; }

 private:
  const std::string folder_;
  std::atomic<int64_t> clock_ = 20'000 * kDay;
  std::optional<Connection> writer_;
  std::optional<Connection> observer_;
  std::string last_statement_id_;
  Lines log_;
};

}  // namespace drumlin::history
