// Which clustering key suits a table's workload, and what it costs. docs/reference/advisor.md
// explains each figure. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/clustering.h"   // IWYU pragma: export
#include "drumlin/csv_options.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

struct AdviceSettings {
  // The text of a workload file. Empty: the table's own query history.
  std::optional<std::string> workload;
  // Keys to rank beside those that follow from the workload.
  std::vector<std::string> try_keys;
  uint64_t max_candidates = 50;  // Of those that follow from the workload.

  // Models partitions of this size in place of the table's own, also for the table as it lies.
  std::optional<uint64_t> partition_rows;
  // Takes the table for a uniform extract of one with this many rows.
  std::optional<uint64_t> full_rows;
  std::optional<uint64_t> sample_rows;
  // For upkeep and payback. Empty: as the table's versions and the workload's times show.
  std::optional<double> rows_per_day;
  std::optional<double> loads_per_day;
  std::optional<double> queries_per_day;

  // How many of the best keys to build and measure, on temporary copies.
  uint64_t verify = 0;

  TextOptions text;            // How `workload` is written.
  bool folder_columns = true;  // For Parquet files, as in LoadSettings.
};

// A figure with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// The queries that share a `-- name:`, or else whose filters differ only in their constants.
struct QueryShape {
  std::string name;
  std::string example_sql;
  uint64_t queries = 0;
  double weight_share = 0;    // Of the whole workload, from 0 to 1.
  double floor_fraction = 0;  // The share of the table's rows that match.
};

// What building a layout showed, over the whole workload.
struct Verification {
  double scanned_fraction = 0;
  double bytes_scanned = 0;
  double average_depth = 0;  // 0 for the baseline, which has no key.
  uint64_t partitions = 0;
  uint64_t stored_bytes = 0;
  // The prediction is within 10% of `scanned_fraction`, or within 0.01.
  bool confirms = false;
};

// How one layout serves the workload. A fraction is the weighted mean, over queries, of the share
// of rows in partitions that are not ruled out. Bytes are the weighted mean for one query.
struct LayoutScore {
  double scanned_fraction = 0;  // Over the whole workload.
  double bytes_scanned = 0;
  double training_fraction = 0;  // Over its earlier part, which ranks the keys.
  Estimate held_out_fraction;    // Over its later part.
  Estimate held_out_bytes;
  std::vector<double> shape_fractions;  // For each of Advice::shapes.
  uint64_t partitions = 0;
  std::optional<Verification> verified;
};

// Statements that give a table the key in one system.
struct KeyDdl {
  std::string system;  // "Drumlin", "Snowflake", "Delta" or "Iceberg".
  std::string sql;     // Empty if it cannot express the key.
  std::string note;    // Why not, or how its meaning differs. May be empty.
};

struct Candidate {
  std::string key;
  bool tried = false;       // It is among `try_keys`.
  bool is_current = false;  // The table has this key now.
  LayoutScore score;
  bool ties_with_best = false;       // The workload cannot tell it from the first, which it is not.
  std::vector<size_t> worse_shapes;  // Those of Advice::shapes that scan clearly more than now.

  // The average depth under this key, as the table lies and once it is sorted.
  double depth_before = 0;
  double depth_after = 0;
  // For the first few candidates, the tried and the current one. Both lists place their ranges on
  // one scale.
  std::vector<DrawnRange> ranges_before;
  std::vector<DrawnRange> ranges_after;
  uint64_t distinct_keys = 0;  // An estimate.

  uint64_t rewrite_bytes = 0;  // To sort the table once.
  double upkeep_bytes_per_day = 0;
  // Replaced partitions that Time Travel and fail-safe hold on to, once upkeep is steady.
  double retained_bytes = 0;
  double saved_bytes_per_day = 0;  // Negative if queries would scan more than now.
  // Until the scans saved have paid for the rewrite and the upkeep. Empty: never.
  std::optional<double> payback_days;

  std::vector<std::string> warnings;
  std::vector<KeyDdl> ddl;
};

// The numbers are stable.
enum class Verdict : uint8_t { kKeep = 0, kCluster = 1 };

struct Advice {
  // A query that has no part in the figures.
  struct SkippedQuery {
    std::string sql;
    std::string reason;
  };

  std::string table;
  Verdict verdict = Verdict::kKeep;  // kCluster is for the first candidate.
  std::string reason;                // One or two sentences.

  // Of the table that is modelled.
  uint64_t rows = 0;
  uint64_t stored_bytes = 0;
  uint64_t partition_rows = 0;
  uint64_t sample_rows = 0;
  std::string current_key;  // Empty if it has none.

  uint64_t queries = 0;
  uint64_t training_queries = 0;
  uint64_t held_out_queries = 0;  // If 0, the held-out figures are of the whole workload.
  std::vector<SkippedQuery> skipped;
  std::vector<QueryShape> shapes;  // Heaviest first.
  // What no layout can beat: the share of rows that match, over the whole workload.
  double floor_fraction = 0;
  double floor_bytes = 0;

  // The rates that the costs rest on. `notes` tells of any that had to be assumed.
  double rows_per_day = 0;
  double loads_per_day = 0;
  double queries_per_day = 0;

  LayoutScore baseline;               // The table as it lies.
  std::vector<Candidate> candidates;  // Best first.
  std::vector<std::string> notes;
  double elapsed_seconds = 0;  // Without verifying.
};

// On one line.
DRUMLIN_API std::string ToJson(const Advice& advice);

}  // namespace drumlin
