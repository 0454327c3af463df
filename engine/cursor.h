// The rows of a statement or of a scan: the state behind a Result, and behind the Arrow streams
// made from it. Safe from any thread, as a host reads a stream on threads of its own.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "drumlin/result.h"
#include "kernels/packed_batch.h"

namespace drumlin {

std::vector<ResultColumn> DescribeColumns(const Schema& schema);

class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual const std::string& statement_id() const = 0;
  virtual const Schema& schema() const = 0;
  virtual const std::vector<ResultColumn>& columns() const = 0;
  virtual bool is_status() const { return false; }
  virtual std::optional<uint64_t> rows_changed() const { return std::nullopt; }

  // Nothing at the end. Once either has thrown both always throw, so that a failure cannot pass for
  // the end.
  std::shared_ptr<const Batch> Next();
  std::optional<PackedBatch> NextPacked();

  // Waits for a read on another thread.
  StatementProfile Profile() const;

  // Also safe from a signal handler.
  void Cancel() noexcept;

 private:
  // One thread at a time calls these four. No fetch follows the end or a failure.
  virtual std::optional<Batch> Fetch() = 0;
  virtual std::optional<PackedBatch> FetchPacked() = 0;
  // Within the handler of the exception that ended the reading.
  virtual void EndWithCurrentError() = 0;
  virtual StatementProfile CurrentProfile() const = 0;
  // Makes a fetch that is under way throw kCancelled soon.
  virtual void Interrupt() noexcept = 0;

  template <typename Rows>
  std::optional<Rows> Advance(std::optional<Rows> (Cursor::*fetch)());

  std::atomic<bool> cancelled_ = false;
  mutable std::mutex mutex_;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace drumlin
