#include "storage/write/piece_reader.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>

#include "core/error.h"
#include "storage/write/partition_encoder.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace drumlin {
namespace {

// What a batch is expected to take until one has been seen.
constexpr size_t kUnseenBatchBytes = size_t{64} << 20;

// glibc keeps what a thread has freed for that thread. With more threads than this, the sum comes
// to more than the rows in flight, so it is handed back after each large piece.
constexpr size_t kMostThreadsWithoutTrim = 8;
constexpr size_t kLeastBytesForTrim = size_t{16} << 20;

void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

// There are two kinds of job: reading one batch, and taking one piece. Whenever a job ends,
// Schedule starts what can run, so no thread ever blocks waiting for room or for its turn. A
// tbb::parallel_pipeline would bound the number of items in flight, but not their bytes.
class PieceReader {
 public:
  PieceReader(const TableDefinition& definition, TableSource& source, const WriteOptions& options,
              Piecework work)
      : definition_(definition),
        source_(source),
        options_(options),
        take_(std::move(work.take)),
        max_jobs_(work.max_jobs),
        max_bytes_in_flight_(work.max_bytes_in_flight),
        max_waiting_bytes_(work.max_waiting_bytes),
        cutter_(std::move(work.cutter)) {
    if (options.memory != nullptr) reservation_.emplace(*options.memory, "rows being written");
  }

  void Run();

 private:
  // Errors of pieces rank after those of every batch.
  static constexpr size_t kAfterAllBatches = SIZE_MAX;

  // These run with no lock held.
  template <typename Work>
  void RunJob(size_t error_rank, const Work& work);
  void ReadBatch(size_t index);
  void HandOn(size_t index, uint64_t first_row, PartitionSlices piece);
  MeasuredBatch Measure(Batch batch) const;

  // These need mutex_.
  template <typename Work>
  void StartJob(size_t error_rank, const Work& work);
  void Schedule();
  bool CutPiece(bool at_end);
  bool HasRoomForBatch() const;
  void PassOnArrivedBatches();
  void CheckNotNull(const MeasuredBatch& batch) const;
  void RecordError(size_t rank);

  const TableDefinition& definition_;
  TableSource& source_;
  const WriteOptions& options_;
  const decltype(Piecework::take) take_;
  const size_t max_jobs_;
  const size_t max_bytes_in_flight_;
  const size_t max_waiting_bytes_;

  // Never cancelled: that would also cut short, unannounced, the parallel work inside a source.
  tbb::task_group_context context_{tbb::task_group_context::isolated};
  tbb::task_group jobs_{context_};

