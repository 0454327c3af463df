// Reads an operator in parallel and hands its rows out in order, a bounded number of morsels ahead
// of the caller. A morsel cannot pause, so what it gives beyond the memory for it, as wide rows or
// a join can, waits on disk. One caller at a time.
#pragma once

#include <deque>
#include <mutex>
#include <variant>

#include "exec/operator.h"
#include "exec/spill/spilled_batch.h"

namespace drumlin {

class BatchStream {
 public:
  // Gives at most `max_rows` rows, and reads little more than it takes to find them.
  explicit BatchStream(Operator& source, uint64_t max_rows = UINT64_MAX)
      : source_(source),
        remaining_rows_(max_rows),
        memory_(*source.options().memory, "the result of a join") {}

  // Never an empty batch; nothing at the end.
  std::optional<Batch> Next();

 private:
  using Piece = std::variant<Batch, SpilledBatch>;

  bool ReadWave();
  std::vector<Piece> ReadMorsel(size_t morsel);
  Piece Keep(Batch batch, bool is_excess);

  Operator& source_;
  uint64_t remaining_rows_;
  size_t next_morsel_ = 0;
  size_t stage_morsels_ = 0;
  size_t wave_morsels_ = 1;
  bool ended_ = false;
  std::deque<Piece> ready_;

  std::mutex mutex_;  // Guards the rest during a wave.
  size_t wave_bytes_ = 0;
  size_t held_bytes_ = 0;
  Reservation memory_;
  std::unique_ptr<SpillFile> file_;
};

// The rows of `batches`, which have `schema`, one after another. Strings stay where they are.
Batch Concatenate(std::vector<Batch> batches, const Schema& schema);

}  // namespace drumlin
