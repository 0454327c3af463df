#include "engine/scan/scan_state.h"

#include <algorithm>
#include <utility>

#include "core/cancellation.h"
#include "engine/cursor.h"
#include "engine/planned_scan.h"
#include "engine/results/encoded_parameters.h"
#include "engine/scan/scan_text.h"
#include "engine/scan/splits.h"
#include "engine/statement_id.h"
#include "exec/operator.h"

namespace drumlin {
namespace {

// So that a thread whose split is quick can take another.
constexpr size_t kSplitsPerThread = 4;

StatementRecord RecordOf(const TablePin& pin, const ScanSettings& settings, int64_t now_micros,
                         std::string warehouse) {
  StatementRecord record = pin.origin();
  record.id = NewStatementId();
  record.start_micros = now_micros;
  record.text = SelectText(settings, pin.reference());
  record.parameters = EncodeParameters(settings.parameters);
  if (record.parameters.size() > kMaxRecordTextBytes) record.parameters.clear();
  record.profile.warehouse = std::move(warehouse);
  return record;
}

}  // namespace

ScanState::ScanState(std::shared_ptr<const TablePin> pin, const ScanSettings& settings)
    : pin_(std::move(pin)), max_rows_(settings.limit.value_or(UINT64_MAX)) {
  const ScanLog::Timer::time_point start = ScanLog::Timer::now();
  const int64_t now = pin_->engine().clock().NowMicros();
  // The warehouse may have been resized since the table was opened, and then has another cache.
  const WarehouseUse warehouse(pin_->WarehouseAt(now), now);
  const StoredTable& table = pin_->table();
  const Plan& plan =
      *bound_.emplace(pin_->Through(warehouse.compute().cache()), settings, now).plan();
  columns_ = DescribeColumns(plan.schema);

  auto scans = PruneScans(plan, pin_->uses_pruning());
  Invariant(scans.size() == 1, "a scan's plan reads its table once");
  planned_ = std::move(scans[0].plan);
  const bool is_given = settings.splits > 0;
  const size_t threads = warehouse.compute().capacity().threads;
  splits_ = MakeSplits(plan, table,
                       {.partitions = scans[0].partitions,
                        .most_splits = is_given ? settings.splits : kSplitsPerThread * threads,
                        .least_rows = is_given ? kBlockRows : kMorselRows,
                        .pruning = pin_->uses_pruning()});
  log_.emplace(pin_->engine(), RecordOf(*pin_, settings, now, warehouse.name()), start, table,
               planned_, splits_.size());

  if (!settings.on_progress) return;
  is_claimed_.resize(splits_.size());
  const auto report = [this, callback = settings.on_progress](uint64_t rows, double fraction) {
    callback({.rows = rows, .fraction = fraction});
    ThrowIfCancelled(&is_cancelled_);
  };
  progress_.emplace(report, planned_.rows_scanned);
}

ProgressMeter* ScanState::ClaimProgress(std::optional<size_t> split) {
  if (!progress_) return nullptr;
  const std::scoped_lock lock(claims_mutex_);
  const auto first = is_claimed_.begin() + static_cast<ptrdiff_t>(split.value_or(0));
  const auto end = split ? first + 1 : is_claimed_.end();
  const bool is_new = std::find(first, end, false) != end;
  std::fill(first, end, true);
  return is_new ? &*progress_ : nullptr;
}

void ScanState::NoteEnd(std::optional<size_t> split) {
  if (!log_->NoteEnd(split)) return;
  if (progress_) progress_->Finish();
  log_->Write();
}

void ScanState::Cancel() noexcept {
  is_cancelled_ = true;
  results_.CancelAll();
}

}  // namespace drumlin
