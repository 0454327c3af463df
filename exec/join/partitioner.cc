#include "exec/join/partitioner.h"

#include <algorithm>
#include <bit>

#include "exec/join/join_index.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// A thread's rows are written once they fill a third of its share: they may just have doubled, and
// a page is copied twice on its way out.
constexpr size_t kSharePerBuffer = 3;
// Picking rows from a larger buffer misses the cache more than its larger writes save.
constexpr size_t kMaxBufferBytes = size_t{4} << 20;
// Below this, a write costs more for its system call and its Page than for its bytes.
constexpr size_t kLeastPageBytes = size_t{16} << 10;
// A piece that keeps over half of the rows counts as one key, which must not happen by chance.
constexpr size_t kLeastPieces = 8;
// Enough that each piece of an input of thirty times the memory limit fits.
constexpr size_t kMostPieces = 128;

size_t BytesOf(const Column& column) {
  size_t bytes = column.size() * BytesPerValue(column.type().lane());
  if (!column.type().IsString()) return bytes;
  for (const std::string_view text : std::span(column.values<std::string_view>(), column.size())) {
    bytes += text.size();
  }
  return bytes;
}

}  // namespace

size_t Partitioner::MostBytes(size_t threads) {
  return threads * kSharePerBuffer * kMaxBufferBytes;
}

size_t Partitioner::MostPieces(size_t memory_bytes, size_t threads) {
  const size_t pages = memory_bytes / (threads * kSharePerBuffer * kLeastPageBytes);
  return std::clamp(std::bit_floor(pages), kLeastPieces, kMostPieces);
}

Partitioner::Partitioner(const KeyedLayout& layout, Partitioning setup, SpillFile& file,
                         size_t threads)
    : layout_(layout),
      setup_(std::move(setup)),
      file_(file),
      buffer_bytes_(setup_.memory_bytes / (threads * kSharePerBuffer)),
      workers_(threads),
      pieces_(setup_.pieces) {}

void Partitioner::Add(Block& block) {
  Worker& worker = workers_.Get(layout_);
  worker.appender.Append(block, worker.rows);
  FlushIfFull(worker);
}

void Partitioner::Add(const Batch& rows) {
  Worker& worker = workers_.Get(layout_);
  for (size_t block = 0; block < BlockCount(rows.rows); ++block) {
    const size_t count = std::min(kBlockRows, rows.rows - block * kBlockRows);
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      worker.rows.columns[i].AppendVector(rows.columns[i].View(block), count);
    }
    worker.rows.rows += count;
    FlushIfFull(worker);
  }
}

std::vector<PageList> Partitioner::Finish() {
  const std::vector<Worker*> workers = workers_.All();
  ParallelFor(workers.size(), [&](size_t i) { Flush(*workers[i]); });
  return std::move(pieces_);
}

void Partitioner::FlushIfFull(Worker& worker) {
  const size_t list_bytes = worker.rows.rows * sizeof(uint64_t);
  if (worker.rows.allocated_bytes() + list_bytes >= buffer_bytes_) Flush(worker);
}

void Partitioner::Flush(Worker& worker) {
  const Batch& rows = worker.rows;
  if (rows.rows == 0) return;
  if (setup_.observe) setup_.observe(rows);
  // A page is the least that can be loaded, so it stays small with its index too.
  const size_t row_bytes = rows.allocated_bytes() / rows.rows + layout_.IndexBytes(1);
  const size_t page_rows =
      std::max<size_t>(1, std::max(buffer_bytes_, kLeastPageBytes) / row_bytes);
  const std::vector<std::vector<uint64_t>> by_piece = RowsByPiece(worker);
  for (size_t piece = 0; piece < by_piece.size(); ++piece) {
    const std::span<const uint64_t> chosen = by_piece[piece];
    for (size_t first = 0; first < chosen.size(); first += page_rows) {
      WritePage(rows, chosen.subspan(first, std::min(page_rows, chosen.size() - first)),
                pieces_[piece]);
    }
  }
  worker.rows = Batch::Empty(layout_.schema);
}

std::vector<std::vector<uint64_t>> Partitioner::RowsByPiece(Worker& worker) const {
  const Batch& rows = worker.rows;
  std::vector<std::vector<uint64_t>> by_piece(setup_.pieces);
  std::vector<Vector> keys(layout_.key_columns.size());
  const size_t last = setup_.pieces - 1;
  uint64_t hashes[kBlockRows];
  for (size_t first = 0; first < rows.rows; first += kBlockRows) {
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = rows.columns[layout_.key_columns[i]].View(first / kBlockRows);
    }
    const Mask all = Mask::FirstRows(std::min(kBlockRows, rows.rows - first));
    const Mask keyed = RowsThatCanMatch(keys, layout_.nulls_match, all);
    HashKeys(keys, keyed, hashes);
    // Mixed again, since a piece's index needs all bits of the hash to vary.
    keyed.ForEach([&](size_t row) {
      by_piece[MixBits(hashes[row] + setup_.level) & last].push_back(first + row);
    });
    if (!setup_.keeps_null_keys) continue;
    (all - keyed).ForEach([&](size_t row) {
      by_piece[worker.next_piece++ & last].push_back(first + row);
    });
  }
  return by_piece;
}

void Partitioner::WritePage(const Batch& rows, std::span<const uint64_t> chosen, PageList& list) {
  Batch page{.rows = chosen.size()};
  size_t bytes = 0;
  for (const Column& column : rows.columns) {
    page.columns.emplace_back(column.type()).AppendRows(column, chosen);
    bytes += BytesOf(page.columns.back());
  }
  const SpilledBatch stored = SpillBatch(page, file_);
  const std::scoped_lock lock(mutex_);
  list.pages.push_back({stored, bytes});
  list.rows += page.rows;
  list.bytes += bytes;
}

}  // namespace drumlin
