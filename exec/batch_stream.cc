#include "exec/batch_stream.h"

#include <algorithm>

#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// Threads wait for each other at the end of a wave, so each should have several morsels in it.
constexpr size_t kMaxWaveMorselsPerThread = 8;
constexpr size_t kMaxWaveBytes = size_t{128} << 20;

// A wave's results are all held at once, so its morsels are chosen to give about this much.
size_t WaveBytes(const ExecutionOptions& options) {
  return std::min(kMaxWaveBytes, options.memory->limit_bytes() / 8);
}

// A thread ends a batch at this size. Until then the budget does not know of it.
size_t PieceBytes(const ExecutionOptions& options) {
  return std::min(kMaxWaveBytes, options.memory->limit_bytes() / (32 * options.threads));
}

}  // namespace

std::optional<Batch> BatchStream::Next() {
  if (remaining_rows_ == 0) return std::nullopt;
  while (ready_.empty()) {
    if (!ReadWave()) return std::nullopt;
  }
  Batch batch;
  if (const auto* spilled = std::get_if<SpilledBatch>(&ready_.front())) {
    CheckNotCancelled(source_.options());
    batch = ReadSpilledBatch(*spilled, source_.schema(), *file_);
  } else {
    batch = std::get<Batch>(std::move(ready_.front()));
    held_bytes_ -= batch.allocated_bytes();
  }
  ready_.pop_front();
  if (batch.rows >= remaining_rows_) {
    batch.rows = remaining_rows_;
    for (Column& column : batch.columns) column.Resize(batch.rows);
    ready_.clear();
    held_bytes_ = 0;
  }
  remaining_rows_ -= batch.rows;
  memory_.Resize(std::min(memory_.bytes(), held_bytes_));
  if (ready_.empty()) file_.reset();
  return batch;
}

bool BatchStream::ReadWave() {
  while (next_morsel_ == stage_morsels_) {
    const std::optional<size_t> morsels = ended_ ? std::nullopt : source_.NextStage();
    ended_ = !morsels;
    if (ended_) return false;
    next_morsel_ = 0;
    stage_morsels_ = *morsels;
  }
  std::vector<std::vector<Piece>> morsels(std::min(wave_morsels_, stage_morsels_ - next_morsel_));
  wave_bytes_ = 0;
  ParallelFor(morsels.size(), [&](size_t i) { morsels[i] = ReadMorsel(next_morsel_ + i); });
  next_morsel_ += morsels.size();
  for (std::vector<Piece>& pieces : morsels) std::ranges::move(pieces, std::back_inserter(ready_));

  // Waves start small, so that the first rows, or the only rows wanted, come soon.
  const ExecutionOptions& options = source_.options();
  const size_t fitting = WaveBytes(options) / (wave_bytes_ / morsels.size() + 1);
  wave_morsels_ = std::clamp<size_t>(std::min(2 * wave_morsels_, fitting), 1,
                                     kMaxWaveMorselsPerThread * options.threads);
  return true;
}

std::vector<BatchStream::Piece> BatchStream::ReadMorsel(size_t morsel) {
  const size_t piece_bytes = PieceBytes(source_.options());
  std::vector<Piece> pieces;
  Batch batch;
  uint64_t rows = 0;
  source_.Read(morsel, [&](Block& block) {
    const uint64_t wanted = remaining_rows_ - rows;
    if (wanted == 0) return;
    if (block.count() > wanted) {
      block.Compact();
      block.Restrict(Mask::FirstRows(wanted));
    }
    if (batch.rows == 0) batch = Batch::Empty(source_.schema());
    rows += block.count();
    AppendBlock(block, batch);
    if (batch.allocated_bytes() < piece_bytes) return;
    pieces.push_back(Keep(std::exchange(batch, {}), rows > kMorselRows));
  });
  if (batch.rows > 0) pieces.push_back(Keep(std::move(batch), rows > kMorselRows));
  return pieces;
}

// Only a join makes more rows of a morsel than it has, which are `is_excess` and have no bound.
BatchStream::Piece BatchStream::Keep(Batch batch, bool is_excess) {
  const ExecutionOptions& options = source_.options();
  const size_t bytes = batch.allocated_bytes();
  {
    const std::scoped_lock lock(mutex_);
    wave_bytes_ += bytes;
    // The caller would hold a lone batch whole in any case.
    const bool is_counted = held_bytes_ > 0 && (options.spill != nullptr || is_excess);
    if (!is_counted || TryHold(memory_, held_bytes_ + bytes, options)) {
      held_bytes_ += bytes;
      return batch;
    }
    if (file_ == nullptr) file_ = options.spill->NewFile();
  }
  return SpillBatch(batch, *file_);
}

Batch Concatenate(std::vector<Batch> batches, const Schema& schema) {
  if (batches.size() == 1) return std::move(batches[0]);
  Batch all = Batch::Empty(schema);
  for (const Batch& batch : batches) all.rows += batch.rows;
  ParallelFor(batches.empty() ? 0 : all.columns.size(), [&](size_t i) {
    Column& column = all.columns[i];
    column.Resize(all.rows);
    column.Clear();
    for (Batch& batch : batches) column.AppendColumn(std::exchange(batch.columns[i], {}));
  });
  return all;
}

}  // namespace drumlin
