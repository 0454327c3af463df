#include "exec/join/spilled_join.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "exec/join/prober.h"
#include "exec/spill/holding.h"
#include "functions/builder.h"
#include "planner/binding/query_binder.h"
#include "planner/join_kind.h"

namespace drumlin {
namespace {

// It takes one part in so many of the memory that it can get, and leaves the rest to the steps
// around it.
constexpr size_t kRoomShare = 3;
// One part in so many of that is for the pages and results of the morsels under way.
constexpr size_t kMorselShare = 4;
// Each table is built by one thread.
constexpr size_t kTablesPerThread = 2;
// A piece that is split again gets this many pieces for each that would just fit.
constexpr size_t kSplitMargin = 8;

}  // namespace

SpilledJoin::SpilledJoin(const JoinPlan& plan, Operator& left, const KeyedLayout& right,
                         const ExecutionOptions& options)
    : plan_(plan),
      left_(left),
      left_layout_(left.schema(), plan.keys, &JoinKey::left),
      right_layout_(right),
      keyed_plan_(plan),
      options_(options),
      memory_(*options.memory, "a join"),
      matched_memory_(*options.memory, "a join"),
      ranges_(right),
      first_file_(options.spill->NewFile()) {
  for (size_t i = 0; i < plan.keys.size(); ++i) {
    keyed_plan_.keys[i].left = MakeColumn(left_layout_.key_columns[i], plan.keys[i].left->type);
  }
  Partitioning setup = TakeRoomToSplit(0, KeepsUnmatchedRight(plan.kind));
  setup.observe = [this](const Batch& rows) { ranges_.Add(rows); };
  right_rows_.emplace(right, std::move(setup), *first_file_, options.threads);
}

void SpilledJoin::TakeRoom(size_t most_bytes) {
  const size_t share = (options_.memory->free_bytes() + memory_.bytes()) / kRoomShare;
  room_bytes_ = std::min(std::max(share, GuaranteedBytes(options_)), most_bytes);
  CountHeld(memory_, room_bytes_, options_);
}

Partitioning SpilledJoin::TakeRoomToSplit(size_t level, bool keeps_null_keys) {
  TakeRoom(Partitioner::MostBytes(options_.threads));
  return {.pieces = plan_.keys.empty() ? 1 : Partitioner::MostPieces(room_bytes_, options_.threads),
          .level = level,
          .keeps_null_keys = keeps_null_keys,
          .memory_bytes = room_bytes_};
}

void SpilledJoin::EndRight() {
  first_right_ = right_rows_->Finish();
  right_rows_.reset();
  memory_.Resize(0);
}

void SpilledJoin::ReadLeft() {
  const std::shared_ptr<SpillFile> file = std::move(first_file_);
  Partitioning setup = TakeRoomToSplit(0, !DropsUnmatchedLeft(plan_.kind));
  setup.pieces = first_right_.size();
  Partitioner rows(left_layout_, std::move(setup), *file, options_.threads);
  left_.ReadAll([&](size_t morsel) { left_.Read(morsel, [&](Block& block) { rows.Add(block); }); });
  AddPieces(file, 0, rows.Finish(), std::move(first_right_));
}

void SpilledJoin::Split(const Piece& piece) {
  const size_t fitting = (piece.right.bytes + right_layout_.IndexBytes(piece.right.rows)) /
                         std::max<size_t>(room_bytes_, 1);
  Partitioning setup = TakeRoomToSplit(piece.level + 1, true);
  setup.pieces = std::min(setup.pieces, std::bit_ceil(kSplitMargin * (fitting + 1)));
  const std::shared_ptr<SpillFile> file = options_.spill->NewFile();
  const auto split = [&](const PageList& list, const KeyedLayout& layout) {
    Partitioner rows(layout, setup, *file, options_.threads);
    ParallelFor(list.pages.size(), [&](size_t page) {
      CheckNotCancelled(options_);
      rows.Add(ReadSpilledBatch(list.pages[page].stored, layout.schema, *piece.file));
    });
    return rows.Finish();
  };
  std::vector<PageList> right = split(piece.right, right_layout_);
  AddPieces(file, setup.level, split(piece.left, left_layout_), std::move(right));
  level_count_ = std::max(level_count_, setup.level + 1);
  --piece_count_;
}

void SpilledJoin::AddPieces(const std::shared_ptr<SpillFile>& file, size_t level,
                            std::vector<PageList> left, std::vector<PageList> right) {
  uint64_t right_rows = 0;
  for (const PageList& list : right) right_rows += list.rows;
  for (size_t i = 0; i < right.size(); ++i) {
    const bool gives_left =
        left[i].rows > 0 && (right[i].rows > 0 || !DropsUnmatchedLeft(plan_.kind));
    if (!gives_left && !(right[i].rows > 0 && KeepsUnmatchedRight(plan_.kind))) continue;
    // A piece that kept most of the rows has them under one key.
    const bool can_split = 2 * right[i].rows <= right_rows;
    waiting_.push_back(std::make_shared<Piece>(
        Piece{file, std::move(left[i]), std::move(right[i]), level, can_split}));
    ++piece_count_;
  }
}

// Gives the bytes that the round's tables need.
size_t SpilledJoin::ChooseRound() {
  size_t bytes = 0;
  while (!waiting_.empty() && round_.size() < kTablesPerThread * options_.threads) {
    if (round_.empty()) TakeRoom(JoinIndex::kMaxBytes);
    const size_t room = room_bytes_ - room_bytes_ / kMorselShare;
    const std::shared_ptr<Piece> piece = waiting_.back();
    const size_t needed = piece->right.bytes + right_layout_.IndexBytes(piece->right.rows);
    if (piece->next_page == 0 && bytes + needed <= room) {
      waiting_.pop_back();
      round_.push_back({piece, 0, piece->right.pages.size()});
      bytes += needed;
    } else if (!round_.empty()) {
      break;
    } else if (piece->can_split) {
      waiting_.pop_back();
      Split(*piece);
    } else {
      return ChooseChunk(room);
    }
  }
  return bytes;
}

size_t SpilledJoin::ChooseChunk(size_t room_bytes) {
  Piece& piece = *waiting_.back();
  if (piece.next_page == 0) {
    size_t blocks = 0;
    for (const PageList::Page& page : piece.left.pages) blocks += BlockCount(page.stored.rows);
    CountHeld(matched_memory_, blocks * sizeof(Mask), options_);
    for (const PageList::Page& page : piece.left.pages) {
      piece.matched.emplace_back(BlockCount(page.stored.rows));
    }
  }
  const size_t first_page = piece.next_page;
  size_t bytes = 0;
  for (; piece.next_page < piece.right.pages.size(); ++piece.next_page) {
    const PageList::Page& page = piece.right.pages[piece.next_page];
    const size_t needed = page.bytes + right_layout_.IndexBytes(page.stored.rows);
    if (piece.next_page > first_page && bytes + needed > room_bytes) break;
    bytes += needed;
  }
  round_.push_back({waiting_.back(), first_page, piece.next_page});
  if (piece.next_page == piece.right.pages.size()) waiting_.pop_back();
  ++chunk_count_;
  return bytes;
}

void SpilledJoin::Load(Table& table) const {
  const auto pages = std::span(table.piece->right.pages)
                         .subspan(table.first_page, table.end_page - table.first_page);
  size_t count = 0;
  for (const PageList::Page& page : pages) count += page.stored.rows;
  Batch rows = RoomForRows(right_layout_, count);
  rows.rows = count;
  for (const PageList::Page& page : pages) {
    CheckNotCancelled(options_);
    const Batch read = ReadSpilledBatch(page.stored, right_layout_.schema, *table.piece->file);
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      rows.columns[i].AppendRange(read.columns[i], 0, read.rows);
    }
  }
  table.built = std::make_unique<BuiltSide>(BuildSide(plan_, right_layout_, std::move(rows), 0));
  table.built->has_rows = true;
  table.built->has_null_key =
      plan_.mark_as_in && RightRange(right_layout_.key_columns[0]).may_be_null;
}

