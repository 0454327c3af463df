#include "engine/advice/table_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/error.h"
#include "core/names.h"
#include "engine/advice/rates.h"
#include "engine/advice/verification.h"
#include "engine/advice/workload_binder.h"
#include "engine/cluster/writing/cluster_sampling.h"
#include "io/parquet/parquet_table.h"
#include "layout/advice/replay.h"
#include "storage/table_rows.h"
#include "storage/write/partition_cutter.h"

namespace drumlin {
namespace {

// More would say little new, and each takes time under every candidate.
constexpr size_t kMaxPastQueries = 5'000;
// Above these, sums of bytes or rows could overflow.
constexpr double kMaxRate = 1e15;
constexpr uint64_t kMaxFullRows = 100'000'000'000'000;
// Of the progress that is shown, where layouts are built afterwards.
constexpr double kAdvisingShare = 0.3;

void CheckRate(std::optional<double> rate, std::string_view what) {
  if (rate && !(*rate >= 0 && *rate <= kMaxRate)) {
    Fail(ErrorKind::kUsage, "{} a day must be from 0 to 1e15, not {}", what, *rate);
  }
}

void CheckSettings(const AdviceSettings& settings, uint64_t rows) {
  if (settings.partition_rows == 0U) Fail(ErrorKind::kUsage, "a partition needs at least one row");
  if (settings.sample_rows == 0U) Fail(ErrorKind::kUsage, "a sample needs at least one row");
  if (settings.full_rows && *settings.full_rows < rows) {
    Fail(ErrorKind::kUsage, "the full table cannot have {} rows, since its extract has {}",
         *settings.full_rows, rows);
  }
  if (settings.full_rows > kMaxFullRows) {
    Fail(ErrorKind::kUsage, "the full table can have at most 1e14 rows, not {}",
         *settings.full_rows);
  }
  CheckRate(settings.rows_per_day, "rows");
  CheckRate(settings.loads_per_day, "loads");
  CheckRate(settings.queries_per_day, "queries");
  if (settings.loads_per_day == 0 && settings.rows_per_day.value_or(0) > 0) {
    Fail(ErrorKind::kUsage, "rows cannot arrive in 0 loads a day");
  }
}

// Of a partition that is cut by size, going by the strings of the table's largest.
uint64_t RowsWithinPartitionBytes(const TableSnapshot& table) {
  const std::vector<uint64_t>& counts = table.zones().row_counts;
  const size_t largest = std::ranges::max_element(counts) - counts.begin();
  double row_bytes = 0;
  for (size_t column = 0; column < table.schema().size(); ++column) {
    const Type type = table.schema()[column].type;
    row_bytes += static_cast<double>(NaturalBytes(type));
    if (!type.IsString() || counts.empty()) continue;
    const Column strings = table.ReadColumn(largest, column);
    uint64_t bytes = 0;
    for (size_t row = 0; row < strings.size(); ++row) {
      if (!strings.IsNull(row)) bytes += strings.values<std::string_view>()[row].size();
    }
    row_bytes += static_cast<double>(bytes) / static_cast<double>(strings.size());
  }
  const auto rows = static_cast<uint64_t>(kPartitionBytes / row_bytes);
  return rows < kBlockRows ? std::max<uint64_t>(rows, 1) : rows - rows % kBlockRows;
}

// With the parts that tell it from a table in the default schema.
std::vector<std::string> PartsOf(const QualifiedName& name) {
  const QualifiedName defaults;
  if (!SameName(name.database, defaults.database)) return {name.database, name.schema, name.table};
  if (!SameName(name.schema, defaults.schema)) return {name.schema, name.table};
  return {name.table};
}

class AdviceJob {
 public:
  AdviceJob(StatementRun& run, const AdviceSettings& settings,
            std::shared_ptr<const TableSnapshot> table, QualifiedName name)
      : run_(run), settings_(settings), table_(std::move(table)), name_(std::move(name)) {
    CheckSettings(settings, RowCount(*table_));
  }

