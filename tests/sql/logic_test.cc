#include "tests/sql/logic_test.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "drumlin/script.h"

namespace drumlin::logic_test {
namespace {

using Strings = std::vector<std::string>;

// A sum of doubles depends on its order, which depends on partitions and threads.
constexpr double kRelativeTolerance = 1e-10;

Strings Split(std::string_view text, char separator) {
  Strings parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

// `lines` are one paragraph, whose first is line number `line`.
Record ParseRecord(std::span<const std::string> lines, size_t line) {
  Record record{.line = line, .only_with_defaults = lines.front() == "onlyif defaults"};
  const auto refuse = [&](std::string_view why) {
    throw std::runtime_error(fmt::format("line {}: {}", line, why));
  };
  if (record.only_with_defaults) lines = lines.subspan(1);
  if (lines.size() < 2 || lines[1] == "----") refuse("a record needs a heading and then SQL");

  const std::string& heading = lines.front();
  const Strings words = Split(heading, ' ');
  const auto dashes = std::ranges::find(lines, "----");
  record.sql = fmt::to_string(fmt::join(lines.begin() + 1, dashes, "\n"));
  if (dashes != lines.end()) record.expected.assign(dashes + 1, lines.end());
  record.sort_rows = words.back() == "rowsort";

  if (heading == "statement ok") {
    if (dashes != lines.end()) refuse("'statement ok' takes no result");
  } else if (heading == "statement error" || heading == "query error") {
    record.kind = Record::Kind::kError;
  } else if (words[0] == "query" && words.size() == (record.sort_rows ? 3U : 2U) &&
             words[1].find_first_not_of("IRT") == std::string::npos) {
    record.kind = Record::Kind::kQuery;
    record.column_types = words[1];
    if (dashes == lines.end()) refuse("a query needs ---- and then its rows");
  } else {
    refuse(fmt::format("unknown heading '{}'", heading));
  }
  return record;
}

// In memory where the machine allows, as every commit syncs its files.
class ScratchFolder {
 public:
  ScratchFolder() {
    const std::filesystem::path parent =
        access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
    path_ = parent / "drumlin-sql-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Strings ReadRows(Result& result) {
  Strings rows;
  while (const auto batch = result.Next()) {
    for (size_t row = 0; row < batch->rows(); ++row) {
      Strings values;
      for (size_t column = 0; column < result.columns().size(); ++column) {
        const std::string text = batch->Text(row, column).value_or("NULL");
        values.push_back(text.empty() ? "(empty)" : text);
      }
      rows.push_back(fmt::to_string(fmt::join(values, "\t")));
    }
  }
  return rows;
}

bool NearlyEqual(const std::string& a, const std::string& b) {
  const auto parse = [](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' && std::isfinite(value) ? value : NAN;
  };
  return std::abs(parse(a) - parse(b)) <= kRelativeTolerance * std::abs(parse(a));
}

bool SameRow(const std::string& expected_row, const std::string& row, std::string_view types) {
  if (expected_row == row) return true;
  const Strings expected = Split(expected_row, '\t');
  const Strings values = Split(row, '\t');
  if (expected.size() != types.size() || values.size() != types.size()) return false;
  for (size_t i = 0; i < types.size(); ++i) {
    if (expected[i] == values[i]) continue;
    if (types[i] != 'R' || !NearlyEqual(expected[i], values[i])) return false;
  }
  return true;
}

// These return what is wrong, or "".
std::string CheckRows(const Record& record, size_t columns, Strings rows) {
  if (columns != record.column_types.size()) {
    return fmt::format("expected {} columns, but got {}", record.column_types.size(), columns);
  }
  Strings expected = record.expected;
  if (record.sort_rows) {
    std::ranges::sort(expected);
    std::ranges::sort(rows);
  }
  const auto same = [&](const auto& a, const auto& b) {
    return SameRow(a, b, record.column_types);
  };
  if (std::ranges::equal(expected, rows, same)) return "";
  return fmt::format("expected {} rows:\n{}\nbut got {}:\n{}", expected.size(),
                     fmt::join(expected, "\n"), rows.size(), fmt::join(rows, "\n"));
}

std::string CheckError(const Record& record, const Error& error) {
  if (record.kind != Record::Kind::kError || error.kind() == ErrorKind::kInternal) {
    return "unexpected error: " + FormatError(error, record.sql);
  }
  const std::string part = fmt::to_string(fmt::join(record.expected, "\n"));
  if (std::string_view(error.what()).find(part) != std::string_view::npos) return "";
  return fmt::format("expected an error with '{}', but got: {}", part, error.what());
}

std::string CheckRecord(const Record& record, Connection& connection, Findings& findings) {
  try {
    Result result = connection.Execute(record.sql);
    Strings rows = ReadRows(result);
    if (result.profile().device != "cpu") ++findings.offloaded;
    if (!result.profile().workers.empty()) ++findings.distributed;
    if (record.kind == Record::Kind::kStatement) return "";
    if (record.kind == Record::Kind::kError) {
      return fmt::format("expected an error, but got:\n{}", fmt::join(rows, "\n"));
    }
    return CheckRows(record, result.columns().size(), std::move(rows));
  } catch (const Error& error) {
    return CheckError(record, error);
  }
}

bool CanRepeat(const Record& record) {
  return record.sql.starts_with("SELECT") && record.sql.find("LAST_QUERY_ID") == std::string::npos;
}

}  // namespace

std::vector<Record> Parse(std::string_view text) {
  const Strings lines = Split(text, '\n');
  std::vector<Record> records;
  for (auto first = lines.begin(); first != lines.end();) {
    if (first->empty() || first->starts_with('#')) {
      ++first;
      continue;
    }
    const auto end = std::find(first, lines.end(), "");
    records.push_back(ParseRecord({first, end}, first - lines.begin() + 1));
    first = end;
  }
  return records;
}

Findings Run(const std::vector<Record>& records, const std::string& setting, Device device,
             std::shared_ptr<Cluster> cluster) {
  const ScratchFolder folder;
  DatabaseOptions options{.device = device};
  if (setting == kTinyMemory) options.memory_limit_bytes = uint64_t{1} << 20;
  Connection connection = Database(folder.path() + "/db", options).Connect();
  const bool has_defaults = setting.empty() && device == Device::kCpu && cluster == nullptr;
  connection.UseCluster(std::move(cluster));
  connection.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
  if (!setting.empty() && setting != kTinyMemory)
    connection.Execute("ALTER SESSION SET " + setting);
  Findings findings;
  for (const Record& record : records) {
    if (record.only_with_defaults && !has_defaults) continue;
    std::string fault = CheckRecord(record, connection, findings);
    if (fault.empty() && setting == kReuseResults && CanRepeat(record)) {
      fault = CheckRecord(record, connection, findings);
    }
    if (fault.empty()) continue;
    findings.failures.push_back(fmt::format("{}: {}\n{}", record.line, record.sql, fault));
    // What follows would fail only for the lack of its table.
    if (record.kind == Record::Kind::kStatement) break;
  }
  return findings;
}

}  // namespace drumlin::logic_test