void SpilledJoin::ListProbes() {
  const size_t most_bytes = room_bytes_ / (kMorselShare * options_.threads);
  for (size_t table = 0; table < round_.size(); ++table) {
    const Piece& piece = *round_[table].piece;
    const size_t right_row_bytes = piece.right.bytes / std::max<uint64_t>(piece.right.rows, 1);
    size_t rows = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < piece.left.pages.size(); ++i) {
      const PageList::Page& page = piece.left.pages[i];
      const size_t page_bytes = page.bytes + page.stored.rows * right_row_bytes;
      if (i == 0 || rows + page.stored.rows > kMorselRows || bytes + page_bytes > most_bytes) {
        morsels_.push_back({table, i, i});
        rows = bytes = 0;
      }
      ++morsels_.back().end;
      rows += page.stored.rows;
      bytes += page_bytes;
    }
  }
}

void SpilledJoin::ListUnmatched() {
  for (size_t table = 0; table < round_.size(); ++table) {
    const size_t rows = round_[table].built->matched.size();
    for (size_t first = 0; first < rows; first += kBlockRows) {
      morsels_.push_back({table, first, std::min(first + kBlockRows, rows)});
    }
  }
}

std::optional<size_t> SpilledJoin::NextStage() {
  if (first_file_ != nullptr) ReadLeft();
  morsels_.clear();
  if (std::exchange(probing_, false) && KeepsUnmatchedRight(plan_.kind)) {
    ListUnmatched();
    return morsels_.size();
  }
  round_.clear();
  if (waiting_.empty() || waiting_.back()->next_page == 0) matched_memory_.Resize(0);
  const size_t bytes = ChooseRound();
  if (round_.empty()) {
    memory_.Resize(0);
    return std::nullopt;
  }
  CountHeld(memory_, bytes + room_bytes_ / kMorselShare, options_);
  ParallelFor(round_.size(), [&](size_t table) { Load(round_[table]); });
  ListProbes();
  probing_ = true;
  return morsels_.size();
}

