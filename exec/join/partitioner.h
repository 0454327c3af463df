// Deals the rows of one side of a join out to pieces on disk, by the hash of their keys. Rows that
// can match go to the same piece from either side.
#pragma once

#include <functional>
#include <mutex>

#include "exec/join/keyed_rows.h"
#include "exec/spill/spilled_batch.h"
#include "exec/workers.h"

namespace drumlin {

// One side's rows of one piece, in no order.
struct PageList {
  struct Page {
    SpilledBatch stored;
    size_t bytes = 0;  // In memory.
  };

  std::vector<Page> pages;
  uint64_t rows = 0;
  uint64_t bytes = 0;
};

struct Partitioning {
  // A power of two, and the same for both sides.
  size_t pieces = 1;
  // How many splits the rows have been through. Each level has its own hash.
  size_t level = 0;
  // Rows that a NULL key keeps from matching are spread evenly if so, and dropped if not.
  bool keeps_null_keys = true;
  // For all threads together.
  size_t memory_bytes = 0;
  // Optional. Sees every row once, on any thread.
  std::function<void(const Batch&)> observe;
};

class Partitioner {
 public:
  // The most memory that is of use, and how many pieces some serves with writes of a good size.
  static size_t MostBytes(size_t threads);
  static size_t MostPieces(size_t memory_bytes, size_t threads);

  // `layout` and `file` must outlive it.
  Partitioner(const KeyedLayout& layout, Partitioning setup, SpillFile& file, size_t threads);

  // From any thread: a block of the input, or rows that have the layout already.
  void Add(Block& block);
  void Add(const Batch& rows);

  // Once, after every Add.
  std::vector<PageList> Finish();

 private:
  struct Worker {
    explicit Worker(const KeyedLayout& layout)
        : appender(layout), rows(Batch::Empty(layout.schema)) {}

    KeyedAppender appender;
    Batch rows;
    size_t next_piece = 0;  // For a row with a NULL key.
  };

  void FlushIfFull(Worker& worker);
  void Flush(Worker& worker);
  std::vector<std::vector<uint64_t>> RowsByPiece(Worker& worker) const;
  void WritePage(const Batch& rows, std::span<const uint64_t> chosen, PageList& list);

  const KeyedLayout& layout_;
  const Partitioning setup_;
  SpillFile& file_;
  size_t buffer_bytes_;
  PerWorker<Worker> workers_;
  std::mutex mutex_;  // For `pieces_`.
  std::vector<PageList> pieces_;
};

}  // namespace drumlin
