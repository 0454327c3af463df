// A result's rows between the engine and Python. Rows stay here until they have been handed over,
// so tuples and Arrow batches can be mixed, and a value that fails to convert loses no row.
// One thread at a time, but for Cancel. Nothing here needs the GIL.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>

#include "drumlin/result.h"
#include "python/native/capsules.h"

namespace drumlin::python {

class Reader {
 public:
  explicit Reader(Result result);

  const Result& result() const { return result_; }
  Owned<ArrowSchema> Schema() const;

  // Whether Fill has nothing to do.
  bool Has(uint64_t rows) const { return !failure_ && (ended_ || held_rows_ >= rows); }
  // Reads until it holds that many rows, or all that are left. Once it has thrown it always does.
  void Fill(uint64_t rows);

  uint64_t held_rows() const { return held_rows_; }
  const std::deque<Owned<ArrowArray>>& batches() const { return batches_; }
  // Of the first batch.
  int64_t rows_taken() const { return rows_taken_; }

  void Drop(uint64_t rows);
  // What is left of the first batch. An empty one if it holds none.
  Owned<ArrowArray> TakeBatch();

  void Cancel() const noexcept { result_.Cancel(); }

 private:
  Owned<ArrowArray> Read();

  Result result_;
  Owned<ArrowArrayStream> stream_;
  std::deque<Owned<ArrowArray>> batches_;
  int64_t rows_taken_ = 0;
  uint64_t held_rows_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace drumlin::python
