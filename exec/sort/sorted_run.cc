#include "exec/sort/sorted_run.h"

#include <algorithm>

#include "exec/sort/batch_order.h"

namespace drumlin {
namespace {

// A merge has a sixth of the memory and two pages of each run, so it takes some 80 runs at once.
constexpr size_t kPagesInLimit = 1024;
constexpr size_t kMinPageBytes = size_t{4} << 10;
constexpr size_t kMaxPageBytes = size_t{1} << 20;

void WritePages(const Batch& batch, std::span<const uint64_t> rows, size_t page_bytes,
                SpillFile& file, std::vector<RunPage>& pages) {
  Batch page;
  // A merge numbers the rows, even if they have no column.
  size_t fixed_bytes = batch.columns.empty() ? sizeof(uint64_t) : 0;
  std::vector<const Column*> texts;
  for (const Column& column : batch.columns) {
    page.columns.emplace_back(column.type());
    fixed_bytes += BytesPerValue(column.type().lane());
    if (column.type().IsString()) texts.push_back(&column);
  }
  while (!rows.empty()) {
    size_t count = 0;
    size_t bytes = 0;
    for (; count < rows.size() && bytes < page_bytes; ++count) {
      bytes += fixed_bytes;
      for (const Column* text : texts) {
        if (!text->IsNull(rows[count]))
          bytes += text->values<std::string_view>()[rows[count]].size();
      }
    }
    PickRows(batch, rows.first(count), page);
    // A column has room for a multiple of 64 rows.
    pages.push_back({SpillBatch(page, file), bytes + (64 - count % 64) % 64 * fixed_bytes});
    rows = rows.subspan(count);
  }
}

}  // namespace

void ExtendRun(SortedRun& run, size_t count, const ExecutionOptions& options,
               const std::function<void(size_t part, const AddRunRows& add)>& write) {
  const size_t page_bytes =
      std::clamp(options.memory->limit_bytes() / kPagesInLimit, kMinPageBytes, kMaxPageBytes);
  std::vector<std::vector<RunPage>> parts(count);
  ParallelFor(count, [&](size_t i) {
    CheckNotCancelled(options);
    write(i, [&](const Batch& batch, std::span<const uint64_t> rows) {
      WritePages(batch, rows, page_bytes, *run.file, parts[i]);
    });
  });
  for (const std::vector<RunPage>& part : parts) {
    run.pages.insert(run.pages.end(), part.begin(), part.end());
  }
}

}  // namespace drumlin
