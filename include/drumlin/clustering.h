// How a table's partitions overlap under a key. docs/reference/clustering.md gives the rule. Plain
// values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/export.h"

namespace drumlin {

// What counts as a partition in Parquet files. The numbers are stable.
enum class ParquetUnit : uint8_t { kRowGroup = 0, kFile = 1 };

struct ClusteringSettings {
  // What CLUSTER BY takes, outer brackets optional. Empty: the table's own key.
  std::optional<std::string> key;
  // A condition in SQL. Only the partitions that it does not rule out are counted.
  std::optional<std::string> filter;
  // Reads the key's columns wherever statistics give only a loose range.
  bool exact = false;
  ParquetUnit unit = ParquetUnit::kRowGroup;
  uint64_t max_drawn_ranges = 200;
  bool folder_columns = true;  // For Parquet files, as in LoadSettings.
};

struct ClusteringDepth {
  uint64_t partitions = 0;
  uint64_t constant_partitions = 0;  // All their rows have one key.
  uint64_t isolated_partitions = 0;  // Their range meets no other.
  double average_overlaps = 0;
  double average_depth = 0;
  double average_lookup_partitions = 0;  // How many a lookup of one key opens.
  // Partitions by depth. It has each of 0 to 16, and a greater depth rounds up to a power of two.
  std::map<uint64_t, uint64_t> depth_histogram;
};

// One partition's key range, for a picture.
struct DrawnRange {
  // From 0 to 1: about what share of the table's rows have a key below `lo`, and up to `hi`.
  double begin = 0;
  double end = 0;
  std::string lo;  // The tuples, as text.
  std::string hi;
};

struct ClusteringReport {
  std::string table;  // Or the path of the files.
  std::string key;    // As CLUSTER BY takes it, without outer brackets.
  ClusteringDepth depth;
  std::vector<DrawnRange> ranges;  // By their lower ends. An even choice, if there are many.
  std::vector<std::string> notes;
};

// The key as the JSON and SHOW TABLES have it: "LINEAR(a, b)".
DRUMLIN_API std::string ClusterByKeys(const ClusteringReport& report);

// As SYSTEM$CLUSTERING_INFORMATION gives it, on one line.
DRUMLIN_API std::string ToJson(const ClusteringReport& report);

}  // namespace drumlin
