#include "layout/advice/advisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "exec/workers.h"
#include "kernels/row_order.h"
#include "layout/advice/key_ddl.h"
#include "layout/advice/key_search.h"
#include "layout/advice/ranking.h"
#include "layout/advice/shapes.h"
#include "planner/plan_builder.h"
#include "storage/table_rows.h"

namespace drumlin::advisor {
namespace {

constexpr size_t kDrawnCandidates = 5;
// Of the progress that is shown.
constexpr double kSamplingShare = 0.4;
// What a model of every row may be off by: only its cuts and its curves' ranks can differ.
constexpr double kUnsampledError = 0.02;
// A shape must rise by this share of the table too, or a partition more would count as worse.
constexpr double kLeastWorsening = 0.005;

// What can be said without reading the table.
Advice Outline(const Question& question, const Split& split, std::span<const Shape> shapes) {
  Advice advice{.partition_rows = question.model.partition_rows,
                .current_key = question.current_key ? question.current_key->text() : "",
                .queries = split.all.size(),
                .training_queries = split.training.size(),
                .held_out_queries = split.holds_out() ? split.held_out.size() : 0,
                .rows_per_day = question.rates.rows_per_day,
                .loads_per_day = question.rates.loads_per_day,
                .queries_per_day = question.rates.queries_per_day};
  for (const Shape& shape : shapes) {
    advice.shapes.push_back({.name = shape.name,
                             .example_sql = question.queries[shape.queries.members()[0]].sql,
                             .queries = shape.queries.size(),
                             .weight_share = shape.queries.weight() / split.all.weight()});
  }
  advice.baseline.shape_fractions.resize(shapes.size());
  return advice;
}

// A key has reordered the rows, so a time column tells better than their order how they arrived.
std::optional<size_t> ArrivalColumn(const Question& question) {
  return question.current_key ? question.rates.time_column : std::nullopt;
}

LayoutModel Sample(const Question& question, const Replay& replay) {
  std::vector<size_t> columns = replay.filtered_columns();
  const auto add = [&](const ClusteringKey& key) {
    std::ranges::copy(key.columns(), std::back_inserter(columns));
  };
  std::ranges::for_each(question.tried_keys, add);
  if (question.current_key) add(*question.current_key);
  if (const std::optional<size_t> time = ArrivalColumn(question)) columns.push_back(*time);
  ModelOptions options = question.model;
  options.on_progress = [&question](uint64_t done, uint64_t total) {
    question.on_progress(kSamplingShare * static_cast<double>(done) / static_cast<double>(total));
  };
  return {question.table, SortedColumns(std::move(columns)), options};
}

class Study {
 public:
  Study(const Question& question, const Split& split, std::span<const Shape> shapes)
      : question_(question),
        split_(split),
        shapes_(shapes),
        replay_(question.queries),
        model_(Sample(question, replay_)),
        sample_(model_.sample(), model_.sample_rows(), model_.modelled_rows()),
        column_bytes_(question.table.schema().size()) {
    const auto rows = static_cast<double>(model_.modelled_rows());
    const double scale = rows / static_cast<double>(RowCount(question.table));
    size_ = {.rows = rows,
             .partition_rows = static_cast<double>(model_.partition_rows()),
             .stored_bytes = static_cast<double>(question.stored_bytes) * scale};
    for (const size_t column : replay_.read_columns()) {
      column_bytes_[column] = ColumnBytes(question.table, column) * scale;
    }
    if (const std::optional<size_t> time = ArrivalColumn(question)) {
      const OrderKey order{
          .column = sample_.columns()[*time], .descending = false, .nulls_first = false};
      arrival_order_ = OrderRows({&order, 1}, sample_.rows());
    }
  }

  void Fill(Advice& advice) {
    advice.rows = model_.modelled_rows();
    advice.stored_bytes = static_cast<uint64_t>(size_.stored_bytes);
    advice.partition_rows = model_.partition_rows();
    advice.sample_rows = model_.sample_rows();
    ScoreBaseline(advice.baseline);
    TryGivenKeys();
    if (size_.partitions() > 1) TryDerivedKeys();

    const Ranking ranking{split_, baseline_, question_.rates.queries_per_day, UpkeepNow()};
    ranking.Order(trials_, advice.notes);
    if (const std::optional<std::string> obstacle = Obstacle()) {
      advice.reason = *obstacle;
    } else {
      ranking.Judge(trials_[0], advice);
    }
    for (size_t i = 0; i < trials_.size(); ++i) {
      advice.candidates.push_back(CandidateAt(i, ranking, advice.baseline));
    }
    FillFloors(advice);
    AddNotes(advice.notes);
  }

