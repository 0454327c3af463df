#include "exec/batch_stream.h"

#include <algorithm>
#include <ranges>

#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// Threads wait for each other at the end of a wave, so each should have several runs in it.
constexpr size_t kWaveRunsPerThread = 8;
constexpr size_t kMaxWaveBytes = size_t{128} << 20;

// What a thread aims to pack into one batch, from at most so many morsels.
constexpr uint64_t kPackedRows = 4 * kMorselRows;
constexpr size_t kMaxRunMorsels = 16;
// A packed batch of fewer rows and bytes costs a host more than it costs to copy it into another.
constexpr uint64_t kFewRows = kMorselRows / 2;
constexpr size_t kFewBytes = size_t{512} << 10;
// Few rows wait for more while each thread reads this many morsels: about a millisecond's work.
constexpr uint64_t kPatientMorsels = 128;

// A wave's results are all held at once, so its morsels are chosen to give about this much.
size_t WaveBytes(const ExecutionOptions& options) {
  return std::min(kMaxWaveBytes, options.memory->limit_bytes() / 8);
}

// A thread ends a batch at this size. Until then the budget does not know of it.
size_t PieceBytes(const ExecutionOptions& options) {
  return std::min(kMaxWaveBytes, options.memory->limit_bytes() / (32 * options.threads));
}

// Gathers the blocks of a run of morsels into batches.
template <typename Rows>
class BatchFiller {
 public:
  static constexpr bool kIsPacked = std::is_same_v<Rows, PackedBatch>;

  BatchFiller(const Operator& source, size_t morsels)
      : schema_(source.schema()),
        piece_bytes_(PieceBytes(source.options())),
        blocks_left_(morsels * kMorselBlocks),
        // Threads that enter a partition together then load different chunks.
        first_column_(CurrentWorker() * schema_.size() / source.options().threads) {}

  bool is_empty() const { return batch_.rows == 0; }
  bool is_full() const {
    if constexpr (kIsPacked) return batch_.used_bytes() >= piece_bytes_;
    return batch_.allocated_bytes() >= piece_bytes_;
  }

  void Add(Block& block) {
    if (is_empty()) batch_ = Rows::Empty(schema_);
    if constexpr (kIsPacked) {
      Pack(block);
    } else {
      AppendBlock(block, batch_);
    }
  }

  Rows Take() {
    if constexpr (kIsPacked) {
      for (PackedColumn& column : batch_.columns) column.Trim();
    }
    blocks_ = 0;
    return std::exchange(batch_, {});
  }

 private:
  // Growing step by step would copy each value twice, so the first block is taken as typical.
  void Reserve() {
    const double margin = batch_.rows == kBlockRows ? 1 : 1.25;
    const size_t blocks = std::min(blocks_left_, piece_bytes_ / (batch_.used_bytes() + 1)) + 1;
    for (PackedColumn& column : batch_.columns)
      column.Reserve(margin * static_cast<double>(blocks));
  }

  void Pack(Block& block) {
    if (blocks_++ == 1) Reserve();
    if (blocks_left_ > 0) --blocks_left_;
    block.Compact();
    for (size_t i = 0; i < schema_.size(); ++i) {
      const size_t column = (first_column_ + i) % schema_.size();
      const bool is_padded = schema_[column].type.IsString() && block.ChunkOf(column) != nullptr;
      batch_.columns[column].AppendVector(block.Read(column), block.rows(), is_padded);
    }
    batch_.rows += block.rows();
  }

  const Schema& schema_;
  const size_t piece_bytes_;
  size_t blocks_left_;
  const size_t first_column_;
  size_t blocks_ = 0;  // In the batch.
  Rows batch_;
};

