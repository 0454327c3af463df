#include "engine/scan/scan_log.h"

#include <algorithm>
#include <utility>

#include "engine/statement_profile.h"
#include "engine/system/history_entry.h"

namespace drumlin {
namespace {

void AddPlacement(const Placement& batch, std::vector<Placement>& batches) {
  const auto same = std::ranges::find_if(batches, [&](const Placement& other) {
    return other.device == batch.device && other.reason == batch.reason;
  });
  if (same == batches.end()) return batches.push_back(batch);
  same->partitions += batch.partitions;
  same->bytes += batch.bytes;
  same->bytes_copied += batch.bytes_copied;
}

}  // namespace

// Partitions and their bytes are left to the tally, since results share them.
void ScanWork::Add(const ScanWork& other) {
  for (size_t i = 0; i < other.scan.filters.size(); ++i) {
    // After the filter's terms comes a line for a device, if one took part.
    if (i == scan.filters.size()) scan.filters.push_back({other.scan.filters[i].text});
    scan.filters[i].blocks_pruned += other.scan.filters[i].blocks_pruned;
    scan.filters[i].rows_in += other.scan.filters[i].rows_in;
    scan.filters[i].rows_out += other.scan.filters[i].rows_out;
  }
  for (const Placement& batch : other.scan.batches) AddPlacement(batch, scan.batches);
  spilled.local += other.spilled.local;
  spilled.remote += other.spilled.remote;
  rows += other.rows;
}

ScanWork NoWork(const PlannedScan& plan) {
  ScanWork work{.scan = {.table = plan.table, .partitions_total = plan.partitions_total}};
  for (const PlannedScan::Predicate& predicate : plan.predicates) {
    work.scan.filters.push_back({predicate.text, predicate.partitions_pruned});
  }
  return work;
}

ScanLog::ScanLog(Engine& engine, StatementRecord record, Timer::time_point start,
                 const TableSnapshot& table, const PlannedScan& plan, size_t splits)
    : engine_(engine),
      start_(start),
      tally_(table),
      record_(std::move(record)),
      elapsed_(Timer::now() - start),
      closed_(NoWork(plan)),
      has_ended_(splits),
      unended_splits_(splits) {}

ScanLog::~ScanLog() {
  if (has_begun_) WriteOnce();
}

void ScanLog::Update(const void* reader, const ScanWork& work) {
  const std::scoped_lock lock(mutex_);
  open_[reader] = work;
  elapsed_ = Timer::now() - start_;
  has_begun_ = true;
}

void ScanLog::Close(const void* reader) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto work = open_.extract(reader);
  try {
    if (work) closed_.Add(work.mapped());
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The profile then lacks a line.
  }
}

bool ScanLog::NoteEnd(std::optional<size_t> split) {
  if (!split) return true;
  const std::scoped_lock lock(mutex_);
  if (!has_ended_[*split]) --unended_splits_;
  has_ended_[*split] = true;
  return unended_splits_ == 0;
}

ScanWork ScanLog::Total() const {
  ScanWork total = closed_;
  for (const auto& [reader, work] : open_) total.Add(work);
  tally_.PutBytes(total.scan);
  tally_.PutPartitions(total.scan);
  return total;
}

StatementProfile ScanLog::ProfileOfAll(ScanWork total) const {
  return ProfileOf({.scans = {std::move(total.scan)}}, total.spilled, record_.profile.warehouse,
                   elapsed_);
}

StatementProfile ScanLog::Profile() const {
  const std::scoped_lock lock(mutex_);
  return ProfileOfAll(Total());
}

void ScanLog::WriteOnce() noexcept {
  if (std::exchange(is_written_, true)) return;
  try {
    record_.end_micros = std::max(record_.start_micros, engine_.clock().NowMicros());
    ScanWork total = Total();
    record_.rows_produced = total.rows;
    record_.profile = ProfileOfAll(std::move(total));
    engine_.history().End(record_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The history never fails a scan.
  }
}

void ScanLog::Write() noexcept {
  const std::scoped_lock lock(mutex_);
  WriteOnce();
}

void ScanLog::WriteCurrentError() noexcept {
  const std::scoped_lock lock(mutex_);
  NoteCurrentError(record_);
  WriteOnce();
}

}  // namespace drumlin