 private:
  void ScoreBaseline(LayoutScore& score) {
    if (question_.models_baseline) {
      const ZoneMap zones = model_.AsArrived().zones;
      baseline_ = replay_.OnZones(zones, column_bytes_);
      score = ScoreOf(baseline_, zones.size(), ModelError());
    } else {
      baseline_ = replay_.OnTable(question_.table);
      score = ScoreOf(baseline_, question_.table.zones().size(), 0);
    }
  }

  KeyTrial* Find(std::string_view key) {
    const auto is_key = [key](const KeyTrial& trial) { return trial.key.text() == key; };
    const auto found = std::ranges::find_if(trials_, is_key);
    return found == trials_.end() ? nullptr : &*found;
  }

  // Tries those that are new. Gives, for each, why it failed on a row, or nothing.
  std::vector<std::string> Try(std::span<const ClusteringKey> keys) {
    const KeyTester tester{.model = model_,
                           .sample = sample_,
                           .replay = replay_,
                           .column_bytes = column_bytes_,
                           .baseline = baseline_,
                           .table_before = question_.models_baseline ? nullptr : &question_.table,
                           .arrival_order = arrival_order_,
                           .size = size_,
                           .rates = question_.rates,
                           .history_days = question_.history_days};
    const auto expected =
        static_cast<double>(question_.max_derived_keys) + question_.tried_keys.size() + 1;
    std::vector<std::optional<KeyTrial>> trials(keys.size());
    std::vector<std::string> failures(keys.size());
    ParallelFor(keys.size(), [&](size_t i) {
      if (Find(keys[i].text()) != nullptr) return;
      question_.on_progress(kSamplingShare + (1 - kSamplingShare) * (begun_++ / expected));
      try {
        trials[i] = tester.Try(keys[i]);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kData) throw;
        failures[i] = error.what();
      }
    });
    for (std::optional<KeyTrial>& trial : trials) {
      if (trial && Find(trial->key.text()) == nullptr) trials_.push_back(std::move(*trial));
    }
    return failures;
  }

  // The table's own key goes first, so that a tried key of the same text has its curves' ranks.
  void TryGivenKeys() {
    if (question_.current_key) {
      Try({&*question_.current_key, 1});
      if (!trials_.empty()) trials_[0].candidate.is_current = true;
    }
    const std::vector<std::string> failures = Try(question_.tried_keys);
    for (size_t i = 0; i < failures.size(); ++i) {
      KeyTrial* trial = Find(question_.tried_keys[i].text());
      if (trial == nullptr) Fail(ErrorKind::kData, "{}", failures[i]);
      trial->candidate.tried = true;
    }
  }

  void TryDerivedKeys() {
    if (question_.max_derived_keys == 0) return;
    const Schema& schema = question_.table.schema();
    const std::vector<Dimension> dimensions = FindDimensions(
        question_.queries.first(split_.training.size()), schema, sample_, size_.partitions());
    const auto score = [&](std::span<const std::string> texts) {
      std::vector<ClusteringKey> keys;
      for (const std::string& text : texts) keys.push_back(ClusteringKey::Bind(text, schema));
      Try(keys);
      std::vector<std::optional<double>> fractions(keys.size());
      for (size_t i = 0; i < keys.size(); ++i) {
        const KeyTrial* trial = Find(keys[i].text());
        if (trial != nullptr) fractions[i] = split_.training.Mean(trial->costs.fractions);
      }
      return fractions;
    };
    SearchKeys(dimensions, size_.partitions(), question_.max_derived_keys, score);
  }

  double UpkeepNow() const {
    const bool is_paid =
        question_.current_key_is_kept_up && !trials_.empty() && trials_[0].candidate.is_current;
    return is_paid ? trials_[0].candidate.upkeep_bytes_per_day : 0;
  }

  // Why no key can help, whatever its figures.
  std::optional<std::string> Obstacle() const {
    if (replay_.filtered_columns().empty()) {
      return "No query filters the table, so no layout would let one skip anything.";
    }
    if (size_.partitions() <= 1) {
      return "Its rows fit in one partition, which leaves nothing to skip. --partition-rows or "
             "--full-rows would model a table of more.";
    }
    if (!trials_.empty()) return std::nullopt;
    if (question_.max_derived_keys == 0) return "No key was tried.";
    return fmt::format("No key follows from the {}: none filters on a column whose values differ.",
                       split_.holds_out() ? "earlier queries" : "queries");
  }

  double ModelError() const {
    return model_.sample_rows() == model_.modelled_rows() ? kUnsampledError : kRelativeTolerance;
  }