// Each gives rows in the form of its second argument.
Batch Convert(Batch batch, const Batch& /*form*/) { return batch; }
Batch Convert(const PackedBatch& batch, const Batch& /*form*/) { return batch.Unpack(); }
PackedBatch Convert(const Batch& batch, const PackedBatch& /*form*/) {
  return PackedBatch::Of(batch);
}
PackedBatch Convert(PackedBatch batch, const PackedBatch& /*form*/) { return batch; }

void Truncate(Batch& batch, size_t rows) {
  batch.rows = rows;
  for (Column& column : batch.columns) column.Resize(rows);
}

void Truncate(PackedBatch& batch, size_t rows) {
  batch.rows = rows;
  for (PackedColumn& column : batch.columns) column.Truncate(rows);
}

bool IsSmall(const PackedBatch& batch) {
  return batch.rows < kFewRows && batch.used_bytes() < kFewBytes;
}

}  // namespace

std::optional<Batch> BatchStream::Next() {
  if (remaining_rows_ == 0) return std::nullopt;
  while (ready_.empty()) {
    if (!ReadWave<Batch>()) return std::nullopt;
  }
  return TakePiece<Batch>();
}

std::optional<PackedBatch> BatchStream::NextPacked() {
  if (remaining_rows_ == 0) return std::nullopt;
  const uint64_t patience = morsels_read_ + kPatientMorsels * source_.options().threads;
  const auto wants_more = [&] {
    return ready_rows_ < std::min(kFewRows, remaining_rows_) && held_bytes_ < kFewBytes &&
           morsels_read_ < patience;
  };
  if (ready_.empty()) {
    while ((ready_.empty() || wants_more()) && ReadWave<PackedBatch>()) {
    }
    if (ready_.empty()) return std::nullopt;
  }
  auto batch = TakePiece<PackedBatch>();
  while (CanJoinNextPiece(batch)) batch.Append(TakePiece<PackedBatch>());
  return batch;
}

bool BatchStream::CanJoinNextPiece(const PackedBatch& batch) const {
  const auto* next = ready_.empty() ? nullptr : std::get_if<PackedBatch>(&ready_.front());
  return next != nullptr && IsSmall(*next) && batch.rows < kPackedRows &&
         batch.used_bytes() < 4 * kFewBytes;
}

template <typename Rows>
Rows BatchStream::TakePiece() {
  Rows batch;
  std::visit(
      [&]<typename Held>(Held& piece) {
        if constexpr (std::is_same_v<Held, SpilledBatch>) {
          CheckNotCancelled(source_.options());
          batch = Convert(ReadSpilledBatch(piece, source_.schema(), *file_), batch);
        } else {
          held_bytes_ -= piece.allocated_bytes();
          batch = Convert(std::move(piece), batch);
        }
      },
      ready_.front());
  ready_.pop_front();
  ready_rows_ -= batch.rows;
  if (batch.rows >= remaining_rows_) {
    Truncate(batch, remaining_rows_);
    ready_.clear();
    ready_rows_ = held_bytes_ = 0;
  }
  remaining_rows_ -= batch.rows;
  memory_.Resize(std::min(memory_.bytes(), held_bytes_));
  if (ready_.empty()) file_.reset();
  return batch;
}

