// One reading of a scan: of one split on the reader's own thread, or of all rows on the
// warehouse's. It counts as running on the warehouse from its first row to its last.
#pragma once

#include <memory>
#include <optional>

#include "engine/cursor.h"
#include "engine/scan/scan_state.h"
#include "exec/query.h"

namespace drumlin {

class ScanCursor final : public Cursor {
 public:
  ScanCursor(std::shared_ptr<ScanState> scan, std::optional<size_t> split);
  ~ScanCursor() override;

  const std::string& statement_id() const override { return scan_->log().statement_id(); }
  const Schema& schema() const override { return scan_->bound().plan()->schema; }
  const std::vector<ResultColumn>& columns() const override { return scan_->columns(); }

 private:
  std::optional<Batch> Fetch() override { return ComputeBatch(&Query::Next); }
  std::optional<PackedBatch> FetchPacked() override { return ComputeBatch(&Query::NextPacked); }
  void EndWithCurrentError() override;
  StatementProfile CurrentProfile() const override;
  void Interrupt() noexcept override { cancellation_.flag() = true; }

  template <typename Rows>
  std::optional<Rows> ComputeBatch(std::optional<Rows> (Query::*next)());
  void Start();
  void PublishWork();
  // Frees the query's memory and leaves the warehouse.
  void Stop() noexcept;

  const std::shared_ptr<ScanState> scan_;
  const std::optional<size_t> split_;
  const ScanLog::Timer::time_point started_ = ScanLog::Timer::now();
  CancelGroup::Member cancellation_{scan_->results()};

  std::optional<WarehouseUse> warehouse_;
  std::unique_ptr<SpillSpace> spill_;
  std::optional<Query> query_;
  ScanWork work_;
  ScanLog::Timer::duration elapsed_{};
};

}  // namespace drumlin