  // With all that does not depend on where the table lies.
  advisor::Question Pose() {
    std::vector<ClusteringKey> tried_keys = BindKeys(settings_.try_keys, table_->schema());
    GatherWorkload();
    AdviceSettings given_rates = settings_;
    if (settings_.loads_per_day == 0) given_rates.rows_per_day = 0;
    return {.table = *table_,
            .name = PartsOf(name_),
            .queries = workload_.queries,
            .rates = EstimateRates(*table_, run_.view(), workload_.queries, given_rates, notes_),
            .tried_keys = std::move(tried_keys),
            .max_derived_keys = settings_.max_candidates,
            .model = {.full_rows = settings_.full_rows,
                      .sample_rows = settings_.sample_rows,
                      .threads = run_.threads(),
                      .memory = &run_.memory(),
                      .cancelled = &run_.cancelled()},
            .models_baseline = settings_.partition_rows || settings_.full_rows,
            .on_progress = [this](double done) { ReportProgress(done * AdvisingShare()); }};
  }

  // `site` is called only to verify.
  Advice Answer(const advisor::Question& question, const std::function<BuildingSite()>& site) {
    Advice advice = advisor::Advise(question);
    advice.table = DisplayName(name_);
    advice.skipped = std::move(workload_.skipped);
    if (!advice.candidates.empty()) std::ranges::move(notes_, std::back_inserter(advice.notes));
    advice.elapsed_seconds =
        std::chrono::duration<double>(StatementRun::Timer::now() - run_.started()).count();
    if (settings_.verify > 0) {
      const auto on_progress = [this](double done) {
        ReportProgress(std::lerp(AdvisingShare(), 1.0, done));
      };
      Verify(run_, question, site(), settings_.verify, on_progress, advice);
    }
    ReportProgress(1);
    return advice;
  }

 private:
  double AdvisingShare() const { return settings_.verify > 0 ? kAdvisingShare : 1; }

  // Threads overtake each other, and a bar should not step back.
  void ReportProgress(double done) {
    constexpr uint64_t kSteps = 1000;
    const std::scoped_lock lock(progress_mutex_);
    progress_ = std::max(progress_, done);
    run_.ReportFraction(static_cast<uint64_t>(progress_ * kSteps), kSteps);
  }

  void GatherWorkload() {
    const WorkloadTarget target{run_.view(), name_, table_, run_.execution()};
    const auto notice = [&](const std::string& message) { run_.ReportNotice(message); };
    workload_ =
        settings_.workload
            ? BindWorkload(ReadWorkload(*settings_.workload, settings_.text, notice), target)
            : RecentQueries(run_.engine().history(), target, kMaxPastQueries);
    std::vector<WorkloadQuery>& queries = workload_.queries;
    if (queries.empty()) RefuseEmptyWorkload();

    const auto timed = static_cast<size_t>(std::ranges::count_if(
        queries, [](const WorkloadQuery& query) { return query.at_micros.has_value(); }));
    if (timed == queries.size()) {
      std::ranges::stable_sort(queries, {}, &WorkloadQuery::at_micros);
    } else if (timed > 0) {
      notes_.push_back(fmt::format(
          "Only {} of the {} queries have a time, so they are taken in the order of the file.",
          timed, queries.size()));
    }
    if (!settings_.workload && queries.size() + workload_.skipped.size() == kMaxPastQueries) {
      notes_.push_back(fmt::format("Only the table's last {} queries count.",
                                   fmt::group_digits(kMaxPastQueries)));
    }
  }

