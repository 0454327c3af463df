#include "layout/sort/merge_passes.h"

#include <algorithm>

#include "layout/sort/merger.h"
#include "layout/sort/page_packer.h"

namespace drumlin {
namespace {

// Of the rows that one task packs again: enough to spread its fixed costs, and within the L2 cache.
constexpr size_t kMostTaskRows = size_t{1} << 16;

// Packs rows of `merger` in their order.
Run Repack(const SortContext& context, const PageFormat& format, const Merger& merger, size_t begin,
           size_t end) {
  const std::span<const RowRef> rows = merger.rows().subspan(begin, end - begin);
  PagePacker packer(format, rows.size());
  for (size_t i = 0; i < format.types().size(); ++i) {
    packer.Add(i, std::make_shared<const Column>(merger.pages().Gather(i, rows)));
  }
  const size_t weight = context.page_weight();
  std::vector<PagePtr> pages = packer.Finish({}, weight, weight, context.budget());
  return {std::move(pages), packer.row_bytes()};
}

Run MergeToDisk(const SortContext& context, const PageFormat& format, std::vector<Run> runs,
                const std::shared_ptr<SpillFile>& file) {
  // A row's planes or its strings' views, its new page, and its order and text sizes.
  size_t row_bytes = 3 * sizeof(uint64_t);
  for (const Type type : format.types()) row_bytes += 2 * BytesPerValue(type.lane());
  const auto fits_task = [&](RowsSize size) {
    return size.rows <= kMostTaskRows &&
           size.rows * row_bytes + size.text_bytes <= context.task_bytes();
  };
  const size_t lanes = context.lanes();

  Merger merger(context, format, std::move(runs));
  Run merged;
  while (!merger.ended()) {
    merger.Advance(
        [&](RowsSize size) { return !fits_task({size.rows / lanes, size.text_bytes / lanes}); });
    std::vector<size_t> cuts = {0};
    while (cuts.back() < merger.rows().size()) {
      cuts.push_back(cuts.back() + merger.CountFitting(cuts.back(), fits_task));
    }
    // A short remainder waits for the rows that follow it.
    if (!merger.ended() && cuts.size() > 2) cuts.pop_back();
    std::vector<Run> parts(cuts.size() - 1);
    context.ForEach(parts.size(), lanes, [&](size_t i) {
      Reservation work_space(context.budget(), kSortPurpose);
      work_space.Resize((cuts[i + 1] - cuts[i]) * row_bytes / 2);
      parts[i] = Repack(context, format, merger, cuts[i], cuts[i + 1]);
      parts[i].Spill(file);
    });
    for (const Run& part : parts) merged.Append(part);
    merger.Consume(cuts.back());
  }
  return merged;
}

}  // namespace

size_t HeadBytes(const Run& run) { return Merger::kPagesPerRun * run.heaviest_page(); }

std::vector<Run> ReduceRuns(const SortContext& context, const PageFormat& format,
                            std::vector<Run> runs, size_t head_bytes) {
  while (true) {
    size_t needed = 0;
    for (const Run& run : runs) needed += HeadBytes(run);
    if (needed <= head_bytes || runs.size() <= 2) return runs;

    const auto file = context.NewFile();
    std::vector<Run> fewer;
    for (auto next = runs.begin(); next != runs.end();) {
      std::vector<Run> group;
      size_t total = 0;
      size_t largest = 0;
      // The merged run will need about as much as the largest of its group.
      do {
        total += HeadBytes(*next);
        largest = std::max(largest, HeadBytes(*next));
        group.push_back(std::move(*next++));
      } while (next != runs.end() && needed - (total - largest) > head_bytes &&
               (group.size() < 2 || total + HeadBytes(*next) <= head_bytes));
      needed -= total - largest;
      fewer.push_back(group.size() == 1 ? std::move(group[0])
                                        : MergeToDisk(context, format, std::move(group), file));
    }
    runs = std::move(fewer);
  }
}

}  // namespace drumlin
