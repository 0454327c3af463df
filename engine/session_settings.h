// What ALTER SESSION sets. A plain value.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "kernels/encoding.h"
#include "planner/syntax/statement.h"

namespace drumlin {

struct SessionSettings {
  // Sets one, or gives it back its default. Throws kBinding for an unknown name or a bad value.
  void Apply(const syntax::Setting& setting);

  bool use_cached_result = true;
  bool use_pruning = true;
  // The database reclusters in the background while any of its connections has this on.
  bool auto_recluster = false;
  std::optional<Encoding> force_encoding;
  std::optional<uint64_t> default_partition_rows;  // For tables without PARTITION_ROWS.
  std::string query_tag;
  // Long enough for a large rewrite, and short enough that a forgotten transaction is noticed.
  std::chrono::milliseconds lock_timeout = std::chrono::seconds(60);
};

}  // namespace drumlin
