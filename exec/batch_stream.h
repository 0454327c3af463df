// Reads an operator in parallel and hands its rows out in order, a bounded number of morsels ahead
// of the caller. A morsel cannot pause, so what it gives beyond the memory for it, as wide rows or
// a join can, waits on disk. One caller at a time.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <variant>

#include "exec/operator.h"
#include "exec/spill/spilled_batch.h"
#include "kernels/packed_batch.h"

namespace drumlin {

class BatchStream {
 public:
  // Gives at most `max_rows` rows, and reads little more than it takes to find them.
  explicit BatchStream(Operator& source, uint64_t max_rows = UINT64_MAX)
      : source_(source),
        remaining_rows_(max_rows),
        is_limited_(max_rows != UINT64_MAX),
        memory_(*source.options().memory, "the result of a join") {}

  // Never an empty batch; nothing at the end. A batch's rows are from one morsel.
  std::optional<Batch> Next();
  // The same for a host, which pays for each batch: the threads pack the rows as they decode them,
  // and those of neighbouring morsels share a batch. The two calls may be mixed.
  std::optional<PackedBatch> NextPacked();

 private:
  using Piece = std::variant<Batch, PackedBatch, SpilledBatch>;

  template <typename Rows>
  bool ReadWave();
  template <typename Rows>
  std::vector<Piece> ReadMorsels(size_t first, size_t count);
  void SizeNextWave(size_t morsels, uint64_t rows, bool is_packed);
  template <typename Rows>
  Piece Keep(Rows batch, bool is_excess);
  template <typename Rows>
  Rows TakePiece();
  bool CanJoinNextPiece(const PackedBatch& batch) const;

  Operator& source_;
  uint64_t remaining_rows_;
  const bool is_limited_;
  size_t next_morsel_ = 0;
  size_t stage_morsels_ = 0;
  uint64_t morsels_read_ = 0;
  size_t wave_morsels_ = 1;
  size_t run_morsels_ = 1;  // How many neighbours one thread packs together.
  bool ended_ = false;
  std::deque<Piece> ready_;
  uint64_t ready_rows_ = 0;

  std::atomic<size_t> wave_bytes_ = 0;
  std::mutex mutex_;  // Guards the rest during a wave.
  size_t held_bytes_ = 0;
  Reservation memory_;
  std::unique_ptr<SpillFile> file_;
};

// The rows of `batches`, which have `schema`, one after another. Strings stay where they are.
Batch Concatenate(std::vector<Batch> batches, const Schema& schema);

}  // namespace drumlin
