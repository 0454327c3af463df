// A join whose right input does not fit in memory. Both inputs go to disk in pieces, by the hash of
// their keys, and a few pieces at a time are joined as a round. A piece that is too large is split
// again. If that cannot help, its right rows are loaded in chunks, and its left rows pass each one.
// Rows come in no order.
#pragma once

#include "exec/join/built_side.h"
#include "exec/join/column_ranges.h"
#include "exec/join/partitioner.h"
#include "exec/operator.h"

namespace drumlin {

class SpilledJoin {
 public:
  // All must outlive it. It reads `left` at its first stage.
  SpilledJoin(const JoinPlan& plan, Operator& left, const KeyedLayout& right,
              const ExecutionOptions& options);

  // Takes the rows of the right input, until EndRight.
  Partitioner& right_rows() { return *right_rows_; }
  void EndRight();

  // After EndRight, for a column of the right's layout.
  const ValueRange& RightRange(size_t column) const { return ranges_.of(column); }

  // As those of an Operator.
  std::optional<size_t> NextStage();
  void Produce(size_t morsel, const Consumer& consume);
  std::string Method() const;

 private:
  struct Piece {
    std::shared_ptr<SpillFile> file;
    PageList left;
    PageList right;
    size_t level = 0;
    bool can_split = false;
    // The right's pages before this one have been loaded.
    size_t next_page = 0;
    // Only in chunks: for each block of each left page, the rows that have had a match.
    std::vector<std::vector<Mask>> matched;
  };

  // A piece of the round, with some or all of its right pages.
  struct Table {
    std::shared_ptr<Piece> piece;
    size_t first_page = 0;
    size_t end_page = 0;
    std::unique_ptr<BuiltSide> built;
  };

  // Left pages of a table's piece, or in the stage after those, its own rows.
  struct Morsel {
    size_t table;
    size_t begin;
    size_t end;
  };

  void TakeRoom(size_t most_bytes);
  Partitioning TakeRoomToSplit(size_t level, bool keeps_null_keys);
  void ReadLeft();
  void Split(const Piece& piece);
  void AddPieces(const std::shared_ptr<SpillFile>& file, size_t level, std::vector<PageList> left,
                 std::vector<PageList> right);
  size_t ChooseRound();
  size_t ChooseChunk(size_t room_bytes);
  void Load(Table& table) const;
  void ListProbes();
  void ListUnmatched();

  const JoinPlan& plan_;
  Operator& left_;
  const KeyedLayout left_layout_;
  const KeyedLayout& right_layout_;
  // The plan, with left keys that read those columns of `left_layout_`.
  JoinPlan keyed_plan_;
  const ExecutionOptions& options_;
  // What it may use now. `memory_` counts that, as far as the budget has room.
  size_t room_bytes_ = 0;
  Reservation memory_;
  Reservation matched_memory_;
  ColumnRanges ranges_;

  // Until the left has been read.
  std::shared_ptr<SpillFile> first_file_;
  std::optional<Partitioner> right_rows_;
  std::vector<PageList> first_right_;

  // A stack, so that a piece's own pieces come next, and few files are open.
  std::vector<std::shared_ptr<Piece>> waiting_;
  std::vector<Table> round_;
  std::vector<Morsel> morsels_;
  bool probing_ = false;

  size_t piece_count_ = 0;
  size_t level_count_ = 1;
  size_t chunk_count_ = 0;
};

}  // namespace drumlin