  std::mutex mutex_;
  size_t running_jobs_ = 0;
  bool in_next_ = false;  // A job is in source_.Next(), or is about to be.
  bool source_ended_ = false;
  size_t batches_asked_ = 0;
  size_t batches_decoding_ = 0;
  size_t batches_passed_ = 0;  // To the cutter, in order.
  uint64_t rows_passed_ = 0;
  std::map<size_t, std::shared_ptr<const MeasuredBatch>> arrived_;  // Ahead of their turn.
  std::optional<size_t> largest_batch_bytes_;
  PartitionCutter cutter_;
  std::deque<PartitionSlices> cut_;  // Waiting for a job.
  size_t pieces_started_ = 0;
  uint64_t rows_started_ = 0;
  size_t bytes_in_flight_ = 0;  // In arrived_, cut_ and pieces being taken.
  std::optional<Reservation> reservation_;
  std::exception_ptr error_;
  size_t error_rank_ = 0;
};

void PieceReader::Run() {
  {
    const std::lock_guard lock(mutex_);
    Schedule();
  }
  jobs_.wait();
  if (error_) std::rethrow_exception(error_);
  Invariant(source_ended_ && rows_started_ == rows_passed_, "every row was handed on");
}

template <typename Work>
void PieceReader::StartJob(size_t error_rank, const Work& work) {
  jobs_.run([this, error_rank, work] { RunJob(error_rank, work); });
  ++running_jobs_;
}

template <typename Work>
void PieceReader::RunJob(size_t error_rank, const Work& work) {
  try {
    ThrowIfCancelled(options_);
    work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    RecordError(error_rank);
  }
  const std::lock_guard lock(mutex_);
  --running_jobs_;
  Schedule();
}

void PieceReader::RecordError(size_t rank) {
  if (error_ && error_rank_ <= rank) return;
  error_ = std::current_exception();
  error_rank_ = rank;
}

void PieceReader::Schedule() try {
  PassOnArrivedBatches();
  if (reservation_) reservation_->Resize(bytes_in_flight_ + cutter_.memory_bytes());
  // Pieces come first, as that frees memory.
  while (!error_ && running_jobs_ < max_jobs_) {
    const bool all_came = source_ended_ && batches_passed_ == batches_asked_;
    if (cut_.empty()) CutPiece(all_came || cutter_.memory_bytes() > max_waiting_bytes_);
    if (!cut_.empty()) {
      const auto piece = std::make_shared<PartitionSlices>(std::move(cut_.front()));
      cut_.pop_front();
      const size_t index = pieces_started_++;
      const uint64_t first_row = std::exchange(rows_started_, rows_started_ + piece->rows);
      StartJob(kAfterAllBatches,
               [this, index, first_row, piece] { HandOn(index, first_row, std::move(*piece)); });
    } else if (!source_ended_ && !in_next_ && HasRoomForBatch()) {
      in_next_ = true;
      ++batches_decoding_;
      const size_t index = batches_asked_++;
      StartJob(index, [this, index] { ReadBatch(index); });
    } else {
      break;
    }
  }
} catch (...) {
  RecordError(batches_passed_);
}

bool PieceReader::CutPiece(bool at_end) {
  std::optional<PartitionSlices> piece = cutter_.Cut(at_end);
  if (!piece) return false;
  bytes_in_flight_ += piece->memory_bytes;
  cut_.push_back(std::move(*piece));
  return true;
}

bool PieceReader::HasRoomForBatch() const {
  const size_t expected =
      (batches_decoding_ + 1) * largest_batch_bytes_.value_or(kUnseenBatchBytes);
  return running_jobs_ == 0 || bytes_in_flight_ + expected <= max_bytes_in_flight_;
}

void PieceReader::ReadBatch(size_t index) {
  // A source may wait for parallel work of its own, and must not be made to run our jobs meanwhile.
  TableSource::Task task = tbb::this_task_arena::isolate([&] { return source_.Next(); });
  std::unique_lock lock(mutex_);
  in_next_ = false;
  if (!task) {
    source_ended_ = true;
    --batches_asked_;
    --batches_decoding_;
    return;
  }
  Schedule();
  lock.unlock();

  auto batch = std::make_shared<const MeasuredBatch>(Measure(tbb::this_task_arena::isolate(task)));
  task = nullptr;

  lock.lock();
  --batches_decoding_;
  largest_batch_bytes_ = std::max(largest_batch_bytes_.value_or(0), batch->memory_bytes());
  bytes_in_flight_ += batch->memory_bytes();
  arrived_.emplace(index, std::move(batch));
}

MeasuredBatch PieceReader::Measure(Batch batch) const {
  if (batch.rows == 0) return MeasuredBatch({});
  const auto matches = [&](const Column& column, const TableColumn& defined) {
    return column.type() == defined.type && column.size() == batch.rows;
  };
  Invariant(std::ranges::equal(batch.columns, definition_.columns, matches),
            "a batch has the columns of its table");
  const auto is_hidden = [](const TableColumn& column) {
    return column.id >= kFirstReservedColumnId;
  };
  return MeasuredBatch(std::move(batch), std::ranges::count_if(definition_.columns, is_hidden));
}

void PieceReader::PassOnArrivedBatches() {
  while (!arrived_.empty() && arrived_.begin()->first == batches_passed_) {
    const auto batch = std::move(arrived_.extract(arrived_.begin()).mapped());
    bytes_in_flight_ -= batch->memory_bytes();
    if (batch->rows() > 0) {
      CheckNotNull(*batch);
      cutter_.Add(batch);
      while (options_.cut_after_each_batch && CutPiece(/*at_end=*/true)) {
      }
    }
    rows_passed_ += batch->rows();
    ++batches_passed_;
  }
}

void PieceReader::CheckNotNull(const MeasuredBatch& batch) const {
  for (size_t i = 0; i < definition_.columns.size(); ++i) {
    const Column& column = *batch.columns()[i];
    if (!definition_.columns[i].not_null || column.CountNulls() == 0) continue;
    size_t row = 0;
    while (!column.IsNull(row)) ++row;
    Fail(ErrorKind::kData, "column \"{}\" is NOT NULL, but it is NULL in new row {}",
         definition_.columns[i].name, options_.rows_before + rows_passed_ + row + 1);
  }
}

void PieceReader::HandOn(size_t index, uint64_t first_row, PartitionSlices piece) {
  const size_t memory_bytes = piece.memory_bytes;
  take_(index, first_row, std::move(piece));
  if (max_jobs_ > kMostThreadsWithoutTrim && memory_bytes >= kLeastBytesForTrim)
    ReturnFreedMemory();
  const std::lock_guard lock(mutex_);
  bytes_in_flight_ -= memory_bytes;
}

}  // namespace

void ReadInPieces(const TableDefinition& definition, TableSource& source,
                  const WriteOptions& options, Piecework work) {
  PieceReader(definition, source, options, std::move(work)).Run();
}

size_t FreeBytes(const MemoryBudget* budget) {
  return budget != nullptr ? budget->free_bytes() : SIZE_MAX;
}

}  // namespace drumlin
