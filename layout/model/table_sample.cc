#include "layout/model/table_sample.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "core/cancellation.h"
#include "core/error.h"
#include "exec/workers.h"
#include "kernels/hash.h"
#include "layout/model/edge_rows.h"

namespace drumlin {
namespace {

constexpr std::string_view kPurpose = "sampling the table";
// Small partitions are read together, up to this many rows.
constexpr uint64_t kPieceRows = uint64_t{1} << 17;
// The axes are drawn from this many pieces, and this many rows of each.
constexpr size_t kPilotPieces = 2;
constexpr size_t kPilotRows = 8192;

// Neighbouring partitions, and the rows that are kept of them.
struct Piece {
  size_t first_partition = 0;
  size_t end_partition = 0;
  uint64_t first_row = 0;
  uint64_t rows = 0;
  TableSample kept;
};

std::vector<Piece> CutIntoPieces(std::span<const uint64_t> row_counts) {
  std::vector<Piece> pieces;
  uint64_t row = 0;
  for (size_t partition = 0; partition < row_counts.size(); ++partition) {
    if (pieces.empty() || pieces.back().rows + row_counts[partition] > kPieceRows) {
      pieces.push_back({.first_partition = partition, .first_row = row});
    }
    pieces.back().end_partition = partition + 1;
    pieces.back().rows += row_counts[partition];
    row += row_counts[partition];
  }
  return pieces;
}

void AppendRows(const Batch& from, std::span<const uint64_t> rows, Batch& to) {
  for (size_t i = 0; i < from.columns.size(); ++i) to.columns[i].AppendRows(from.columns[i], rows);
  to.rows += rows.size();
}

class Sampler {
 public:
  Sampler(const TableSnapshot& table, std::span<const size_t> columns, const SampleSize& size,
          const ModelOptions& options)
      : table_(table),
        columns_(columns),
        size_(size),
        options_(options),
        pieces_(CutIntoPieces(table.zones().row_counts)),
        table_rows_(pieces_.back().first_row + pieces_.back().rows),
        reservation_(*options.memory, kPurpose) {
    for (const size_t column : columns) schema_.push_back(table.schema()[column]);
  }

  TableSample Draw() {
    // In the order of a rising column, every piece would bring new edge rows.
    std::vector<size_t> order(pieces_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [](size_t piece) { return MixBits(piece + 1); });

    const size_t pilots = size_.rows_per_edge == 0 ? 0 : std::min(kPilotPieces, order.size());
    if (pilots > 0) StartEdges(std::span(order).first(pilots));
    ParallelFor(order.size() - pilots, [&](size_t i) {
      Piece& piece = pieces_[order[pilots + i]];
      Reservation reservation(*options_.memory, kPurpose);
      const Batch batch = Read(piece);
      reservation.Resize(batch.allocated_bytes());
      Keep(piece, batch);
    });
    return Gather();
  }

 private:
  Batch Read(const Piece& piece) const {
    Batch batch = Batch::Empty(schema_);
    batch.rows = piece.rows;
    for (size_t partition = piece.first_partition; partition < piece.end_partition; ++partition) {
      ThrowIfCancelled(options_.cancelled);
      const Prefetched fetched = table_.Prefetch(partition, columns_, Need::kNow);
      for (size_t i = 0; i < columns_.size(); ++i) {
        batch.columns[i].AppendColumn(table_.ReadColumn(partition, columns_[i]));
      }
    }
    return batch;
  }

  void StartEdges(std::span<const size_t> pilots) {
    std::vector<Batch> batches(pilots.size());
    ParallelFor(pilots.size(), [&](size_t i) { batches[i] = Read(pieces_[pilots[i]]); });
    Reservation reservation(*options_.memory, kPurpose);
    Batch pilot = Batch::Empty(schema_);
    for (const Batch& batch : batches) {
      reservation.Resize(reservation.bytes() + batch.allocated_bytes());
      std::vector<uint64_t> rows(kPilotRows);
      for (size_t i = 0; i < kPilotRows; ++i) rows[i] = MixBits(i) % batch.rows;
      AppendRows(batch, rows, pilot);
    }
    const ZoneMap& zones = table_.zones();
    std::vector<ValueAxis> axes;
    axes.reserve(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      axes.emplace_back(pilot.columns[i], zones.columns[columns_[i]].get(), zones.row_counts);
    }
    reservation_.Resize(EdgeRows::MemoryBytes(columns_.size(), size_.rows_per_edge));
    edges_ = std::make_unique<EdgeRows>(std::move(axes), table_rows_, size_.rows_per_edge);
    ParallelFor(pilots.size(), [&](size_t i) { Keep(pieces_[pilots[i]], batches[i]); });
  }

