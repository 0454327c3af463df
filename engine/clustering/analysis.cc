#include "engine/clustering/analysis.h"

#include <algorithm>
#include <filesystem>

#include "core/ascii.h"
#include "core/error.h"
#include "engine/clustering/notes.h"
#include "engine/statement_run.h"
#include "io/parquet/parquet_table.h"
#include "layout/depth.h"
#include "layout/key_sample.h"
#include "layout/partition_ranges.h"
#include "planner/plan_builder.h"
#include "planner/pruning.h"
#include "planner/syntax/grammar.h"

namespace drumlin {
namespace {

// For work on a text that is no part of the statement's, where a position would point astray.
template <typename Work>
auto Quoting(std::string_view what, const std::string& text, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.position()) throw;
    Fail(error.kind(), "in the {} '{}': {}", what, text, error.what());
  }
}

// The table's own key comes with the ranks that its partitions were sorted by.
ClusteringKey ChooseKey(const TableSnapshot& table, const std::optional<std::string>& text) {
  std::optional<ClusteringKey> own;
  const auto* stored = dynamic_cast<const StoredTable*>(&table);
  if (stored != nullptr && stored->definition().clustering.key != nullptr) {
    own = ClusteringKey::Of(*stored->definition().clustering.key, stored->definition());
  }
  if (!text) {
    Invariant(own.has_value(), "a key is given where the table has none");
    return *own;
  }
  ClusteringKey key =
      Quoting("key", *text, [&] { return ClusteringKey::Bind(*text, table.schema()); });
  const auto is_same_term = [](const KeyTerm& a, const KeyTerm& b) {
    const auto is_same = [](const auto& x, const auto& y) { return Equivalent(*x, *y); };
    return a.curve == b.curve && std::ranges::equal(a.arguments, b.arguments, is_same);
  };
  return own && std::ranges::equal(own->terms(), key.terms(), is_same_term) ? *own : key;
}

PlanPtr PlanFilter(StatementRun& run, const std::shared_ptr<const TableSnapshot>& table,
                   const std::string& condition) {
  syntax::TokenCursor tokens(condition);
  syntax::Select select{.where = syntax::ParseExpression(tokens)};
  if (tokens.Peek().kind != syntax::TokenKind::kEnd)
    tokens.FailExpected("the end of the condition");
  select.items.emplace_back(syntax::Star{});
  select.from = {.source = syntax::GivenRows{MakeScan(table), {table->name()}}};
  // Without the engine's functions, so that a condition cannot call the one that it is given to.
  const StatementContext context{.start_time_us = run.context().start_time_us};
  return PlanQuery({.body = std::move(select)}, run, context);
}

void MarkScanned(const Plan& plan, const TableSnapshot& table, std::vector<bool>& scanned) {
  for (const PlanPtr& input : plan.inputs) MarkScanned(*input, table, scanned);
  const auto* scan = std::get_if<ScanPlan>(&plan.step);
  if (scan == nullptr || scan->table.get() != &table) return;
  const std::vector<Match> verdicts = Prune(scan->filter, table.zones());
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i] != Match::kNoRow) scanned[i] = true;
  }
}

// Those that a query with the filter would open. `files` is null unless they count as partitions,
// and then a file is opened whole.
std::vector<size_t> ChoosePartitions(StatementRun& run,
                                     const std::shared_ptr<const TableSnapshot>& table,
                                     const std::string& filter, const ParquetTable* files) {
  std::vector<bool> scanned(table->zones().size());
  MarkScanned(*Quoting("condition", filter, [&] { return PlanFilter(run, table, filter); }), *table,
              scanned);
  std::vector<bool> opened(files == nullptr ? 0 : files->file_count());
  for (size_t i = 0; files != nullptr && i < scanned.size(); ++i) {
    if (scanned[i]) opened[files->FileOf(i)] = true;
  }
  std::vector<size_t> chosen;
  for (size_t i = 0; i < scanned.size(); ++i) {
    if (files == nullptr ? scanned[i] : opened[files->FileOf(i)]) chosen.push_back(i);
  }
  return chosen;
}

KeyRanges RangesByFile(const KeyRanges& ranges, const ParquetTable& files,
                       const std::optional<std::span<const size_t>>& chosen) {
  std::vector<size_t> groups(ranges.size());
  for (size_t i = 0; i < groups.size(); ++i) groups[i] = files.FileOf(chosen ? (*chosen)[i] : i);
  return MergeRanges(ranges, groups);
}

