#include "engine/cluster/row_parts.h"

#include <algorithm>
#include <atomic>

#include "engine/cluster/row_codec.h"
#include "exec/scan/scan.h"

namespace drumlin {
namespace {

// Threads wait for each other at the end of a wave.
constexpr size_t kWaveMorselsPerThread = 16;
// A morsel of a join can give any number of rows.
constexpr size_t kMaxBatchRows = 4 * kMorselRows;

// A morsel cannot pause, so this unwinds it.
struct TooManyBytes : std::exception {};

Buffer BeginPart(bool has_rows) {
  Buffer part;
  PutFlag(has_rows, part);
  return part;
}

class RowWriter {
 public:
  RowWriter(Operator& top, const Scan* scan, const FragmentWork& work)
      : top_(top), scan_(scan), work_(work) {
    for (const size_t column : work.columns) schema_.push_back(top.schema()[column]);
  }

  Buffer Write() {
    Buffer part = BeginPart(/*has_rows=*/true);
    const size_t most = top_.options().threads * kWaveMorselsPerThread;
    size_t wave = work_.max_rows == UINT64_MAX ? most : 1;
    while (rows_ < work_.max_rows) {
      const std::optional<size_t> morsels = top_.NextStage();
      if (!morsels) break;
      for (size_t first = 0; first < *morsels && rows_ < work_.max_rows;) {
        std::vector<Buffer> pieces(std::min(wave, *morsels - first));
        ParallelFor(pieces.size(), [&](size_t i) { WriteMorsel(first + i, pieces[i]); });
        for (const Buffer& piece : pieces) part.Append(piece.data(), piece.size());
        first += pieces.size();
        wave = std::min(2 * wave, most);
      }
    }
    return part;
  }

 private:
  void WriteMorsel(size_t morsel, Buffer& out) {
    Batch batch = Batch::Empty(schema_);
    uint64_t rows = 0;
    const auto flush = [&] {
      if (batch.rows == 0) return;
      const size_t start = out.size();
      PutVarint(scan_ != nullptr ? scan_->PartitionOf(morsel) : 0, out);
      PutRows(std::exchange(batch, Batch::Empty(schema_)), out);
      bytes_ += out.size() - start;
      if (bytes_ > work_.max_bytes) throw TooManyBytes();
    };
    top_.Read(morsel, [&](Block& block) {
      if (rows >= work_.max_rows) return;
      block.Compact();
      const size_t count = std::min<uint64_t>(block.rows(), work_.max_rows - rows);
      for (size_t i = 0; i < schema_.size(); ++i) {
        batch.columns[i].AppendVector(block.Read(work_.columns[i]), count);
      }
      batch.rows += count;
      rows += count;
      if (batch.rows >= kMaxBatchRows || batch.allocated_bytes() > work_.max_bytes) flush();
    });
    flush();
    rows_ += rows;
  }

  Operator& top_;
  const Scan* scan_;
  const FragmentWork& work_;
  Schema schema_;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace

std::optional<Buffer> WriteRowPart(Operator& top, const Scan* scan, const FragmentWork& work) {
  try {
    return RowWriter(top, scan, work).Write();
  } catch (const TooManyBytes&) {
    return std::nullopt;
  }
}

Buffer RowPartOf(const SharedBatches& batches) {
  Buffer part = BeginPart(/*has_rows=*/true);
  for (const auto& batch : batches) {
    PutVarint(0, part);
    PutRows(*batch, part);
  }
  return part;
}

Buffer HandedBackPart() { return BeginPart(/*has_rows=*/false); }

std::optional<std::vector<SharedBatches>> ReadRowPart(Buffer part, const Schema& schema,
                                                      size_t places) {
  const auto owner = std::make_shared<const Buffer>(std::move(part));
  return ReadingTask([&]() -> std::optional<std::vector<SharedBatches>> {
    WireReader in(owner->bytes());
    if (!ReadFlag(in)) return std::nullopt;
    std::vector<SharedBatches> batches(places);
    while (!in.rest().empty()) {
      const size_t place = ReadIndex(in, places);
      batches[place].push_back(std::make_shared<const Batch>(ReadRows(schema, in, owner)));
    }
    return batches;
  });
}

}  // namespace drumlin
