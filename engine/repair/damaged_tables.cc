#include "engine/repair/damaged_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "drumlin/plain_text.h"
#include "engine/lookup.h"
#include "storage/catalog/keyring.h"
#include "storage/catalog/timeline.h"
#include "storage/maintenance/recovery.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

using DamagedTable = CheckReport::DamagedTable;

std::string InQuotes(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// As StatementRun::QualifyArgument reads it, in this session and in a new one.
std::string AsArgument(const StatementRun& run, const QualifiedName& name) {
  if (name.table.find_first_of("./\"") == std::string::npos && !name.table.starts_with('-') &&
      SameName(name, QualifiedName{name.table}) &&
      SameName(name, run.QualifyArgument(name.table))) {
    return name.table;
  }
  return fmt::format("{}.{}.{}", InQuotes(name.database), InQuotes(name.schema),
                     InQuotes(name.table));
}

// Runs `work`, and gives up where the catalog is damaged, which the check has reported.
void AsFarAsReadable(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption) throw;
  }
}

class Survey {
 public:
  explicit Survey(StatementRun& run) : run_(run), storage_(run.storage()), view_(storage_) {}

  // Adds nothing for a table that is gone for good.
  void Add(int64_t table_id, std::span<const VersionRange> damaged);
  std::vector<DamagedTable> Finish() &&;

 private:
  // The latest point at which a version was in force: the last that the fail-safe will reach.
  struct End {
    int64_t version = 0;
    int64_t micros = 0;
  };

  void AddRecovery(const TableSummary& table, int64_t version, End end, DamagedTable& out);
  QualifiedName FreeName(const TableSummary& table);

  StatementRun& run_;
  const Storage& storage_;
  const Storage::View view_;
  std::vector<DamagedTable> tables_;
  std::vector<QualifiedName> proposed_;
};

void Survey::Add(int64_t table_id, std::span<const VersionRange> damaged) {
  const TableSummary table = view_.SummaryOf(table_id);
  const std::optional<int64_t> earliest_micros = EarliestRecoverable(storage_, table_id);
  if (!earliest_micros) return;
  DamagedTable& out =
      tables_.emplace_back(DamagedTable{.table = DisplayName(table.name),
                                        .is_dropped = table.dropped_micros.has_value(),
                                        .version = table.version});
  const std::vector<TableVersionSummary> versions = view_.ListVersions(table_id, Reach::kUnpurged);
  std::optional<End> end;
  uint64_t later_changes = 0;
  for (size_t i = versions.size(); i-- > 0 && (!end || end->micros >= *earliest_micros);) {
    const CommitRecord& commit = versions[i].commit;
    const auto holds = [&](const VersionRange& range) { return range.Holds(commit.version); };
    if (versions[i].is_absent || std::ranges::any_of(damaged, holds)) {
      end = {commit.version - 1, commit.time_micros - 1};
      later_changes += versions[i].changed_rows ? 1 : 0;
      continue;
    }
    out.last_whole_version = commit.version;
    out.committed_on = DescribeTime(commit.time_micros);
    out.rows = versions[i].rows;
    out.later_changes = later_changes;
    if (end) AddRecovery(table, commit.version, *end, out);
    return;
  }
}

void Survey::AddRecovery(const TableSummary& table, int64_t version, End end, DamagedTable& out) {
  if (ReadRole(storage_.catalog()).is_secondary()) return;
  // After a promotion, a time between two refresh points stands for the earlier.
  const int64_t reached = view_.AtTime(end.micros).version;
  if (reached < version || reached > end.version) return;
  const std::optional<QualifiedName> name_then = NameOfTableAt(storage_, table.id, reached);
  if (!name_then) return;
  out.recover_table = AsArgument(run_, *name_then);
  out.recover_at = DescribeTime(end.micros);
  out.recover_command =
      fmt::format("drumlin recover {} {} --at {} --as {}", ShellWord(storage_.folder()),
                  ShellWord(out.recover_table), ShellWord(out.recover_at),
                  ShellWord(AsArgument(run_, FreeName(table))));
  if (const auto root = storage_.catalog().keys().root()) {
    out.recover_command += " --key-file " + ShellWord(root->path);
  }
}

QualifiedName Survey::FreeName(const TableSummary& table) {
  QualifiedName name = table.name;
  if (!view_.FindNamespace({name.database, name.schema})) name = {};
  const auto is_this = [&](const QualifiedName& other) { return SameName(name, other); };
  name.table = table.name.table + "_recovered";
  for (int number = 2; view_.KindOf(name) || std::ranges::any_of(proposed_, is_this); ++number) {
    name.table = fmt::format("{}_recovered_{}", table.name.table, number);
  }
  return proposed_.emplace_back(name);
}

std::vector<DamagedTable> Survey::Finish() && {
  std::ranges::stable_sort(tables_, {},
                           [](const DamagedTable& table) { return FoldName(table.table); });
  return std::move(tables_);
}

}  // namespace

std::vector<DamagedTable> FindDamagedTables(StatementRun& run, std::span<const int64_t> file_ids) {
  if (file_ids.empty()) return {};
  std::vector<DamagedTable> tables;
  AsFarAsReadable([&] {
    Survey survey(run);
    for (const auto& table : VersionsHolding(run.storage(), file_ids)) {
      run.ThrowIfCancelled();
      AsFarAsReadable([&] { survey.Add(table.first, table.second); });
    }
    tables = std::move(survey).Finish();
  });
  return tables;
}

}  // namespace drumlin