ClusteringReport Analyse(StatementRun& run, const std::shared_ptr<const TableSnapshot>& table,
                         const ClusteringSettings& settings) {
  const auto* files = settings.unit == ParquetUnit::kFile
                          ? dynamic_cast<const ParquetTable*>(table.get())
                          : nullptr;
  ClusteringKey key = ChooseKey(*table, settings.key);
  RangeOptions options{
      .exact = settings.exact,
      .cancelled = &run.cancelled(),
      .on_progress = [&](uint64_t done, uint64_t all) { run.ReportFraction(done, all); }};
  std::vector<size_t> chosen;
  if (settings.filter) {
    chosen = ChoosePartitions(run, table, *settings.filter, files);
    options.partitions = chosen;
  }
  const bool is_ranked_by_sample = key.needs_ranks();
  if (is_ranked_by_sample) {
    key = RankedByTable(key, *table, {.memory = &run.memory(), .cancelled = options.cancelled});
  }
  PartitionRanges found = RangesOf(*table, key, options);
  const size_t measured = found.ranges.size();
  if (files != nullptr) found.ranges = RangesByFile(found.ranges, *files, options.partitions);

  ClusteringReport report{.key = key.text(),
                          .depth = MeasureDepth(found.ranges),
                          .ranges = DrawRanges(found.ranges, settings.max_drawn_ranges)};
  report.notes = NotesOn({.table = *table,
                          .key = key,
                          .found = found,
                          .depth = report.depth,
                          .measured = measured,
                          .exact = settings.exact,
                          .by_file = files != nullptr,
                          .is_ranked_by_sample = is_ranked_by_sample});
  return report;
}

// NULL and '' stand for an argument that is left out.
std::optional<std::string> OptionalText(const EngineCall& call, size_t argument) {
  if (argument >= call.arguments.size() || call.arguments[argument].is_null()) return std::nullopt;
  const std::string& text = call.Text(argument);
  return TrimAsciiBlanks(text).empty() ? std::nullopt : std::optional(text);
}

ClusteringReport AnalyseCall(const EngineCall& call) {
  const ClusteringSettings settings{
      .key = OptionalText(call, 1), .filter = OptionalText(call, 2), .max_drawn_ranges = 0};
  try {
    return AnalyseTable(call.run, call.Text(0), settings);
  } catch (const Error& error) {
    using enum ErrorKind;
    const ErrorKind kind = error.kind() == kUsage ? kBinding : error.kind();
    if (kind != kBinding && kind != kSyntax && kind != kUnsupported && kind != kData) throw;
    throw Error(kind, error.what(), call.at);
  }
}

}  // namespace

ClusteringReport AnalyseTable(StatementRun& run, std::string_view table,
                              const ClusteringSettings& settings) {
  const std::shared_ptr<const StoredTable> stored = run.RequireTable(run.QualifyArgument(table));
  const std::string name = DisplayName(stored->summary().name);
  if (!settings.key && stored->definition().clustering.key == nullptr) {
    Fail(ErrorKind::kBinding,
         "table \"{}\" has no clustering key; name a key to measure it by, such as '{}', or give "
         "it one with ALTER TABLE ... CLUSTER BY",
         name, stored->schema()[0].name);
  }
  ClusteringReport report = Analyse(run, stored, settings);
  report.table = name;
  return report;
}

ClusteringReport AnalyseFiles(StatementRun& run, const std::string& path,
                              const ClusteringSettings& settings) {
  const auto files =
      ParquetTable::Open(path, std::filesystem::path(path).stem(), settings.folder_columns);
  if (!settings.key) {
    Fail(ErrorKind::kUsage,
         "Parquet files have no clustering key; name a key to measure them by, such as '{}'",
         files->schema()[0].name);
  }
  ClusteringReport report = Analyse(run, files, settings);
  report.table = path;
  return report;
}

Value ClusteringInformation(const EngineCall& call) {
  return Value::Varchar(ToJson(AnalyseCall(call)));
}

Value ClusteringDepthOf(const EngineCall& call) {
  return Value::Double(AnalyseCall(call).depth.average_depth);
}

}  // namespace drumlin
