#include "tests/history/subject.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace drumlin::history {
namespace {

constexpr size_t kLogLinesShown = 12;

std::string Surplus(const Lines& of, const Lines& over) {
  Lines surplus;
  std::ranges::set_difference(of, over, std::back_inserter(surplus));
  std::string text;
  for (const std::string& line : surplus) text += " (" + line + ")";
  return text;
}

}  // namespace

void Require(bool holds, const std::string& expectation) {
  if (!holds) throw std::runtime_error("expected " + expectation);
}

void RequireSame(Lines actual, Lines expected) {
  std::ranges::sort(actual);
  std::ranges::sort(expected);
  Require(actual == expected, "other rows\nmissing:" + Surplus(expected, actual) +
                                  "\nsurplus:" + Surplus(actual, expected));
}

Lines ReadLines(Result& result) {
  Lines lines;
  while (const auto batch = result.Next()) {
    for (size_t row = 0; row < batch->rows(); ++row) {
      std::string& line = lines.emplace_back();
      for (size_t column = 0; column < result.columns().size(); ++column) {
        line += (column > 0 ? "," : "") + batch->Text(row, column).value_or("NULL");
      }
    }
  }
  return lines;
}

int Setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoi(text) : otherwise;
}

std::string SaveLog(const Lines& log, const std::string& path) {
  std::ofstream file(path);
  std::string end;
  for (size_t i = 0; i < log.size(); ++i) {
    file << log[i] << '\n';
    if (i + kLogLinesShown >= log.size()) end += log[i] + '\n';
  }
  return end;
}

Subject::Subject(std::string folder) : folder_(std::move(folder)) { Reopen(); }

void Subject::Reopen() {
  Note("open");
  writer_.reset();
  observer_.reset();
  const Database database(folder_, {.threads = 2, .clock = [this] { return clock(); }});
  writer_ = database.Connect();
  observer_ = database.Connect();
  // The model catches any stale result that the writer reuses. The observer always reads the files.
  observer_->Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
}

Lines Subject::Run(Connection& connection, const std::string& sql) {
  log_.push_back(sql + (&connection == &writer() ? ";" : ";  -- in the second session"));
  Result result = connection.Execute(sql);
  last_statement_id_ = result.statement_id();
  return ReadLines(result);
}

Lines Subject::Query(const std::string& sql) {
  Result result = writer().Execute(sql);
  return ReadLines(result);
}

bool Subject::Attempt(Verdict verdict, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const bool is_refusal = error.kind() == ErrorKind::kBinding ||
                            error.kind() == ErrorKind::kData ||
                            error.kind() == ErrorKind::kConflict;
    if (verdict == Verdict::kAnswers || !is_refusal) throw;
    Note(std::string("failed: ") + error.what());
    return false;
  }
  Require(verdict != Verdict::kFails, "an error");
  return true;
}

bool Subject::Attempt(Verdict verdict, const std::string& sql) {
  return Attempt(verdict, [&] { Run(sql); });
}

void Subject::Expect(Verdict verdict, const std::string& query, const Lines& rows) {
  Lines actual;
  if (Attempt(verdict, [&] { actual = Run(query); })) RequireSame(actual, rows);
}

uint64_t Subject::BytesOfDataFiles() const {
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder_ + "/data")) {
    bytes += file.file_size();
  }
  return bytes;
}

}  // namespace drumlin::history
