// How tables and layouts compare on one workload, with the evidence. docs/measuring.md explains
// each figure. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/advice.h"       // IWYU pragma: export
#include "drumlin/csv_options.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

struct MeasureSettings {
  std::string workload;  // The text of a workload file.
  // Spelt as in SQL. Each stands in turn for the table that a query names. Ratios are to the first.
  std::vector<std::string> tables;

  // One temporary copy of the first table is built for each combination of these. An empty list
  // keeps what that table has.
  std::vector<std::string> try_keys;
  std::vector<uint64_t> try_partition_rows;
  std::vector<std::string> try_compressions;  // As the table option COMPRESSION takes them.

  uint64_t runs = 10;  // Cold, and as many warm. One run is every query once on every layout.
  bool cold = true;    // Whether to make the cold runs.
  std::optional<uint64_t> seed;  // Of the order of runs. Empty: a new one.
  std::string command;           // Only recorded.
  TextOptions text;              // How `workload` is written.
};

// The time of a run is the weighted mean of its queries' times.
struct Timing {
  std::vector<double> runs_ms;  // In order. If empty, nothing was timed and the rest is unset.
  double median_ms = 0;
  double p95_ms = 0;
  double spread = 0;  // The interquartile range over the median.
  // This time over the first layout's, paired by run. Empty for the first, and with only one run.
  std::optional<Estimate> ratio;
};

// How one layout serves the workload, or one shape of it.
struct Performance {
  // Sums over the queries, each taken once. They count the measured table alone.
  uint64_t partitions_scanned = 0;
  uint64_t partitions_total = 0;
  uint64_t bytes_scanned = 0;
  // Weighted means for one query, as in LayoutScore.
  double scanned_fraction = 0;
  double mean_bytes_scanned = 0;

  Timing cold;  // Empty unless Measurement::is_cold.
  Timing warm;
};

struct MeasuredTable {
  std::string name;       // As it was given, or like "events [key day; 2000 rows; zstd]". Unique.
  bool is_built = false;  // A temporary copy of the first table.
  uint64_t version = 0;   // The one that was pinned; for a copy, that of its source.
  std::string key;        // Empty if it has none.
  std::string compression;
  uint64_t rows = 0;
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
  double build_seconds = 0;

  // The greatest share of its files' pages that an eviction left in memory. Empty: none was tried.
  std::optional<double> resident_fraction;
  Performance overall;
  std::vector<Performance> shapes;  // For each of Measurement::shapes.
};

// The numbers are stable.
enum class MeasureFinding : uint8_t {
  kWinner = 0,  // Its whole interval is at least 5% faster than each other layout.
  kTie = 1,
  kAnswersDiffer = 2,
  kNotCold = 3,      // Eviction failed.
  kNotCompared = 4,  // There is one layout, or cold runs were not asked for.
};

struct MeasureVerdict {
  MeasureFinding finding = MeasureFinding::kNotCompared;
  std::optional<size_t> winner;  // Of Measurement::tables; set exactly for kWinner.
  std::string reason;            // One or two sentences.
};

// The queries that share a `-- name:`, or else whose filters differ only in their constants.
struct MeasuredShape {
  std::string name;
  std::string example_sql;
  uint64_t queries = 0;
  double weight_share = 0;  // Of the whole workload, from 0 to 1.
  MeasureVerdict cold;
  MeasureVerdict warm;
};

struct MeasuredQuery {
  struct OnTable {
    uint64_t partitions_scanned = 0;
    uint64_t bytes_scanned = 0;
    uint64_t rows = 0;            // Of its answer.
    std::vector<double> cold_ms;  // One for each run.
    std::vector<double> warm_ms;
  };

  std::string sql;
  uint64_t line = 0;
  size_t shape = 0;  // Of Measurement::shapes.
  double weight = 1;
  std::vector<OnTable> tables;  // For each of Measurement::tables.
};

// A layout that answered a query otherwise than the first.
struct AnswerDifference {
  size_t query = 0;    // Of Measurement::queries.
  size_t table = 0;    // Of Measurement::tables.
  std::string detail;  // Such as "it has 12 rows, not 10".
};

struct Machine {
  std::string system;  // Such as "Linux 6.8.0 x86_64".
  std::string cpu;
  uint64_t cores = 0;
  uint64_t memory_bytes = 0;
  uint64_t threads = 0;  // That a query may use.
  std::string simd_target;
  std::string device = "cpu";  // The one that was asked for, as `--device` spells it.
};

struct Measurement {
  std::vector<MeasuredTable> tables;  // Those that were given, then those that were built.
  MeasureVerdict cold;
  MeasureVerdict warm;
  bool is_cold = false;  // Cold runs were made, and every eviction before them worked.

  std::vector<MeasuredShape> shapes;   // Heaviest first.
  std::vector<MeasuredQuery> queries;  // In the workload's order.
  std::vector<Advice::SkippedQuery> skipped;
  std::vector<AnswerDifference> differences;  // If there is any, nothing wins.
  std::vector<std::string> notes;

  uint64_t runs = 0;
  uint64_t seed = 0;
  std::string command;
  std::string version;     // Drumlin's.
  std::string started_at;  // ISO, in UTC.
  Machine machine;
  double elapsed_seconds = 0;
};

// On one line. Members keep their names, but for these. A table holds `overall` flat, and
// `resident_fraction` within "cold". What was not measured is null. Verdicts, also a shape's, are
// "verdict": {"cold", "cold_finding", "cold_reason", "warm", ...}, where "cold" and "warm" are the
// winner's name or else "tie", and a finding is like "answers_differ".
DRUMLIN_API std::string ToJson(const Measurement& measurement);

}  // namespace drumlin
