#include "exec/scan/partition_reader.h"

#include <numeric>

#include "core/error.h"
#include "exec/scan/read_ahead.h"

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
  gathered_ = {};
  Select(rows, reader_.RowsIn(block));
}

void ScanBlock::MoveTo(std::span<const uint32_t> rows) {
  gathered_ = rows;
  Select(Mask::FirstRows(rows.size()), rows.size());
}

std::span<const uint32_t> ScanBlock::RowsToPick() {
  if (!selection().compacted()) return gathered_;
  auto* next = picked_.values<uint32_t>();
  for (const uint16_t place : selection().positions()) *next++ = gathered_[place];
  return {picked_.values<uint32_t>(), selection().count()};
}

Vector ScanBlock::Load(size_t column, VectorBuffer& out) {
  const Chunk& chunk = *reader_.ChunkOf(column);
  if (gathered_.empty()) return chunk.Decode(block_, selection(), out);
  if (rows() == 0) return {.data = out.values(chunk.type().lane()), .lane = chunk.type().lane()};
  return chunk.Pick(RowsToPick(), out);
}

Vector ScanBlock::Places(const Chunk& chunk, VectorBuffer& out) {
  if (gathered_.empty()) return chunk.DecodePlaces(block_, selection(), out);
  if (rows() == 0) return {.data = out.values<uint32_t>(), .lane = Lane::kInt32};
  return chunk.PickPlaces(RowsToPick(), out);
}

Vector ScanBlock::ReadPlaces(size_t column) { return Places(*reader_.ChunkOf(column), places_); }

Block::Entries ScanBlock::ReadEntries(size_t column, VectorBuffer& out) {
  const Chunk& chunk = *reader_.ChunkOf(column);
  if (!ListsRows(chunk)) return {reader_.partition(), Places(chunk, out).As<uint32_t>()};
  auto* rows = out.values<uint32_t>();
  if (!gathered_.empty()) {
    std::ranges::copy(RowsToPick(), rows);
    return {reader_.partition(), rows};
  }
  std::iota(rows, rows + kBlockRows, block_ * kBlockRows);
  return {reader_.partition(),
          selection().Apply({.data = rows, .lane = Lane::kInt32}, out).As<uint32_t>()};
}

}  // namespace drumlin