template <typename Rows>
bool BatchStream::ReadWave() {
  constexpr bool kIsPacked = std::is_same_v<Rows, PackedBatch>;
  while (next_morsel_ == stage_morsels_) {
    const std::optional<size_t> morsels = ended_ ? std::nullopt : source_.NextStage();
    ended_ = !morsels;
    if (ended_) return false;
    next_morsel_ = 0;
    stage_morsels_ = *morsels;
  }
  const ExecutionOptions& options = source_.options();
  size_t morsels = std::min(wave_morsels_, stage_morsels_ - next_morsel_);
  const size_t run = kIsPacked ? std::clamp<size_t>(morsels / options.threads, 1, run_morsels_) : 1;
  std::vector<std::vector<Piece>> runs((morsels + run - 1) / run);
  const auto read_run = [&](size_t i) {
    runs[i] = ReadMorsels<Rows>(next_morsel_ + i * run, std::min(run, morsels - i * run));
  };
  wave_bytes_ = 0;
  if constexpr (kIsPacked) {
    // A wave that was sized for few rows may meet many. Runs start in order, so it can stop short.
    std::atomic<size_t> next_run = 0;
    ParallelFor(runs.size(), [&](size_t /*turn*/) {
      if (wave_bytes_ <= 2 * WaveBytes(options)) read_run(next_run++);
    });
    morsels = std::min(morsels, next_run * run);
  } else {
    ParallelFor(runs.size(), read_run);
  }
  next_morsel_ += morsels;
  morsels_read_ += morsels;
  uint64_t rows = 0;
  for (Piece& piece : runs | std::views::join) {
    rows += std::visit([](const auto& held) { return held.rows; }, piece);
    ready_.push_back(std::move(piece));
  }
  ready_rows_ += rows;
  SizeNextWave(morsels, rows, kIsPacked);
  return true;
}

// Waves start small, so that the first rows, or the only rows wanted, come soon.
void BatchStream::SizeNextWave(size_t morsels, uint64_t rows, bool is_packed) {
  const ExecutionOptions& options = source_.options();
  size_t fitting = WaveBytes(options) / (wave_bytes_ / morsels + 1);
  size_t runs = kWaveRunsPerThread * options.threads;
  size_t growth = 2;
  run_morsels_ = 1;
  if (is_packed) {
    if (options.threads == 1) runs = 1;  // Reading ahead would only take memory.
    if (!is_limited_) growth = 8;
    const size_t wanted = kPackedRows * morsels / std::max<uint64_t>(rows, 1);
    run_morsels_ =
        std::clamp<size_t>(std::min(wanted, fitting / (2 * options.threads)), 1, kMaxRunMorsels);
    // Whole rounds, so that no thread waits for another's last run.
    const size_t round = run_morsels_ * options.threads;
    if (fitting > round) fitting -= fitting % round;
  }
  wave_morsels_ =
      std::clamp<size_t>(std::min(growth * wave_morsels_, fitting), 1, runs * run_morsels_);
}

template <typename Rows>
std::vector<BatchStream::Piece> BatchStream::ReadMorsels(size_t first, size_t count) {
  std::vector<Piece> pieces;
  BatchFiller<Rows> filler(source_, count);
  uint64_t rows = 0;
  const Consumer add = [&](Block& block) {
    const uint64_t wanted = remaining_rows_ - rows;
    if (wanted == 0) return;
    if (block.count() > wanted) {
      block.Compact();
      block.Restrict(Mask::FirstRows(wanted));
    }
    rows += block.count();
    filler.Add(block);
    if (filler.is_full()) pieces.push_back(Keep(filler.Take(), rows > count * kMorselRows));
  };
  for (size_t i = 0; i < count && rows < remaining_rows_; ++i) source_.Read(first + i, add);
  if (!filler.is_empty()) pieces.push_back(Keep(filler.Take(), rows > count * kMorselRows));
  return pieces;
}

// Only a join makes more rows of a morsel than it has, which are `is_excess` and have no bound.
template <typename Rows>
BatchStream::Piece BatchStream::Keep(Rows batch, bool is_excess) {
  const ExecutionOptions& options = source_.options();
  const size_t bytes = batch.allocated_bytes();
  wave_bytes_ += bytes;
  {
    const std::scoped_lock lock(mutex_);
    // The caller would hold a lone batch whole in any case.
    const bool is_counted = held_bytes_ > 0 && (options.spill != nullptr || is_excess);
    if (!is_counted || TryHold(memory_, held_bytes_ + bytes, options)) {
      held_bytes_ += bytes;
      return batch;
    }
    if (file_ == nullptr) file_ = options.spill->NewFile();
  }
  return SpillBatch(Convert(std::move(batch), Batch()), *file_);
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
