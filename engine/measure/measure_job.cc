#include "engine/measure/measure_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/error.h"
#include "core/text.h"
#include "drumlin/database.h"
#include "engine/advice/plan_scans.h"
#include "engine/advice/workload_binder.h"
#include "engine/background_reclusterer.h"
#include "engine/measure/answer_check.h"
#include "engine/measure/layouts.h"
#include "engine/measure/machine.h"
#include "engine/measure/summary.h"
#include "layout/advice/replay.h"
#include "layout/statistics/run_order.h"
#include "storage/cache/data_cache.h"
#include "storage/cache/page_cache.h"

namespace drumlin {
namespace {

constexpr uint64_t kMaxRuns = 10'000;
// Up to this share of the pages may outlast an eviction, for a run that is called cold.
constexpr double kMaxResidentFraction = 0.01;
// Below this share of bytes from Drumlin's cache, warm runs get a note.
constexpr double kLeastCachedShare = 0.9;
// Of the progress that is shown, where layouts are built.
constexpr double kBuildingShare = 0.3;
// RANDOM() may give one answer twice by chance.
constexpr int kRepeatsToTrust = 3;

void CheckSettings(const MeasureSettings& settings) {
  if (settings.tables.empty()) Fail(ErrorKind::kUsage, "there is no table to measure");
  if (settings.runs < 1 || settings.runs > kMaxRuns) {
    Fail(ErrorKind::kUsage, "the number of runs must be from 1 to {}, not {}", kMaxRuns,
         settings.runs);
  }
}

std::string IsoTime(int64_t micros) {
  std::string text;
  AppendExact(micros - micros % 1'000'000, Type::Timestamp(), text);
  std::ranges::replace(text, ' ', 'T');
  return text + 'Z';
}

// The lines of the queries to which one remark applies.
class Remark {
 public:
  void Add(uint64_t line) {
    if (count_++ == 0) first_line_ = line;
  }
  void AppendTo(std::vector<std::string>& notes, std::string_view text) const {
    if (count_ == 1)
      notes.push_back(fmt::format("For the query on line {}, {}", first_line_, text));
    if (count_ > 1) {
      notes.push_back(
          fmt::format("For {} queries, the first on line {}, {}", count_, first_line_, text));
    }
  }

 private:
  uint64_t count_ = 0;
  uint64_t first_line_ = 0;
};

class MeasureJob {
 public:
  MeasureJob(StatementRun& run, const MeasureSettings& settings) : run_(run), settings_(settings) {}

  // Does all that needs the catalog. It may be called again, as StatementRun::Execute requires.
  void Prepare() {
    result_ = {.runs = settings_.runs,
               .seed = settings_.seed ? *settings_.seed : std::random_device()(),
               .command = settings_.command,
               .version = std::string(LibraryVersion()),
               .started_at = IsoTime(run_.context().start_time_us),
               .machine = DescribeMachine(run_.threads(), run_.engine().options().device)};
    layouts_ = PinTables(run_, settings_);
    trials_ = TrialsOn(layouts_[0], settings_);
    // Without the open transaction's work, on top of which no further change can be laid.
    site_ = run_.view().FindTableById(layouts_[0].table->summary().id);
    std::vector<TablePtr> tables;
    tables.reserve(layouts_.size());
    for (const Layout& layout : layouts_) tables.push_back(layout.table);
    runner_.emplace(run_, std::move(tables));

    queries_.clear();
    const auto notice = [&](const std::string& message) { run_.ReportNotice(message); };
    for (const WorkloadStatement& statement :
         ReadWorkload(settings_.workload, settings_.text, notice)) {
      run_.ThrowIfCancelled();
      SkipIfAtFault(statement, [&] {
        if (statement.weight == 0) Fail(ErrorKind::kData, "its weight is 0");
        queries_.push_back(runner_->Prepare(statement));
      });
    }
    RequireQueries();
  }

