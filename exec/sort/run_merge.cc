#include "exec/sort/run_merge.h"

#include <algorithm>
#include <numeric>

#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// The pieces that all threads work on at one time take about this part of the pages' bytes again.
constexpr size_t kPagesOverPieces = 2;
// Fewer would not pay for the search in every run.
constexpr size_t kMinPieceRows = 256;
// A piece's size is then off by at most about its whole, and far less on most inputs.
constexpr size_t kMinSamplesPerPiece = 8;

uint64_t RowsBefore(const std::vector<uint64_t>& cut) {
  return std::reduce(cut.begin(), cut.end());
}

// Puts rows of `from` at row `at` of `to`, where its strings are not copied.
void PlaceViews(const Batch& from, size_t begin, size_t rows, Batch& to, size_t at) {
  for (size_t c = 0; c < from.columns.size(); ++c) {
    const Column& source = from.columns[c];
    const size_t width = BytesPerValue(source.type().lane());
    std::memcpy(to.columns[c].values<uint8_t>() + at * width,
                source.values<uint8_t>() + begin * width, rows * width);
    if (!source.may_have_nulls()) continue;
    for (size_t i = 0; i < rows; ++i) {
      if (source.IsNull(begin + i)) to.columns[c].SetNull(at + i);
    }
  }
}

}  // namespace

BatchRow RunMerge::Cursor::At(uint64_t row) const {
  const OpenPage& page = *std::prev(std::ranges::upper_bound(pages, row, {}, &OpenPage::first_row));
  return {&page.rows, row - page.first_row};
}

RunMerge::RunMerge(std::vector<SortedRun> runs, const Schema& schema,
                   const std::vector<SortKey>& keys, uint64_t limit, size_t bytes,
                   const ExecutionOptions& options)
    : schema_(schema),
      keys_(keys),
      options_(options),
      limit_(limit),
      bytes_(bytes),
      cursors_(runs.size()),
      cuts_(1, Cut(runs.size())),
      memory_(*options.memory, "a merge of sorted rows") {
  for (size_t i = 0; i < runs.size(); ++i) cursors_[i].run = std::move(runs[i]);
  CountHeld(memory_, bytes + bytes / kPagesOverPieces, options);
}

std::optional<size_t> RunMerge::NextStep() {
  CheckNotCancelled(options_);
  const Cut begin = cuts_.back();
  if (RowsBefore(begin) >= limit_) return std::nullopt;
  ParallelFor(cursors_.size(), [&](size_t run) { Refill(cursors_[run], begin[run]); });
  size_t open_bytes = 0;
  size_t open_rows = 0;
  for (const Cursor& cursor : cursors_) {
    open_bytes += cursor.bytes;
    if (!cursor.pages.empty()) open_rows += cursor.read_rows - cursor.pages.front().first_row;
  }
  if (open_rows == 0) return std::nullopt;
  const size_t piece_bytes = bytes_ / (kPagesOverPieces * options_.threads);
  const size_t piece_rows = piece_bytes / (open_bytes / open_rows + kOrderBytesPerRow);
  CutIntoPieces(begin, FindEnd(begin), std::clamp(piece_rows, kMinPieceRows, kMorselRows));
  while (RowsBefore(cuts_[cuts_.size() - 2]) >= limit_) cuts_.pop_back();
  return cuts_.size() - 1;
}

void RunMerge::Refill(Cursor& cursor, uint64_t merged_rows) const {
  while (!cursor.pages.empty() &&
         cursor.pages.front().first_row + cursor.pages.front().rows.rows <= merged_rows) {
    cursor.bytes -= cursor.pages.front().bytes;
    cursor.pages.pop_front();
  }
  for (; cursor.has_unread_pages(); ++cursor.next_page) {
    const RunPage& page = cursor.run.pages[cursor.next_page];
    if (!cursor.pages.empty() && cursor.bytes + page.bytes > bytes_ / cursors_.size()) return;
    cursor.pages.push_back(
        {ReadSpilledBatch(page.stored, schema_, *cursor.run.file), cursor.read_rows, page.bytes});
    cursor.bytes += page.bytes;
    cursor.read_rows += page.stored.rows;
  }
}

bool RunMerge::Precedes(const Bound& a, const Bound& b) const {
  const int order = CompareRows(keys_, a.row, b.row);
  return order != 0 ? order < 0 : std::tie(a.run, a.place) < std::tie(b.run, b.place);
}

RunMerge::Cut RunMerge::CutAfter(const Bound& bound, const Cut& begin, const Cut& end) const {
  Cut cut(cursors_.size());
  for (size_t run = 0; run < cut.size(); ++run) {
    const auto is_past = [&](uint64_t place) { return Precedes(bound, BoundAt(run, place)); };
    // Of runs that barely overlap, as those of an input that is nearly in order, most give nothing.
    const bool gives_none = begin[run] == end[run] || is_past(begin[run]);
    cut[run] = gives_none ? begin[run] : FindFirst(begin[run] + 1, end[run], is_past);
  }
  return cut;
}

RunMerge::Cut RunMerge::FindEnd(const Cut& begin) const {
  Cut read;
  std::optional<Bound> least;
  for (size_t run = 0; run < cursors_.size(); ++run) {
    read.push_back(cursors_[run].read_rows);
    if (!cursors_[run].has_unread_pages()) continue;
    const Bound last = BoundAt(run, read.back() - 1);
    if (!least || Precedes(last, *least)) least = last;
  }
  return least ? CutAfter(*least, begin, read) : read;
}

void RunMerge::CutIntoPieces(const Cut& begin, const Cut& end, size_t piece_rows) {
  const size_t samples_per_piece = std::max(kMinSamplesPerPiece, cursors_.size());
  const size_t stride = std::max<size_t>(1, piece_rows / samples_per_piece);
  std::vector<Bound> samples;
  uint64_t skip = stride - 1;
  for (size_t run = 0; run < cursors_.size(); ++run) {
    uint64_t place = begin[run] + skip;
    for (; place < end[run]; place += stride) samples.push_back(BoundAt(run, place));
    skip = place - end[run];
  }
  std::ranges::sort(samples, [this](const Bound& a, const Bound& b) { return Precedes(a, b); });
  const size_t pieces = (RowsBefore(end) - RowsBefore(begin) + piece_rows - 1) / piece_rows;
  cuts_.assign(pieces + 1, begin);
  cuts_.back() = end;
  ParallelFor(pieces - 1, [&](size_t i) {
    cuts_[i + 1] = CutAfter(samples[(i + 1) * samples.size() / pieces], begin, end);
  });
}

void RunMerge::ReadPiece(size_t piece, const AddRunRows& take) const {
  const Cut& begin = cuts_[piece];
  const Cut& end = cuts_[piece + 1];
  Batch rows{.rows = RowsBefore(end) - RowsBefore(begin)};
  for (const Field& field : schema_) rows.columns.emplace_back(field.type, rows.rows);
  size_t filled = 0;
  for (size_t run = 0; run < cursors_.size(); ++run) {
    for (uint64_t place = begin[run]; place < end[run];) {
      const BatchRow first = cursors_[run].At(place);
      const size_t count = std::min(end[run] - place, first.batch->rows - first.row);
      PlaceViews(*first.batch, first.row, count, rows, filled);
      filled += count;
      place += count;
    }
  }
  std::vector<uint64_t> order = OrderRows(OrderKeysOf(keys_, rows), rows.rows);
  order.resize(std::min(order.size(), limit_ - RowsBefore(begin)));
  take(rows, order);
}

}  // namespace drumlin
