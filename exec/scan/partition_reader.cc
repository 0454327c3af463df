#include "exec/scan/partition_reader.h"

#include <numeric>

#include "exec/scan/read_ahead.h"
#include "kernels/codecs/code_stream.h"

namespace drumlin {

std::shared_ptr<const Chunk> ChunkMeter::Read(size_t partition, size_t column) {
  ChunkRead read = table_.ReadChunk(partition, column);
  own_.NoteChunk(partition, column, read);
  if (shared_ != nullptr) shared_->NoteChunk(partition, column, read);
  return std::move(read.chunk);
}

void PartitionReader::Open(size_t partition) {
  for (const size_t column : fetched_) chunks_[column].reset();
  fetched_.clear();
  partition_ = partition;
  rows_ = meter_.table().zones().row_counts[partition];
}

void PartitionReader::Fetch(size_t column) {
  if (ahead_ != nullptr) ahead_->Use(partition_, column);
  chunks_[column] = meter_.Read(partition_, column);
  fetched_.push_back(column);
  Invariant(chunks_[column]->rows() == rows_, "a chunk has its partition's rows");
}

void ScanBlock::MoveTo(size_t block, const Mask& rows) {
  block_ = block;
  used_.clear();
  Select(rows, reader_.RowsIn(block));
}

const Chunk& ScanBlock::Use(size_t column) {
  const Chunk& chunk = *reader_.ChunkOf(column);
  if (chunk.codes() != nullptr) used_.push_back(chunk.codes());
  return chunk;
}

Vector ScanBlock::Load(size_t column, VectorBuffer& out) {
  return Use(column).Decode(block_, selection(), out);
}

Vector ScanBlock::ReadPlaces(size_t column) {
  return Use(column).DecodePlaces(block_, selection(), places_);
}

Block::Entries ScanBlock::ReadEntries(size_t column, VectorBuffer& out) {
  const Chunk& chunk = Use(column);
  if (!ListsRows(chunk)) {
    return {reader_.partition(), chunk.DecodePlaces(block_, selection(), out).As<uint32_t>()};
  }
  auto* rows = out.values<uint32_t>();
  std::iota(rows, rows + kBlockRows, block_ * kBlockRows);
  return {reader_.partition(),
          selection().Apply({.data = rows, .lane = Lane::kInt32}, out).As<uint32_t>()};
}

void ScanBlock::Prefetch(size_t block, const Mask& rows, size_t count) const {
  if (count == 0 || count > kMaxPickedRows) return;
  for (const CodeStream* codes : used_) codes->Prefetch(block, rows, count);
}

}  // namespace drumlin