  Measurement Run() {
    BuildTrials();
    for (const Layout& layout : layouts_) result_.tables.push_back(layout.facts);
    CheckAnswers();
    TimeRuns();
    for (size_t i = 0; i < layouts_.size(); ++i) {
      scans_[i].fractions = advisor::Replay(workloads_[i]).OnTable(*layouts_[i].table).fractions;
    }
    Summarize(workloads_[0], scans_, result_);
    if (IsRemote()) BlameDiskCache();
    AddNotes();
    result_.elapsed_seconds =
        std::chrono::duration<double>(StatementRun::Timer::now() - run_.started()).count();
    return std::move(result_);
  }

 private:
  bool IsRemote() const { return run_.storage().store().IsRemote(); }

  void SkipIfAtFault(const WorkloadStatement& statement, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (!IsStatementsFault(error)) throw;
      result_.skipped.push_back(Skipped(statement, error.what(), error.position().value_or(0)));
    }
  }

  void RequireQueries() const {
    if (!queries_.empty()) return;
    if (result_.skipped.empty()) Fail(ErrorKind::kData, "the workload has no statement");
    Fail(ErrorKind::kBinding, "no statement of the workload can be measured on \"{}\"; {}",
         layouts_[0].facts.name, result_.skipped[0].reason);
  }

  void ReportProgress(double done) {
    constexpr uint64_t kSteps = 1000;
    run_.ReportFraction(static_cast<uint64_t>(done * kSteps), kSteps);
  }

  // Checking the answers counts as the first pass.
  void ReportPass(size_t pass, size_t done, size_t total) {
    const double passes =
        static_cast<double>(pass) + static_cast<double>(done) / static_cast<double>(total);
    ReportProgress(std::lerp(trials_.empty() ? 0 : kBuildingShare, 1.0,
                             passes / static_cast<double>(settings_.runs + 1)));
  }

  void BuildTrials() {
    for (size_t i = 0; i < trials_.size(); ++i) {
      layouts_.push_back(
          BuildTrial(run_, {run_.storage(), site_}, layouts_[0], trials_[i], [&](double done) {
            ReportProgress(kBuildingShare * (static_cast<double>(i) + done) /
                           static_cast<double>(trials_.size()));
          }));
    }
  }

  // Runs each query once on each layout, untimed, and drops those that fail on the first.
  void CheckAnswers() {
    workloads_.resize(layouts_.size());
    scans_.resize(layouts_.size());
    std::vector<PreparedQuery> prepared = std::exchange(queries_, {});
    for (size_t i = 0; i < prepared.size(); ++i) {
      std::optional<Answer> first;
      SkipIfAtFault(prepared[i].statement,
                    [&] { first = AnswerOn(*runner_, prepared[i], layouts_[0].table); });
      if (first) CheckOtherLayouts(queries_.emplace_back(std::move(prepared[i])), *first);
      ReportPass(0, i + 1, prepared.size());
    }
    RequireQueries();
  }

  void CheckOtherLayouts(const PreparedQuery& query, const Answer& first) {
    using enum Agreement::Kind;
    const WorkloadStatement& statement = query.statement;
    result_.queries.push_back(
        {.sql = statement.sql, .line = statement.line, .weight = statement.weight});
    Record(statement, 0, first);
    Agreement::Kind worst = kSame;
    std::vector<AnswerDifference> differences;
    for (size_t i = 1; i < layouts_.size(); ++i) {
      const Answer answer = AnswerOnOther(query, layouts_[i]);
      Record(statement, i, answer);
      Agreement agreement = CompareAnswers(*runner_, first, answer);
      worst = std::max(worst, agreement.kind);
      if (agreement.kind == kDifferent) {
        differences.push_back({result_.queries.size() - 1, i, std::move(agreement.detail)});
      }
    }
    if (worst == kFreeChoice) free_choices_.Add(statement.line);
    if (worst == kUnchecked) unchecked_.Add(statement.line);
    if (worst != kDifferent) return;
    if (IsRepeatable(query, first)) {
      std::ranges::move(differences, std::back_inserter(result_.differences));
    } else {
      unrepeatable_.Add(statement.line);
    }
  }