  LayoutScore ScoreOf(const QueryCosts& costs, size_t partitions, double error) const {
    LayoutScore score{.scanned_fraction = std::min(split_.all.Mean(costs.fractions), 1.0),
                      .bytes_scanned = split_.all.Mean(costs.bytes),
                      .training_fraction = std::min(split_.training.Mean(costs.fractions), 1.0),
                      .held_out_fraction = split_.held_out.Interval(costs.fractions, error, 1),
                      .held_out_bytes = split_.held_out.Interval(costs.bytes, error, INFINITY),
                      .partitions = partitions};
    for (const Shape& shape : shapes_) {
      score.shape_fractions.push_back(std::min(shape.queries.Mean(costs.fractions), 1.0));
    }
    return score;
  }

  Candidate CandidateAt(size_t rank, const Ranking& ranking, const LayoutScore& baseline) const {
    const KeyTrial& trial = trials_[rank];
    Candidate candidate = trial.candidate;
    candidate.score = ScoreOf(trial.costs, candidate.score.partitions, ModelError());
    candidate.ties_with_best = rank > 0 && ranking.Tie(trial, trials_[0]);
    for (size_t shape = 0; shape < shapes_.size(); ++shape) {
      if (candidate.score.shape_fractions[shape] >
          baseline.shape_fractions[shape] * (1 + kRelativeTolerance) + kLeastWorsening) {
        candidate.worse_shapes.push_back(shape);
      }
    }
    if (rank >= kDrawnCandidates && !candidate.tried && !candidate.is_current) {
      candidate.ranges_before = candidate.ranges_after = {};
    }
    candidate.saved_bytes_per_day = ranking.SavedBytesPerDay(trial, split_.held_out);
    candidate.payback_days = ranking.Payback(trial, split_.held_out);
    candidate.ddl = DdlFor(question_.name, trial.key, question_.table.schema());
    return candidate;
  }

  // A floor comes from fewer rows than a layout does, and must not exceed one by their noise.
  void FillFloors(Advice& advice) const {
    QueryCosts floor = replay_.OnMatchingRows(sample_, column_bytes_);
    const auto lower_to = [&floor](const QueryCosts& costs) {
      for (size_t i = 0; i < costs.fractions.size(); ++i) {
        floor.fractions[i] = std::min(floor.fractions[i], costs.fractions[i]);
        floor.bytes[i] = std::min(floor.bytes[i], costs.bytes[i]);
      }
    };
    lower_to(baseline_);
    for (const KeyTrial& trial : trials_) lower_to(trial.costs);
    const LayoutScore score = ScoreOf(floor, 0, 0);
    advice.floor_fraction = score.scanned_fraction;
    advice.floor_bytes = score.bytes_scanned;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      advice.shapes[i].floor_fraction = score.shape_fractions[i];
    }
  }

  void AddNotes(std::vector<std::string>& notes) const {
    if (trials_.empty()) return;
    if (!split_.holds_out()) {
      notes.emplace_back(
          "The workload is too small to split, so keys are judged on the queries that chose them.");
    }
    if (model_.partition_rows() > question_.model.partition_rows) {
      notes.push_back(fmt::format(
          "The sample is too small for partitions of {} rows, so ones of {} are modelled, which "
          "prune less.",
          fmt::group_digits(question_.model.partition_rows),
          fmt::group_digits(model_.partition_rows())));
    }
    if (question_.rates.rows_per_day == 0) return;
    if (const std::optional<size_t> time = ArrivalColumn(question_)) {
      notes.push_back(fmt::format(
          "The table's key hides the order in which rows arrived, so upkeep takes that of {}.",
          question_.table.schema()[*time].name));
    } else if (question_.current_key) {
      notes.emplace_back(
          "Upkeep takes the order of the rows now for the order of their arrival, which the "
          "table's key may have hidden. It is then too low for that key.");
    }
  }

  const Question& question_;
  const Split& split_;
  const std::span<const Shape> shapes_;
  const Replay replay_;
  const LayoutModel model_;
  const RowSample sample_;
  std::vector<double> column_bytes_;  // Of the table that is modelled, for those that are read.
  std::vector<uint64_t> arrival_order_;
  TableSize size_;
  QueryCosts baseline_;
  std::vector<KeyTrial> trials_;
  std::atomic<size_t> begun_ = 0;
};

}  // namespace

Advice Advise(const Question& question) {
  const Split split(question.queries);
  const std::vector<Shape> shapes = ShapesOf(question.queries);
  Advice advice = Outline(question, split, shapes);
  if (RowCount(question.table) == 0) {
    advice.reason = "It has no rows, and the best key depends on their values.";
  } else {
    Study(question, split, shapes).Fill(advice);
  }
  return advice;
}

}  // namespace drumlin::advisor