void SpilledJoin::Produce(size_t morsel, const Consumer& consume) {
  const auto [index, begin, end] = morsels_[morsel];
  const Table& table = round_[index];
  Piece& piece = *table.piece;
  const auto prober = std::make_unique<Prober>(keyed_plan_, left_.schema(), *table.built, options_);
  if (!probing_) {
    prober->GiveUnmatched(begin, consume);
    return;
  }
  const bool is_last_chunk = table.end_page == piece.right.pages.size();
  for (size_t page = begin; page < end; ++page) {
    const Batch rows =
        ReadSpilledBatch(piece.left.pages[page].stored, left_layout_.schema, *piece.file);
    BatchBlock block(rows);
    for (size_t i = 0; i < BlockCount(rows.rows); ++i) {
      block.MoveTo(i);
      if (piece.matched.empty()) {
        prober->Probe(block, consume);
      } else {
        prober->ProbeChunk(block, piece.matched[page][i], is_last_chunk, consume);
      }
    }
  }
}

std::string SpilledJoin::Method() const {
  if (plan_.keys.empty()) {
    return "every pair, spilled in " + CountOf(std::max(chunk_count_, piece_count_), "chunk");
  }
  std::string text = "hash table, spilled in " + CountOf(piece_count_, "piece");
  if (level_count_ > 1) text += fmt::format(" over {} levels", level_count_);
  if (chunk_count_ > 0) text += ", with frequent keys in " + CountOf(chunk_count_, "chunk");
  return text;
}

}  // namespace drumlin
