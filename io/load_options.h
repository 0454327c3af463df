// How input is read, and where a load reports. Plain values: safe to share.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/type.h"
#include "drumlin/csv_options.h"  // IWYU pragma: export

namespace drumlin {

struct LoadOptions {
  // The schema of the table that is appended to. Input columns match it by name, a column that the
  // input lacks is NULL, and a value of another type converts only if it stays the same.
  // Without it, the schema is the narrowest that holds every column of every input.
  std::optional<Schema> target;
  CsvOptions csv;
  // What the whole load may hold. With little, Arrow batches are decoded in smaller pieces.
  size_t memory_bytes = SIZE_MAX;

  // Both may be empty. They are called one call at a time, from any thread, and may throw to stop
  // the load. Progress counts bytes of the files as they lie on disk.
  std::function<void(const std::string& message)> on_notice;
  std::function<void(uint64_t done_bytes, uint64_t total_bytes)> on_progress;
};

}  // namespace drumlin