  // Skipping the query here would hide that the tables differ.
  Answer AnswerOnOther(const PreparedQuery& query, const Layout& layout) {
    try {
      return AnswerOn(*runner_, query, layout.table);
    } catch (const Error& error) {
      if (!IsStatementsFault(error)) throw;
      Fail(error.kind(), "the query on line {} runs on \"{}\", but not on \"{}\": {}",
           query.statement.line, layouts_[0].facts.name, layout.facts.name, error.what());
    }
  }

  bool IsRepeatable(const PreparedQuery& query, const Answer& first) {
    for (int i = 0; i < kRepeatsToTrust; ++i) {
      const Answer again = AnswerOn(*runner_, query, layouts_[0].table);
      if (CompareAnswers(*runner_, first, again).kind == Agreement::Kind::kDifferent) return false;
    }
    return true;
  }

  void Record(const WorkloadStatement& statement, size_t layout, const Answer& answer) {
    const LayoutReads& reads = answer.query.reads;
    result_.queries.back().tables.push_back({.partitions_scanned = reads.partitions_scanned,
                                             .bytes_scanned = reads.bytes_scanned,
                                             .rows = answer.digest.rows()});
    scans_[layout].partitions_total.push_back(reads.partitions_total);

    const StoredTable& table = *layouts_[layout].table;
    WorkloadQuery bound{statement.sql, statement.name, statement.weight, statement.at_micros};
    const auto collect = [&](const Plan& plan) {
      const auto is_layout = [&](const TableSnapshot& scanned) { return &scanned == &table; };
      std::ranges::move(ScansIn(plan, is_layout, table.schema().size(), runner_->execution()),
                        std::back_inserter(bound.scans));
    };
    for (const PlannedQuery::Subquery& subquery : answer.query.subqueries) collect(*subquery.plan);
    collect(*answer.query.plan);
    workloads_[layout].push_back(std::move(bound));
  }

  void TimeRuns() {
    result_.is_cold = settings_.cold;
    if (settings_.cold) {
      // So that each layout has a figure, also if the first eviction fails.
      for (size_t i = 0; i < layouts_.size(); ++i) Evict(i, {});
    }
    timings::RunOrder order(queries_.size(), layouts_.size(), result_.seed);
    for (size_t run = 1; run <= settings_.runs; ++run) {
      const std::vector<timings::Turn> turns = order.NextRun();
      for (size_t i = 0; i < turns.size(); ++i) {
        TakeTurn(turns[i]);
        ReportPass(run, i + 1, turns.size());
      }
    }
    if (result_.is_cold) return;
    for (MeasuredQuery& query : result_.queries) {
      for (MeasuredQuery::OnTable& on_table : query.tables) on_table.cold_ms.clear();
    }
  }

  // The cold run warms the cache for the warm one. So no layout is crowded out of it by the others,
  // and no lucky placement of its chunks in memory lasts from run to run.
  void TakeTurn(timings::Turn turn) {
    const PreparedQuery& query = queries_[turn.query];
    MeasuredQuery::OnTable& times = result_.queries[turn.query].tables[turn.layout];
    run_.compute().DropResidentChunks();
    if (result_.is_cold) Evict(turn.layout, query.other_tables);
    LayoutReads cold_reads;
    times.cold_ms.push_back(Time(query, layouts_[turn.layout].table, cold_reads));
    times.warm_ms.push_back(Time(query, layouts_[turn.layout].table, warm_reads_));
  }

  void Evict(size_t layout, std::span<const TablePtr> other_tables) {
    const StoredTable& table = *layouts_[layout].table;
    const double left = IsRemote() ? EmptyDiskCache(table) : EvictPages(table, other_tables);
    std::optional<double>& most = result_.tables[layout].resident_fraction;
    most = std::max(most.value_or(0), left);
  }

  // Both give the share that is left, and note a failure.
  double EvictPages(const StoredTable& table, std::span<const TablePtr> other_tables) {
    const Store& store = run_.storage().store();
    Residency left = EvictFromPageCache(store, table);
    for (const TablePtr& other : other_tables) left += EvictFromPageCache(store, *other);
    if (left.fraction() > kMaxResidentFraction) result_.is_cold = false;
    return left.fraction();
  }

