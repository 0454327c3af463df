// Merges sorted runs in steps. Rows that tie come in the order of their runs.
//
// A step reads some pages of each run. The least of their last rows is a bound: no row before it is
// still unread. A sample of the rows up to there gives further bounds, which cut all runs into
// pieces, and each piece is put in order alone, by any thread, with the kernel that made the runs.
#pragma once

#include <deque>

#include "exec/sort/batch_order.h"
#include "exec/sort/sorted_run.h"

namespace drumlin {

class RunMerge {
 public:
  // It holds about `bytes` of pages, or one of each run if that is more, and gives the first
  // `limit` rows. What it is given by reference must outlive it.
  RunMerge(std::vector<SortedRun> runs, const Schema& schema, const std::vector<SortKey>& keys,
           uint64_t limit, size_t bytes, const ExecutionOptions& options);

  // Gives the number of the next step's pieces, or nothing at the end. One thread.
  std::optional<size_t> NextStep();

  // Calls `take` once, with the piece's rows and their order. Any thread.
  void ReadPiece(size_t piece, const AddRunRows& take) const;

 private:
  struct OpenPage {
    Batch rows;
    uint64_t first_row;  // In its run.
    size_t bytes;
  };
  struct Cursor {
    BatchRow At(uint64_t row) const;
    bool has_unread_pages() const { return next_page < run.pages.size(); }

    SortedRun run;
    size_t next_page = 0;
    std::deque<OpenPage> pages;
    size_t bytes = 0;
    uint64_t read_rows = 0;
  };
  struct Bound {
    BatchRow row;
    size_t run;
    uint64_t place;  // In its run.
  };
  // For each run, how many of its rows lie before the cut.
  using Cut = std::vector<uint64_t>;

  void Refill(Cursor& cursor, uint64_t merged_rows) const;
  Bound BoundAt(size_t run, uint64_t place) const { return {cursors_[run].At(place), run, place}; }
  bool Precedes(const Bound& a, const Bound& b) const;
  Cut CutAfter(const Bound& bound, const Cut& begin, const Cut& end) const;
  Cut FindEnd(const Cut& begin) const;
  void CutIntoPieces(const Cut& begin, const Cut& end, size_t piece_rows);

  const Schema& schema_;
  const std::vector<SortKey>& keys_;
  const ExecutionOptions& options_;
  uint64_t limit_;
  size_t bytes_;
  std::vector<Cursor> cursors_;
  std::vector<Cut> cuts_;  // Around the pieces of this step.
  Reservation memory_;
};

}  // namespace drumlin
