// Gets the chunks of a scan's partitions, and presents their blocks.
#pragma once

#include "exec/block.h"
#include "exec/scan/scan_tally.h"
#include "storage/table_snapshot.h"

namespace drumlin {

class ReadAhead;

// Reads chunks, and counts each once however many threads use it. Safe from any thread.
class ChunkMeter {
 public:
  // `shared`, if there is one, counts them too.
  explicit ChunkMeter(const TableSnapshot& table, ScanTally* shared = nullptr)
      : table_(table), own_(table), shared_(shared) {}

  const TableSnapshot& table() const { return table_; }
  std::shared_ptr<const Chunk> Read(size_t partition, size_t column);
  void AddTo(ScanProfile& profile) const { own_.PutBytes(profile); }

 private:
  const TableSnapshot& table_;
  ScanTally own_;
  ScanTally* shared_;
};

// Holds the chunks of one partition, each from when it is first needed. One thread.
class PartitionReader {
 public:
  // `ahead`, if there is one, is told of each chunk before it is read.
  explicit PartitionReader(ChunkMeter& meter, ReadAhead* ahead = nullptr)
      : meter_(meter), ahead_(ahead), chunks_(meter.table().schema().size()) {}

  void Open(size_t partition);
  size_t partition() const { return partition_; }
  size_t column_count() const { return chunks_.size(); }
  size_t rows() const { return rows_; }
  size_t RowsIn(size_t block) const { return std::min(kBlockRows, rows_ - block * kBlockRows); }

  const std::shared_ptr<const Chunk>& ChunkOf(size_t column) {
    if (chunks_[column] == nullptr) Fetch(column);
    return chunks_[column];
  }

 private:
  void Fetch(size_t column);

  ChunkMeter& meter_;
  ReadAhead* ahead_;
  size_t partition_ = SIZE_MAX;
  size_t rows_ = 0;
  std::vector<std::shared_ptr<const Chunk>> chunks_;
  std::vector<size_t> fetched_;
};

// Whether a chunk's list of values is its rows, as it has no smaller domain.
inline bool ListsRows(const Chunk& chunk) { return chunk.DomainSize() > chunk.rows(); }

// Some rows of the reader's partition. One thread.
class ScanBlock final : public SelectedBlock {
 public:
  explicit ScanBlock(PartitionReader& reader)
      : SelectedBlock(reader.column_count()), reader_(reader) {}

  void MoveTo(size_t block, const Mask& rows);
  // Up to a block's worth of ascending rows, from any blocks. They must outlive its use.
  void MoveTo(std::span<const uint32_t> rows);

  const std::shared_ptr<const Chunk>* ChunkOf(size_t column) override {
    return &reader_.ChunkOf(column);
  }
  // Valid until the next call.
  Vector ReadPlaces(size_t column) override;
  Entries ReadEntries(size_t column, VectorBuffer& out) override;

 private:
  Vector Load(size_t column, VectorBuffer& out) override;
  Vector Places(const Chunk& chunk, VectorBuffer& out);
  // Those of `gathered_` that a vector holds.
  std::span<const uint32_t> RowsToPick();

  VectorBuffer places_;
  VectorBuffer picked_;
  PartitionReader& reader_;
  size_t block_ = 0;
  std::span<const uint32_t> gathered_;  // Empty for the rows of one block.
};

}  // namespace drumlin
