#include "exec/scan/read_ahead.h"

#include <algorithm>

namespace drumlin {
namespace {

// Partitions ahead, of all threads together and of each at least: enough to keep every connection
// busy. For large partitions, the cache's room for fetching ahead ends first.
constexpr size_t kTotalDepth = 64;
constexpr size_t kLeastDepth = 4;
// How many partitions ahead each right guess lets the likely columns be fetched. Behind a filter,
// a few partitions say little about the next.
constexpr size_t kFilteredTrust = 1;
constexpr size_t kUnfilteredTrust = 16;

}  // namespace

ReadAhead::ReadAhead(const TableSnapshot& table, ReadOutlook outlook, SureColumns sure,
                     size_t threads)
    : table_(table),
      outlook_(std::move(outlook)),
      sure_(std::move(sure)),
      depth_(std::max(kLeastDepth, kTotalDepth / threads)),
      uses_(table.schema().size()) {}

// The furthest first, so that no queued request begins while a running one is waited for.
ReadAhead::~ReadAhead() {
  while (!visits_.empty()) visits_.erase(std::prev(visits_.end()));
}

void ReadAhead::Begin(std::span<const size_t> partitions) {
  visits_.clear();
  partitions_.assign(partitions.begin(), partitions.end());
  levels_.assign(partitions.size(), kNothing);
  places_.clear();
  for (size_t place = 0; place < partitions.size(); ++place) places_[partitions[place]] = place;
}

ReadAhead::Visit& ReadAhead::VisitAt(size_t place) {
  Visit& visit = visits_[place];
  visit.asked.resize(uses_.size());
  visit.used.resize(uses_.size());
  return visit;
}

bool ReadAhead::Ask(size_t place, ColumnList columns, Need need) {
  Visit& visit = VisitAt(place);
  std::erase_if(columns, [&](size_t column) { return visit.asked[column]; });
  if (columns.empty()) return true;
  Prefetched fetch = table_.Prefetch(partitions_[place], columns, need);
  if (fetch == nullptr) return false;
  visit.fetches.push_back(std::move(fetch));
  for (const size_t column : columns) visit.asked[column] = true;
  return true;
}

bool ReadAhead::AskForeseen(size_t place, uint32_t level, Need need) {
  if (levels_[place] >= level) return true;
  ColumnList columns = sure_(partitions_[place]);
  if (level != kSure) columns.insert(columns.end(), likely_.begin(), likely_.end());
  if (!Ask(place, std::move(columns), need)) return false;
  levels_[place] = level;
  return true;
}

void ReadAhead::Enter(size_t partition) {
  const std::scoped_lock lock(mutex_);
  const size_t place = places_.at(partition);
  if (std::exchange(VisitAt(place).is_entered, true)) return;
  AskForeseen(place, guess_, Need::kNow);
  // A scan that stops has then fetched at most about twice what it read.
  const size_t depth = outlook_.may_stop_early ? std::min(depth_, finished_) : depth_;
  const bool is_filtered = outlook_.may_drop_rows || !sure_(partition).empty();
  const size_t trusted = confidence_ * (is_filtered ? kFilteredTrust : kUnfilteredTrust);
  for (size_t step = 1; step <= depth && place + step < partitions_.size(); ++step) {
    if (!AskForeseen(place + step, step <= trusted ? guess_ : kSure, Need::kSoon)) break;
  }
}

// A column that was not foreseen brings along those that are mostly read where it is.
void ReadAhead::Use(size_t partition, size_t column) {
  const std::scoped_lock lock(mutex_);
  const size_t place = places_.at(partition);
  Visit& visit = VisitAt(place);
  visit.used[column] = true;
  if (visit.asked[column]) return;
  ColumnList columns = {column};
  std::ranges::copy_if(outlook_.columns, std::back_inserter(columns),
                       [&](size_t other) { return 2 * uses_[other] >= uses_[column]; });
  Ask(place, std::move(columns), Need::kNow);
}

void ReadAhead::Leave(size_t partition, size_t pieces) {
  decltype(visits_)::node_type finished;  // Dropped without the lock, as it may wait.
  const std::scoped_lock lock(mutex_);
  const size_t place = places_.at(partition);
  if (++VisitAt(place).pieces_done < pieces) return;
  finished = visits_.extract(place);
  levels_[place] = kFinished;
  Learn(finished.mapped());
}

void ReadAhead::Learn(const Visit& visit) {
  ++finished_;
  const bool was_right = std::ranges::all_of(likely_, [&](size_t i) { return visit.used[i]; });
  confidence_ = was_right ? std::min(confidence_ + 1, kTotalDepth) : confidence_ / 2;
  for (size_t column = 0; column < uses_.size(); ++column) uses_[column] += visit.used[column];
  ColumnList likely = outlook_.columns;
  std::erase_if(likely, [&](size_t column) { return 2 * uses_[column] <= finished_; });
  if (likely == likely_) return;
  likely_ = std::move(likely);
  ++guess_;
}

}  // namespace drumlin
