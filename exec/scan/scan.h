// Reads a table: prunes its partitions, and offers the rest as morsels of ScanBlocks.
#pragma once

#include "exec/operator.h"
#include "exec/scan/morsel_scanner.h"
#include "exec/scan/scan_placer.h"
#include "exec/scan/table_slice.h"

namespace drumlin {

class Scan final : public Operator {
 public:
  Scan(const ScanPlan& step, const Plan& plan, const ExecutionOptions& options);
  ~Scan() override;

  // Before any other call: the whole plan, by which a remote table is fetched ahead.
  void Foresee(const Plan& query);

  std::optional<size_t> NextStage() override;
  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) override;
  void OfferFilter(const ExpressionPtr& predicate) override;
  ValueRange RangeOf(const ExpressionPtr& expression) override;
  RowBound MaxRows() override;
  std::optional<ValueLists> ListsOf(size_t column) override;
  Scan* AsScan() override { return this; }
  void AddTo(QueryProfile& profile) const override;

  // The rest lets the operator above plan from statistics, before the first stage.

  const TableSnapshot& table() const { return meter_.table(); }

  // Offers `answer` each partition in which every row passes, and leaves out those that it takes.
  void AnswerFromStatistics(const std::function<bool(size_t partition)>& answer);

  // Whether the column ascends within each partition, and their ranges at most touch.
  bool IsSortedBy(size_t column) const;

  // Of a morsel of the current stage.
  size_t PartitionOf(size_t morsel) const { return morsels_[morsel].partition; }

  // For a caller that has the partitions read elsewhere, and starts no stage: those that are still
  // worth reading, in the best order, and the passing over of the first `count` of them.
  std::span<const size_t> PartitionsLeft();
  void PassOver(size_t count) { next_partition_ += count; }
  bool has_bound() const { return bound_ != nullptr; }

  // The rest lets a device take partitions. Before the first stage, one of these two may be called.

  // `placer` must live as long as the scan is used.
  void PlaceWith(ScanPlacer& placer) { placer_ = &placer; }
  void KeepOnCpu(std::string reason) { cpu_reason_ = std::move(reason); }

  // A device takes only whole ones.
  bool CutsPartitions() const { return slice_.begin.block > 0 || slice_.end.block > 0; }
  const std::deque<FilterTerm>& terms() const { return terms_; }
  const std::vector<size_t>& partitions() const { return partitions_; }
  bool ThreadsMustSharePartitions(size_t partition) const;

  // Between stages: `partitions` will now be visited or scanned, in about that order.
  void FetchAhead(std::span<const size_t> partitions);
  // These from any thread. `read` reads `columns` of the partition, with ReadChunk.
  void Visit(size_t partition, std::span<const size_t> columns, const std::function<void()>& read);
  std::shared_ptr<const Chunk> ReadChunk(size_t partition, size_t column) {
    return meter_.Read(partition, column);
  }

 private:
  struct Morsel {
    size_t partition;
    size_t first_block;
    size_t blocks;
    std::span<const uint32_t> rows;  // As in CpuShare.
  };

  // The bound as a predicate, remade only when it moves.
  struct BoundFilter {
    std::shared_ptr<const std::vector<Value>> row;
    ExpressionPtr predicate;
  };

  const ExpressionPtr& Refresh(BoundFilter& filter) const;
  void Produce(size_t morsel, const Consumer& consume) override;
  uint64_t ProduceCount(size_t morsel) override;
  // Filters a morsel, and lets `take` have the rows that are left.
  void Filter(size_t morsel, const std::function<void(MorselScanner&)>& take);
  void DropPartitionsPastBound();
  bool Backwards() const;
  double GuessRows() const;
  // The first block of the partition that the slice has, and the one after its last.
  std::pair<size_t, size_t> BlocksOf(size_t partition) const;
  size_t MorselsOf(size_t partition) const;
  uint64_t RowsIn(size_t partition, size_t first_block, size_t end_block) const;
  uint64_t RowsOf(std::span<const size_t> partitions) const;
  // Drops those of the partitions not yet begun that `is_dropped` names, and gives their number.
  size_t DropPartitions(const std::function<bool(size_t partition)>& is_dropped);
  Morsel MorselAt(size_t partition, size_t index, std::span<const uint32_t> rows = {}) const;
  std::span<const size_t> NextPartitions();
  std::optional<size_t> NextPlacedStage();
  void FinishPlaced(std::span<const size_t> partitions);
  size_t StageOfShares();
  void AddPlacements(ScanProfile& profile) const;
  std::vector<size_t> SureColumns(size_t partition) const;

  const TableSlice slice_;
  ChunkMeter meter_;
  std::deque<FilterTerm> terms_;
  std::vector<size_t> partitions_;
  size_t next_partition_ = 0;
  std::vector<Morsel> morsels_;
  std::unique_ptr<ReadAhead> ahead_;  // Only for a remote table.
  PerWorker<MorselScanner> scanners_;
  std::atomic<uint64_t> partitions_read_ = 0;
  uint64_t partitions_from_statistics_ = 0;

  std::shared_ptr<const RunningBound> bound_;
  size_t bound_column_ = 0;
  uint64_t partitions_past_bound_ = 0;
  FilterCounters bound_counters_;
  PerWorker<BoundFilter> bound_filters_;

  ScanPlacer* placer_ = nullptr;
  std::string cpu_reason_;
  bool is_taking_turns_ = false;
  // Of the placer's last stage.
  std::vector<size_t> placed_;
  std::vector<CpuShare> shares_;
  size_t next_share_ = 0;
};

}  // namespace drumlin
