// A result that any thread may read, one at a time: row by row, or through one Arrow stream.
// A second reader gets kUsage and does not wait, as it may be a callback of the first.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "drumlin/result.h"

namespace drumlin::capi {

class ResultReader : public std::enable_shared_from_this<ResultReader> {
 public:
  explicit ResultReader(Result result) : result_(std::move(result)) {}

  // For what reading does not change.
  const Result& result() const { return result_; }
  void Cancel() const noexcept { result_.Cancel(); }
  StatementProfile Profile();
  // A copy that lasts as long as this object.
  const char* Lend(const std::string& text);

  // The stream shares this object.
  void ExportStream(ArrowArrayStream* stream);

  bool NextRow();
  // A zero byte follows it, and it lasts until the next row. For NULL, its data() is null.
  std::string_view Text(size_t column);

 private:
  class Fetching;
  class Stream;

  enum class Way : uint8_t { kUndecided, kRows, kStream };

  struct Cell {
    std::string text;
    bool is_current = false;
  };

  // Throws while rows are being fetched.
  std::unique_lock<std::mutex> LockIdle();

  Result result_;
  std::mutex mutex_;  // For the rest. Fetching holds it only to begin and to end.
  bool is_fetching_ = false;
  Way way_ = Way::kUndecided;
  std::optional<ResultBatch> batch_;
  size_t row_ = 0;
  std::vector<Cell> cells_;
  std::set<std::string> lent_;
};

}  // namespace drumlin::capi
