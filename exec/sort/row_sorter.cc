#include "exec/sort/row_sorter.h"

#include <fmt/format.h>

#include <algorithm>

#include "exec/batch_stream.h"
#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// Once rows go to disk anyway, larger runs and merge steps only miss the processor's caches more.
constexpr size_t kMaxRunBytes = size_t{256} << 20;
constexpr size_t kMaxMergeBytes = size_t{512} << 20;

// The last merge runs beside the steps that take its rows, so it leaves most of the memory.
size_t MergeBytes(const ExecutionOptions& options) {
  return std::min(kMaxMergeBytes,
                  std::max(GuaranteedBytes(options), options.memory->free_bytes() / 6));
}

// With a second page, a run that has given most of its first does not hold the others back.
size_t BytesToMerge(const SortedRun& run) {
  return 2 * std::ranges::max(run.pages, {}, &RunPage::bytes).bytes;
}

size_t BytesToMerge(std::span<const SortedRun> runs) {
  size_t bytes = 0;
  for (const SortedRun& run : runs) bytes += BytesToMerge(run);
  return bytes;
}

}  // namespace

RowSorter::RowSorter(const Schema& schema, std::vector<SortKey> keys, uint64_t limit,
                     const ExecutionOptions& options, std::string_view purpose)
    : schema_(schema),
      keys_(std::move(keys)),
      limit_(limit),
      options_(options),
      memory_(*options.memory, purpose) {}

void RowSorter::Add(Batch batch, size_t extra_bytes) {
  if (batch.rows == 0 || limit_ == 0) return;
  held_bytes_ += batch.allocated_bytes() + batch.rows * kOrderBytesPerRow;
  if (runs_.empty()) held_bytes_ += extra_bytes;
  held_.push_back(std::move(batch));
  const bool is_full = !runs_.empty() && held_bytes_ > kMaxRunBytes;
  if (is_full || !TryHold(memory_, held_bytes_, options_)) WriteRun();
}

RowSorter::InMemory RowSorter::SortHeld() {
  InMemory sorted{.rows = Concatenate(std::exchange(held_, {}), schema_)};
  held_bytes_ = 0;
  sorted.order = OrderInParallel(keys_, sorted.rows, options_);
  sorted.order.resize(std::min(sorted.order.size(), limit_));
  return sorted;
}

void RowSorter::WriteRun() {
  const InMemory sorted = SortHeld();
  SortedRun run{.file = runs_.empty() ? options_.spill->NewFile() : runs_.back().file};
  const std::span order(sorted.order);
  const size_t parts = std::min(options_.threads, BlockCount(order.size()));
  ExtendRun(run, parts, options_, [&](size_t part, const AddRunRows& add) {
    const size_t begin = order.size() * part / parts;
    add(sorted.rows, order.subspan(begin, order.size() * (part + 1) / parts - begin));
  });
  runs_.push_back(std::move(run));
  ++first_runs_;
  memory_.Resize(0);
}

void RowSorter::Finish() {
  if (runs_.empty()) {
    in_memory_ = SortHeld();
    return;
  }
  if (!held_.empty()) WriteRun();
  const size_t bytes = MergeBytes(options_);
  while (runs_.size() > 2 && BytesToMerge(runs_) > bytes) MergePass(bytes);
  merge_ = std::make_unique<RunMerge>(std::move(runs_), schema_, keys_, limit_, bytes, options_);
}

// Merges neighbours, which keeps ties in order, and no more of them than the last merge needs.
void RowSorter::MergePass(size_t bytes) {
  std::vector<SortedRun> runs = std::exchange(runs_, {});
  const std::shared_ptr<SpillFile> file = options_.spill->NewFile();
  size_t all_bytes = BytesToMerge(runs);
  for (size_t next = 0; next < runs.size();) {
    if (all_bytes <= bytes || next + 1 == runs.size()) {
      runs_.push_back(std::move(runs[next++]));
      continue;
    }
    std::vector<SortedRun> group;
    size_t group_bytes = 0;
    size_t largest = 0;
    for (; next < runs.size(); ++next) {
      const size_t more = BytesToMerge(runs[next]);
      const bool is_enough =
          group_bytes + more > bytes || all_bytes - group_bytes + largest <= bytes;
      if (group.size() >= 2 && is_enough) break;
      group_bytes += more;
      largest = std::max(largest, more);
      group.push_back(std::move(runs[next]));
    }
    RunMerge merge(std::move(group), schema_, keys_, limit_, bytes, options_);
    SortedRun& merged = runs_.emplace_back(SortedRun{.file = file});
    while (const std::optional<size_t> pieces = merge.NextStep()) {
      ExtendRun(merged, *pieces, options_,
                [&](size_t piece, const AddRunRows& add) { merge.ReadPiece(piece, add); });
    }
    all_bytes = all_bytes - group_bytes + BytesToMerge(merged);
  }
  ++passes_;
}

void RowSorter::Release() {
  in_memory_.reset();
  merge_.reset();
  memory_.Resize(0);
}

std::string RowSorter::Method() const {
  if (first_runs_ == 0) return {};
  return fmt::format("spilled {} sorted run{}, merged in {} pass{}", first_runs_,
                     first_runs_ == 1 ? "" : "s", passes_, passes_ == 1 ? "" : "es");
}

}  // namespace drumlin
