#include "layout/sort/partition_maker.h"

#include <algorithm>
#include <numeric>

#include "layout/cuts.h"
#include "layout/sort/merge_passes.h"
#include "layout/sort/merger.h"
#include "layout/sort/partition_sizes.h"
#include "storage/partition/partition_file.h"
#include "storage/write/partition_encoder.h"

namespace drumlin {
namespace {

// So many small partitions for each thread are encoded at a time, or the threads would mostly wait.
constexpr size_t kMostPartitionsPerThread = 64;

class PartitionMaker {
 public:
  PartitionMaker(const SortContext& context, const PageFormat& format, const ClusteringKey& key,
                 uint64_t key_id, const PartitionSizes& sizes, std::vector<Run> runs,
                 StagedFiles& files)
      : context_(context),
        key_(key),
        key_id_(key_id),
        sizes_(sizes),
        files_(files),
        merger_(context, format, std::move(runs)),
        columns_(format.table_columns()) {
    std::iota(columns_.begin(), columns_.end(), 0);
    // Strings take longest, so they start first.
    std::ranges::stable_partition(columns_, [&](size_t i) { return format.types()[i].IsString(); });
  }

  WriteProgress Make(uint64_t rows) {
    while (!merger_.ended()) {
      merger_.Advance([&](RowsSize size) { return sizes_.FillWave(size); });
      const std::vector<size_t> cuts = Cut(rows - progress_.rows);
      for (std::span rest = cuts; rest.size() > 1;) rest = rest.subspan(WriteSome(rest));
      merger_.Consume(cuts.back());
    }
    Invariant(progress_.rows == rows, "every sorted row was written");
    return progress_;
  }

 private:
  struct Draft {
    std::span<const RowRef> rows;
    std::vector<StoredChunk> chunks;
    std::atomic<size_t> columns_done = 0;
  };

  // The bounds of the partitions whose ends are known, starting with 0.
  std::vector<size_t> Cut(uint64_t rows_left) const {
    const std::span<const RowRef> waiting = merger_.rows();
    const TuplesAt tuples_at = [&](std::span<const uint64_t> rows) {
      std::vector<RowRef> refs;
      refs.reserve(rows.size());
      for (const uint64_t row : rows) refs.push_back(waiting[row]);
      return merger_.pages().GatherTuples(refs);
    };
    std::vector<size_t> cuts = {0};
    while (cuts.back() < waiting.size()) {
      const size_t begin = cuts.back();
      const size_t full =
          merger_.CountFitting(begin, [&](RowsSize size) { return sizes_.FitPartition(size); });
      if (begin + full == waiting.size() && !merger_.ended()) break;
      cuts.push_back(NextCut(key_, tuples_at, begin, full, rows_left));
    }
    return cuts;
  }

  // Writes as many of the partitions as memory allows at once, and returns how many.
  size_t WriteSome(std::span<const size_t> cuts) {
    const size_t free_bytes = context_.FreeBytes();
    const size_t most = std::min(cuts.size() - 1, kMostPartitionsPerThread * context_.threads());
    const auto encoding_bytes = [&](size_t count) {
      return sizes_.EncodingBytes(merger_.SizeOf(cuts[0], cuts[count]));
    };
    size_t count = 1;
    size_t lane_bytes = (cuts[1] - cuts[0]) * kLaneBytesPerRow;
    for (; count < most; ++count) {
      const size_t more = std::max(lane_bytes, (cuts[count + 1] - cuts[count]) * kLaneBytesPerRow);
      if (encoding_bytes(count + 1) + context_.threads() * more > free_bytes) break;
      lane_bytes = more;
    }
    const size_t spare_bytes = free_bytes - std::min(free_bytes, encoding_bytes(count));
    const size_t lanes = std::clamp<size_t>(spare_bytes / lane_bytes, 1, context_.threads());
    Reservation work_space(context_.budget(), kSortPurpose);
    work_space.Resize(encoding_bytes(count) + lanes * lane_bytes);
    Write(cuts.first(count + 1), lanes);
    return count;
  }

  void Write(std::span<const size_t> cuts, size_t lanes) {
    std::vector<Draft> drafts(cuts.size() - 1);
    for (size_t i = 0; i < drafts.size(); ++i) {
      drafts[i].rows = merger_.rows().subspan(cuts[i], cuts[i + 1] - cuts[i]);
      drafts[i].chunks.resize(columns_.size());
    }
    const size_t first_index = progress_.partitions;
    context_.ForEach(drafts.size() * columns_.size(), lanes, [&](size_t task) {
      const size_t index = task % drafts.size();
      const size_t column = columns_[task / drafts.size()];
      Draft& draft = drafts[index];
      draft.chunks[column] = PrepareChunk(
          context_.definition().columns[column].id, merger_.pages().Gather(column, draft.rows),
          context_.definition().options.compression, context_.options().forced_encoding);
      if (++draft.columns_done == columns_.size()) Finish(first_index + index, draft);
    });
  }

  void Finish(size_t index, Draft& draft) {
    const size_t rows = draft.rows.size();
    KeyRange range{.key_id = key_id_, .sorted = true};
    const RowRef ends[] = {draft.rows.front(), draft.rows.back()};
    for (const Column& part : merger_.pages().GatherTuples(ends)) {
      range.lo.push_back(part.GetValue(0));
      range.hi.push_back(part.GetValue(1));
    }
    std::vector<StoredChunk> chunks = std::move(draft.chunks);
    DropInheritedLineage(chunks, rows);
    const uint64_t stored_bytes = files_.Add(index, rows, chunks, range);

    const std::lock_guard lock(mutex_);
    progress_.rows += rows;
    progress_.stored_bytes += stored_bytes;
    ++progress_.partitions;
    if (context_.options().on_progress) context_.options().on_progress(progress_);
  }

  const SortContext& context_;
  const ClusteringKey& key_;
  const uint64_t key_id_;
  const PartitionSizes& sizes_;
  StagedFiles& files_;
  Merger merger_;
  std::vector<size_t> columns_;  // In the order in which they are encoded.

  std::mutex mutex_;
  WriteProgress progress_;
};

}  // namespace

WriteProgress MakePartitions(const SortContext& context, const PageFormat& format,
                             const ClusteringKey& key, uint64_t key_id, std::vector<Run> runs,
                             StagedFiles& files) {
  RowsSize total;
  size_t resident_bytes = 0;
  size_t all_heads = 0;
  for (const Run& run : runs) {
    total += run.size();
    resident_bytes += run.resident_bytes();
    all_heads += HeadBytes(run);
  }
  // The source may since have taken memory, or given some back.
  PartitionSizes sizes(context, format, runs, context.FreeBytes() + resident_bytes);
  const size_t head_bytes = sizes.head_bytes();
  const size_t most_resident_bytes = all_heads > head_bytes ? 0 : sizes.BytesToSpare(total);
  size_t evicted = 0;
  while (resident_bytes > most_resident_bytes) resident_bytes -= runs[evicted++].resident_bytes();
  const auto file = context.NewFile();
  context.ForEach(evicted, context.threads(), [&](size_t i) { runs[i].Spill(file); });
  sizes.SetAside(resident_bytes);

  runs = ReduceRuns(context, format, std::move(runs), head_bytes);
  return PartitionMaker(context, format, key, key_id, sizes, std::move(runs), files)
      .Make(total.rows);
}

}  // namespace drumlin
