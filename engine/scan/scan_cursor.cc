#include "engine/scan/scan_cursor.h"

#include <utility>

#include "core/cancellation.h"
#include "engine/statement_profile.h"

namespace drumlin {

ScanCursor::ScanCursor(std::shared_ptr<ScanState> scan, std::optional<size_t> split)
    : scan_(std::move(scan)), split_(split), work_(NoWork(scan_->planned())) {
  if (scan_->is_cancelled()) Cancel();
}

ScanCursor::~ScanCursor() { Stop(); }

void ScanCursor::Start() {
  const TablePin& pin = scan_->pin();
  const int64_t now = pin.engine().clock().NowMicros();
  warehouse_.emplace(pin.WarehouseAt(now), now).Start();
  spill_ = pin.engine().NewSpillSpace();
  Compute& compute = warehouse_->compute();
  query_.emplace(scan_->bound().plan(),
                 ExecutionOptions{.threads = split_ ? 1 : compute.capacity().threads,
                                  .memory = &compute.memory(),
                                  .spill = spill_.get(),
                                  .cancelled = &cancellation_.flag(),
                                  .pruning = pin.uses_pruning(),
                                  .offload = compute.offload(),
                                  .progress = scan_->ClaimProgress(split_),
                                  .slice = split_ ? &scan_->splits()[*split_] : nullptr,
                                  .tally = &scan_->log().tally()},
                 scan_->max_rows());
}

template <typename Rows>
std::optional<Rows> ScanCursor::ComputeBatch(std::optional<Rows> (Query::*next)()) {
  ThrowIfCancelled(&cancellation_.flag());
  if (!query_) Start();
  std::optional<Rows> batch;
  const auto advance = [&] { batch = (*query_.*next)(); };
  try {
    split_ ? Compute::RunAlone(advance) : warehouse_->compute().Run(advance);
  } catch (const Error& error) {
    throw scan_->bound().Locate(error);
  }
  if (batch) work_.rows += batch->rows;
  PublishWork();
  if (!batch) {
    Stop();
    scan_->NoteEnd(split_);
  }
  return batch;
}

void ScanCursor::PublishWork() {
  work_.scan = std::move(query_->Profile().scans.at(0));
  work_.spilled = spill_->written();
  elapsed_ = ScanLog::Timer::now() - started_;
  scan_->log().Update(this, work_);
}

void ScanCursor::Stop() noexcept {
  query_.reset();
  spill_.reset();
  scan_->log().Close(this);
  if (!warehouse_) return;
  try {
    warehouse_->End(scan_->pin().engine().clock().NowMicros());
  } catch (const std::exception&) {
    warehouse_->End(std::nullopt);  // The host's clock has thrown.
  }
}

void ScanCursor::EndWithCurrentError() {
  if (query_) PublishWork();
  Stop();
  scan_->log().WriteCurrentError();
}

StatementProfile ScanCursor::CurrentProfile() const {
  return ProfileOf({.scans = {work_.scan}}, work_.spilled, warehouse_ ? warehouse_->name() : "",
                   elapsed_);
}

}  // namespace drumlin