  void RefuseEmptyWorkload() const {
    const std::string name = DisplayName(name_);
    if (!workload_.skipped.empty()) {
      Fail(ErrorKind::kBinding, "no statement of the {} can be used for \"{}\"; {}",
           settings_.workload ? "workload" : "query history", name, workload_.skipped[0].reason);
    }
    if (settings_.workload) Fail(ErrorKind::kData, "the workload has no statement");
    if (table_->zones().size() == 0) return;
    Fail(ErrorKind::kBinding,
         "the query history has no query that reads \"{}\"; run some, or give a file of them with "
         "--workload",
         name);
  }

  StatementRun& run_;
  const AdviceSettings& settings_;
  const std::shared_ptr<const TableSnapshot> table_;
  const QualifiedName name_;
  BoundWorkload workload_;
  std::vector<std::string> notes_;
  std::mutex progress_mutex_;
  double progress_ = 0;
};

double HistoryDays(const TableOptions& options) {
  return static_cast<double>(options.retention_days +
                             (options.kind == TableKind::kPermanent ? kFailSafeDays : 0));
}

}  // namespace

Advice AdviseOnTable(StatementRun& run, std::string_view table, const AdviceSettings& settings) {
  const std::shared_ptr<const StoredTable> stored = run.RequireTable(run.QualifyArgument(table));
  const TableDefinition& definition = stored->definition();
  const TableSummary& summary = stored->summary();
  // Without the open transaction's work, on top of which no further change can be laid.
  const std::shared_ptr<const StoredTable> committed = run.view().FindTableById(summary.id);

  AdviceJob job(run, settings, stored, summary.name);
  advisor::Question question = job.Pose();
  const std::unique_ptr<SampleReaders> readers = ReadersOn(run.cluster());
  question.model.readers = readers.get();
  question.stored_bytes = summary.stored_bytes;
  question.history_days = HistoryDays(summary.options);
  if (summary.clustering.key != nullptr) {
    question.current_key = ClusteringKey::Of(*summary.clustering.key, definition);
    // Reclustering would rank its curves anew.
    if (question.current_key->OutgrownBy(summary.rows)) {
      question.current_key = ClusteringKey::Bind(question.current_key->text(), stored->schema());
    }
    question.current_key_is_kept_up = !summary.clustering.suspended;
  }
  std::optional<uint64_t> rows = settings.partition_rows;
  if (!rows) rows = summary.options.partition_rows;
  if (!rows) rows = run.session().settings.default_partition_rows;
  question.model.partition_rows = rows ? *rows : RowsWithinPartitionBytes(*stored);
  return job.Answer(question, [&] { return BuildingSite{run.storage(), committed}; });
}

Advice AdviseOnParquet(StatementRun& run, const std::string& path, std::string_view table,
                       const AdviceSettings& settings, Storage* scratch) {
  if (!settings.workload) {
    Fail(ErrorKind::kUsage, "Parquet files have no query history; give a workload with --workload");
  }
  const QualifiedName name = run.QualifyArgument(table);
  const std::shared_ptr<const ParquetTable> files =
      ParquetTable::Open(path, name.table, settings.folder_columns);

  AdviceJob job(run, settings, files, name);
  advisor::Question question = job.Pose();
  const std::unique_ptr<SampleReaders> readers =
      ReadersOn(run.cluster(), {path, settings.folder_columns});
  question.model.readers = readers.get();
  for (size_t column = 0; column < files->schema().size(); ++column) {
    question.stored_bytes += static_cast<uint64_t>(advisor::ColumnBytes(*files, column));
  }
  question.history_days = HistoryDays({});
  const std::vector<uint64_t>& counts = files->zones().row_counts;
  question.model.partition_rows =
      settings.partition_rows.value_or(counts.empty() ? 1 : std::ranges::max(counts));
  return job.Answer(question, [&] {
    const QualifiedName site{"site"};
    scratch->Commit(CreateChange{site, TableDefinition::Of(files->schema())}, run.id());
    return BuildingSite{*scratch, Storage::View(*scratch, nullptr, run.cache()).FindTable(site)};
  });
}

}  // namespace drumlin