  double EmptyDiskCache(const StoredTable& table) {
    if (run_.cache()->Clear()) return 0;
    result_.is_cold = false;
    const auto stored = static_cast<double>(std::max<uint64_t>(table.summary().stored_bytes, 1));
    return std::min(1.0, static_cast<double>(run_.cache()->disk_bytes()) / stored);
  }

  // A summary puts a failed eviction down to the page cache.
  void BlameDiskCache() {
    const auto blame = [](MeasureVerdict& verdict) {
      if (verdict.finding != MeasureFinding::kNotCold) return;
      verdict.reason =
          "The warehouse's disk cache could not be emptied, so no run was cold. Its "
          "folder may be read-only, or belong to another user.";
    };
    blame(result_.cold);
    for (MeasuredShape& shape : result_.shapes) blame(shape.cold);
  }

  // In milliseconds, from the text to the last row.
  double Time(const PreparedQuery& query, const TablePtr& layout, LayoutReads& reads) {
    const auto start = StatementRun::Timer::now();
    runner_->Run(runner_->Plan(query, layout).plan, layout.get(), reads,
                 [](const Batch& /*batch*/) { return true; });
    // A ratio needs a time above 0, which a coarse clock may not give.
    const auto elapsed =
        std::max(StatementRun::Timer::now() - start, StatementRun::Timer::duration(1));
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

  void AddNotes() {
    std::vector<std::string>& notes = result_.notes;
    if (IsRemote() && result_.is_cold) {
      notes.emplace_back(
          "Cold runs fetched from the remote store, with the warehouse's memory and disk caches "
          "emptied. The store's own caches can be neither dropped nor seen, and connections to it "
          "stayed open.");
    }
    free_choices_.AppendTo(notes,
                           "the layouts rightly give different rows: a LIMIT or a window has no "
                           "total order, or a floating sum is rounded. The rows that they are "
                           "drawn from are the same.");
    unchecked_.AppendTo(notes,
                        "the layouts give different rows, as a LIMIT or a window without a total "
                        "order or a floating sum may. There were too many rows to check that in "
                        "full.");
    unrepeatable_.AppendTo(notes,
                           "the answer changes from run to run on one table, as with RANDOM(), so "
                           "answers were not compared.");
    for (const Layout& layout : layouts_) {
      if (layout.facts.rows == layouts_[0].facts.rows) continue;
      notes.push_back(
          fmt::format("The tables differ in their number of rows: {} has {}, and {} {}.",
                      layouts_[0].facts.name, fmt::group_digits(layouts_[0].facts.rows),
                      layout.facts.name, fmt::group_digits(layout.facts.rows)));
    }
    const auto scanned = static_cast<double>(warm_reads_.bytes_scanned);
    const auto cached = static_cast<double>(warm_reads_.bytes_from_cache);
    if (cached < kLeastCachedShare * scanned) {
      notes.push_back(fmt::format(
          "Warm runs found only {:.0f}% of their bytes in Drumlin's cache, and read the rest from "
          "the files.",
          100 * cached / scanned));
    }
  }

  StatementRun& run_;
  const MeasureSettings& settings_;
  Measurement result_;

  std::vector<Layout> layouts_;
  std::vector<Trial> trials_;
  TablePtr site_;
  std::optional<QueryRunner> runner_;
  std::vector<PreparedQuery> queries_;

  // For each layout.
  std::vector<std::vector<WorkloadQuery>> workloads_;
  std::vector<ScanFigures> scans_;

  Remark free_choices_;
  Remark unchecked_;
  Remark unrepeatable_;
  LayoutReads warm_reads_;
};

}  // namespace

Measurement MeasureLayouts(StatementRun& run, const MeasureSettings& settings) {
  CheckSettings(settings);
  const BackgroundReclusterer::Pause pause(run.engine().background());
  MeasureJob job(run, settings);
  // Apart, so that no view of the catalog stays open for the length of the runs.
  run.Execute([&] { job.Prepare(); });
  Measurement measurement;
  run.Execute([&] { measurement = job.Run(); });
  return measurement;
}

}  // namespace drumlin
