// Groups on disk, in pieces by hash, so that each piece can be merged alone.
//
// A thread collects groups in a table of a bounded size, and writes them out as partials whenever
// it is full. A piece is merged in such a table too: if that fills up, the piece is split by other
// bits of the hash, and its parts make the next stage.
#pragma once

#include <mutex>

#include "exec/aggregate/memory_meter.h"
#include "exec/aggregate/partial_groups.h"
#include "exec/spill/spilled_batch.h"
#include "exec/workers.h"

namespace drumlin {

class SpilledGroups {
 public:
  explicit SpilledGroups(const GroupingSetup& setup);

  // From any thread. The rows need not be compact.
  void Add(const KeyedRows& rows);
  // Takes all that `source` has, which can then be dropped. One thread, beside others' Adds.
  void Drain(Grouping& source);

  // After the last Add, as in Grouping.
  size_t Finish();
  void Read(size_t morsel, const GroupConsumer& consume);
  std::optional<size_t> NextStage();

  std::string Describe() const;

 private:
  struct Piece {
    void Append(const Piece& other);
    bool has_one_hash() const { return least_hash == greatest_hash; }

    std::vector<SpilledBatch> batches;
    uint64_t bytes = 0;
    uint64_t least_hash = UINT64_MAX;
    uint64_t greatest_hash = 0;
  };

  struct Collector {
    Collector(const GroupingSetup& setup, size_t piece_count);

    GroupTable table;
    Arena state_arena;
    Reservation state_memory;
    Buffer staged;
    std::vector<Piece> pieces;  // What it has written.
  };

  size_t TableBytes() const;
  // Reserves what it holds, too.
  bool IsFull(Collector& collector) const;
  void Flush(Collector& collector);
  void KeepForNextStage(std::vector<Piece> pieces);
  void ForEachBatch(const Piece& piece, const std::function<void(const Batch&)>& visit) const;
  void ReadOneGroup(const Piece& piece, const GroupConsumer& consume) const;

  const MemoryBudget& budget_;
  MemoryMeter meter_;
  ExecutionOptions options_;  // With `meter_` for their memory.
  GroupingSetup setup_;
  PartialForm form_;
  size_t first_piece_count_;
  PerWorker<Collector> collectors_;

  std::atomic<size_t> flushed_bytes_ = 0;  // Since freed memory was last returned.
  size_t stage_ = 0;                       // Zero while rows are added.
  size_t merged_pieces_ = 0;
  std::vector<Piece> pieces_;
  std::unique_ptr<SpillFile> file_;
  std::mutex next_mutex_;
  std::vector<Piece> next_pieces_;
  std::unique_ptr<SpillFile> next_file_;
};

}  // namespace drumlin
