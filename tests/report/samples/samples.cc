#include "tests/report/samples/samples.h"

#include <cmath>
#include <functional>
#include <limits>

namespace drumlin::report {
namespace {

constexpr size_t kPartitions = 120;
constexpr double kQueryBytes = 4e8;

// Scattered evenly from 0 to 1.
double Noise(size_t seed) { return std::fmod(static_cast<double>(seed * seed + 1) * 0.618034, 1); }

LayoutScore Score(double fraction, size_t seed) {
  LayoutScore score{.scanned_fraction = fraction,
                    .bytes_scanned = fraction * kQueryBytes,
                    .training_fraction = fraction,
                    .held_out_fraction = {fraction * 1.02, fraction * 0.85, fraction * 1.19},
                    .partitions = kPartitions};
  for (size_t s = 0; s < 5; ++s) {
    score.shape_fractions.push_back(
        std::min(1.0, 0.004 + 3 * fraction * std::pow(Noise(seed * 5 + s), 2)));
  }
  return score;
}

std::vector<DrawnRange> Ranges(bool sorted) {
  std::vector<DrawnRange> ranges;
  for (size_t p = 0; p < kPartitions; ++p) {
    const double place = static_cast<double>(p) / kPartitions;
    ranges.push_back({sorted ? place : place / 10,
                      sorted ? place + 1.0 / kPartitions : 1 - Noise(p) / 8, "(1, 2026-01-01)",
                      "(1000, 2026-03-31)"});
  }
  return ranges;
}

Candidate SampleCandidate(const Advice& advice, size_t position) {
  const std::vector<std::string> columns = {"tenant_id", "TO_DATE(event_ts)", "user_id",
                                            "country",   "event_type",        "status_code",
                                            "session_id"};
  const std::string pair =
      columns[position % 7] + ", " + columns[(position + position / 7 + 1) % 7];
  const double fraction = 0.12 + 0.011 * static_cast<double>(position);
  Candidate candidate{.key = position % 3 == 1 ? "HILBERT(" + pair + ")" : pair,
                      .tried = position == 3 || position == 30,
                      .score = Score(fraction, position + 1),
                      .ties_with_best = position == 1 || position == 2,
                      .depth_before = 118,
                      .depth_after = 1 + Noise(position),
                      .distinct_keys = 90'000,
                      .rewrite_bytes = advice.stored_bytes,
                      .upkeep_bytes_per_day = position % 4 == 3 ? 0 : 2e8 * Noise(position + 7),
                      .retained_bytes = 9e8 * Noise(position + 7),
                      .saved_bytes_per_day = 5e10};
  if (position < 20) candidate.payback_days = 0.4 + static_cast<double>(position);
  for (size_t s = 0; s < advice.shapes.size(); ++s) {
    if (candidate.score.shape_fractions[s] > 2 * advice.baseline.shape_fractions[s]) {
      candidate.worse_shapes.push_back(s);
    }
  }
  if (position % 5 == 2) candidate.warnings = {"It has fewer distinct values than partitions."};
  if (position < 3) {
    candidate.ranges_before = Ranges(false);
    candidate.ranges_after = Ranges(true);
    candidate.score.verified = {fraction * (position == 2 ? 1.3 : 1.02),
                                fraction * kQueryBytes,
                                1.9,
                                kPartitions + 1,
                                advice.stored_bytes,
                                position != 2};
  }
  candidate.ddl = {
      {"Drumlin", "ALTER TABLE events CLUSTER BY (" + candidate.key + ");"},
      {"Delta", "ALTER TABLE events CLUSTER BY (a, b);\nOPTIMIZE events;", "Unordered."},
      {"Iceberg", "", "It has no such transform."}};
  return candidate;
}

void ChangeText(Advice& advice, const std::function<void(std::string&)>& change) {
  const auto each = [&change](std::initializer_list<std::string*> texts) {
    for (std::string* text : texts) change(*text);
  };
  each({&advice.table, &advice.reason, &advice.current_key});
  for (std::string& note : advice.notes) change(note);
  for (auto& skipped : advice.skipped) each({&skipped.sql, &skipped.reason});
  for (QueryShape& shape : advice.shapes) each({&shape.name, &shape.example_sql});
  for (Candidate& candidate : advice.candidates) {
    change(candidate.key);
    for (std::string& warning : candidate.warnings) change(warning);
    for (KeyDdl& ddl : candidate.ddl) each({&ddl.system, &ddl.sql, &ddl.note});
    for (DrawnRange& range : candidate.ranges_before) each({&range.lo, &range.hi});
    for (DrawnRange& range : candidate.ranges_after) each({&range.lo, &range.hi});
  }
}

Advice WithEveryFigure(double value) {
  Advice advice = SampleAdvice(12);
  const auto set = [value](LayoutScore& score) {
    score.scanned_fraction = score.bytes_scanned = score.training_fraction = value;
    score.held_out_fraction = score.held_out_bytes = {value, value, value};
    score.shape_fractions.assign(score.shape_fractions.size(), value);
    if (score.verified) score.verified = {value, value, value};
  };
  advice.floor_fraction = advice.floor_bytes = advice.elapsed_seconds = value;
  advice.rows_per_day = advice.loads_per_day = advice.queries_per_day = value;
  set(advice.baseline);
  for (QueryShape& shape : advice.shapes) shape.weight_share = shape.floor_fraction = value;
  for (Candidate& candidate : advice.candidates) {
    set(candidate.score);
    candidate.rewrite_bytes = 0;
    candidate.payback_days = candidate.depth_before = candidate.depth_after = value;
    candidate.upkeep_bytes_per_day = candidate.retained_bytes = candidate.saved_bytes_per_day =
        value;
    for (DrawnRange& range : candidate.ranges_after) range.begin = range.end = value;
  }
  return advice;
}

Advice Keep(size_t candidates) {
  Advice advice = SampleAdvice(candidates);
  advice.verdict = Verdict::kKeep;
  advice.reason = "No key saves enough to pay for its upkeep.";
  advice.baseline = Score(0.125, 0);
  for (Candidate& candidate : advice.candidates) candidate.payback_days.reset();
  return advice;
}

// Every key is a hundred times better than none, and they all cost the same.
Advice Crowded() {
  Advice advice = SampleAdvice(50);
  advice.floor_fraction = 0.004;
  for (Candidate& candidate : advice.candidates) {
    candidate.score = Score(candidate.score.scanned_fraction / 20, 1);
    candidate.upkeep_bytes_per_day = 0;
  }
  return advice;
}

// The candidates know only five of them.
Advice ManyShapes() {
  Advice advice = SampleAdvice(8);
  advice.held_out_queries = 0;
  advice.shapes.resize(300, {"country = ? AND event_ts BETWEEN ? AND ?", "SELECT 1", 1, 0.001, 0});
  advice.candidates[0].worse_shapes = {0, 1, 2, 250, 999};
  advice.skipped.resize(500, advice.skipped[0]);
  return advice;
}

void MakeHostile(std::string& text) {
  // test_browser.py looks for the same text. The bytes at its end are U+202E, and no UTF-8.
  text = R"(<x-bad>"'></title></style></script><script>window.bad=1</script><img src=x>&lt;{}שלום)";
  text += {'\xe2', '\x80', '\xae', '\xff', '\0'};
}

void Lengthen(std::string& text) { text += "_" + std::string(200, 'W') + "顧客番号"; }

ClusteringReport SampleClustering(bool sorted) {
  ClusteringReport report{.table = "events",
                          .key = "tenant_id, day",
                          .depth = {kPartitions, 3, 100, 0.35, 1.17, 1.2, {{1, 100}, {2, 20}}},
                          .ranges = Ranges(sorted),
                          .notes = {"Bounds come from column statistics."}};
  if (!sorted) {
    report.depth = {kPartitions, 0, 0, 108.5, 96.25, 90, {{3, 2}, {32, 18}, {128, 100}}};
  }
  for (uint64_t depth = 0; depth <= 16; ++depth) report.depth.depth_histogram.emplace(depth, 0);
  return report;
}

ClusteringReport WithText(ClusteringReport report, void (*change)(std::string&)) {
  for (std::string* text : {&report.table, &report.key, &report.notes.front()}) change(*text);
  for (DrawnRange& range : report.ranges) {
    change(range.lo);
    change(range.hi);
  }
  return report;
}

}  // namespace

Advice SampleAdvice(size_t candidates) {
  Advice advice{
      .table = "events",
      .verdict = Verdict::kCluster,
      .reason = "Queries would scan 12.0% of the table in place of 68.0%.",
      .rows = 120'000'000,
      .stored_bytes = 3'400'000'000,
      .partition_rows = 1'000'000,
      .sample_rows = 500'000,
      .queries = 240,
      .training_queries = 168,
      .held_out_queries = 72,
      .skipped = {{"SELECT *\nFROM events WHERE tenant = 7", "no column is named tenant"}},
      .floor_fraction = 0.012,
      .floor_bytes = 0.012 * kQueryBytes,
      .rows_per_day = 1'300'000,
      .loads_per_day = 24,
      .queries_per_day = 240,
      .baseline = Score(0.68, 0),
      .notes = {"The workload has no times, so it is taken for one day's queries."},
      .elapsed_seconds = 2.4};
  for (const char* name : {"tenant_week", "tenant_all", "user_journey", "one_day", "errors"}) {
    advice.shapes.push_back(
        {name, "SELECT COUNT(*)\nFROM events WHERE tenant_id = 7", 48, 0.2, 0.003});
  }
  advice.baseline.shape_fractions = {0.4, 1, 0.97, 0.02, 1};
  for (size_t i = 0; i < candidates; ++i) advice.candidates.push_back(SampleCandidate(advice, i));
  return advice;
}

std::map<std::string, Advice> AllSamples() {
  Advice hostile = SampleAdvice(12);
  ChangeText(hostile, MakeHostile);
  Advice lengthy = SampleAdvice(12);
  ChangeText(lengthy, Lengthen);
  return {{"usual", SampleAdvice(14)},
          {"one", SampleAdvice(1)},
          {"fifty", SampleAdvice(50)},
          {"none", Keep(0)},
          {"keep", Keep(5)},
          {"empty", Advice()},
          {"crowded", Crowded()},
          {"many_shapes", ManyShapes()},
          {"hostile", hostile},
          {"long", lengthy},
          {"zero", WithEveryFigure(0)},
          {"nan", WithEveryFigure(std::numeric_limits<double>::quiet_NaN())},
          {"infinite", WithEveryFigure(std::numeric_limits<double>::infinity())}};
}

std::map<std::string, ClusteringReport> AllSampleClusterings() {
  return {{"sorted", SampleClustering(true)},
          {"shuffled", SampleClustering(false)},
          {"empty", ClusteringReport()},
          {"hostile", WithText(SampleClustering(false), MakeHostile)},
          {"long", WithText(SampleClustering(true), Lengthen)}};
}

}  // namespace drumlin::report