  // The table is cut into as many stretches as the sample has rows, and each gives one at random.
  std::vector<uint64_t> UniformRows(const Piece& piece) const {
    const auto start = [this](uint64_t stretch) {
      return static_cast<uint64_t>(UInt128{stretch} * table_rows_ / size_.uniform_rows);
    };
    std::vector<uint64_t> rows;
    auto stretch =
        static_cast<uint64_t>(UInt128{piece.first_row} * size_.uniform_rows / table_rows_);
    for (uint64_t begin = start(stretch); begin < piece.first_row + piece.rows;) {
      const uint64_t end = start(++stretch);
      const uint64_t row = begin + MixBits(stretch) % (end - begin) - piece.first_row;
      if (row < piece.rows) rows.push_back(row);
      begin = end;
    }
    return rows;
  }

  void Keep(Piece& piece, const Batch& batch) {
    const std::vector<uint64_t> uniform = UniformRows(piece);
    std::vector<uint64_t> on_edge;
    if (edges_ != nullptr) on_edge = edges_->Offer(batch, piece.first_row);
    std::vector<uint64_t> rows;
    std::ranges::set_union(uniform, on_edge, std::back_inserter(rows));

    TableSample& kept = piece.kept;
    kept.rows = Batch::Empty(schema_);
    AppendRows(batch, rows, kept.rows);
    auto next_uniform = uniform.begin();
    for (const uint64_t row : rows) {
      const bool is_uniform = next_uniform != uniform.end() && *next_uniform == row;
      next_uniform += is_uniform ? 1 : 0;
      kept.places.push_back(piece.first_row + row);
      kept.is_uniform.push_back(is_uniform ? 1 : 0);
    }

    const std::scoped_lock lock(mutex_);
    reservation_.Resize(reservation_.bytes() + kept.rows.allocated_bytes());
    partitions_read_ += piece.end_partition - piece.first_partition;
    if (options_.on_progress) options_.on_progress(partitions_read_, table_.zones().size());
  }

  // Leaves out the rows that have been pushed off their edge.
  TableSample Gather() {
    const std::vector<uint64_t> on_edge = edges_ ? edges_->Places() : std::vector<uint64_t>();
    edges_.reset();
    auto next_edge = on_edge.begin();
    TableSample sample{.rows = Batch::Empty(schema_)};
    for (Piece& piece : pieces_) {
      const TableSample kept = std::move(piece.kept);
      std::vector<uint64_t> rows;
      for (size_t row = 0; row < kept.places.size(); ++row) {
        const bool is_edge = next_edge != on_edge.end() && *next_edge == kept.places[row];
        next_edge += is_edge ? 1 : 0;
        if (!is_edge && kept.is_uniform[row] == 0) continue;
        rows.push_back(row);
        sample.places.push_back(kept.places[row]);
        sample.is_uniform.push_back(kept.is_uniform[row]);
      }
      AppendRows(kept.rows, rows, sample.rows);
    }
    Invariant(next_edge == on_edge.end(), "every edge row was kept when it was read");
    return sample;
  }

  const TableSnapshot& table_;
  const std::span<const size_t> columns_;
  const SampleSize size_;
  const ModelOptions& options_;
  Schema schema_;
  std::vector<Piece> pieces_;
  const uint64_t table_rows_;
  std::unique_ptr<EdgeRows> edges_;

  std::mutex mutex_;
  Reservation reservation_;
  uint64_t partitions_read_ = 0;
};

}  // namespace

TableSample DrawSample(const TableSnapshot& table, std::span<const size_t> columns,
                       const SampleSize& size, const ModelOptions& options) {
  return Sampler(table, columns, size, options).Draw();
}

}  // namespace drumlin
