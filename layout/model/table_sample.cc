#include "layout/model/table_sample.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/cancellation.h"
#include "core/error.h"
#include "exec/workers.h"
#include "kernels/hash.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

constexpr std::string_view kPurpose = "sampling the table";
// Small partitions are read together, up to this many rows.
constexpr uint64_t kPieceRows = uint64_t{1} << 17;
// The axes are drawn from this many pieces, and this many rows of each.
constexpr size_t kPilotPieces = 2;
constexpr size_t kPilotRows = 8192;

// A stretch, and the rows that are kept of it.
struct Piece : TableStretch {
  TableSample kept;
};

// From the start of any piece, it gives the same pieces.
std::vector<Piece> CutIntoPieces(std::span<const uint64_t> row_counts, const TableStretch& all) {
  std::vector<Piece> pieces;
  uint64_t row = all.first_row;
  for (size_t partition = all.first_partition; partition < all.end_partition; ++partition) {
    if (pieces.empty() || pieces.back().rows + row_counts[partition] > kPieceRows) {
      pieces.push_back({{.first_partition = partition, .first_row = row}});
    }
    pieces.back().end_partition = partition + 1;
    pieces.back().rows += row_counts[partition];
    row += row_counts[partition];
  }
  return pieces;
}

std::vector<TableStretch> JoinPieces(std::span<const Piece> pieces, uint64_t table_rows,
                                     size_t count) {
  std::vector<TableStretch> joined;
  for (const Piece& piece : pieces) {
    if (UInt128{piece.first_row} * count / table_rows >= joined.size()) {
      joined.push_back({.first_partition = piece.first_partition, .first_row = piece.first_row});
    }
    joined.back().end_partition = piece.end_partition;
    joined.back().rows += piece.rows;
  }
  return joined;
}

void AppendRows(const Batch& from, std::span<const uint64_t> rows, Batch& to) {
  for (size_t i = 0; i < from.columns.size(); ++i) to.columns[i].AppendRows(from.columns[i], rows);
  to.rows += rows.size();
}

// Adds the rows of `from` that are uniform, or whose places come next in `on_edge`, which it drops.
void AppendWanted(const TableSample& from, std::span<const uint64_t>& on_edge, TableSample& to) {
  std::vector<uint64_t> rows;
  for (size_t row = 0; row < from.places.size(); ++row) {
    const bool is_edge = !on_edge.empty() && on_edge.front() == from.places[row];
    if (is_edge) on_edge = on_edge.subspan(1);
    if (!is_edge && from.is_uniform[row] == 0) continue;
    rows.push_back(row);
    to.places.push_back(from.places[row]);
    to.is_uniform.push_back(from.is_uniform[row]);
  }
  AppendRows(from.rows, rows, to.rows);
}

class Sampler {
 public:
  Sampler(const TableSnapshot& table, const TableStretch& stretch, SamplePlan plan,
          const ModelOptions& options)
      : table_(table),
        plan_(std::move(plan)),
        options_(options),
        pieces_(CutIntoPieces(table.zones().row_counts, stretch)),
        order_(pieces_.size()),
        reservation_(*options.memory, kPurpose) {
    for (const size_t column : plan_.columns) schema_.push_back(table.schema()[column]);
    // In the order of a rising column, every piece would bring new edge rows.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [](size_t piece) { return MixBits(piece + 1); });
  }

  TableSample DrawAll() {
    const size_t count = plan_.size.rows_per_edge == 0 ? 0 : std::min(kPilotPieces, order_.size());
    const bool is_shared = options_.readers != nullptr && !plan_.columns.empty();
    if (count > 0) {
      std::vector<Batch> pilots(count);
      ParallelFor(count, [&](size_t i) { pilots[i] = Read(pieces_[order_[i]]); });
      Reservation reservation(*options_.memory, kPurpose);
      for (const Batch& batch : pilots) {
        reservation.Resize(reservation.bytes() + batch.allocated_bytes());
      }
      FindAxes(pilots);
      StartEdges();
      if (!is_shared) ParallelFor(count, [&](size_t i) { Keep(pieces_[order_[i]], pilots[i]); });
    }
    if (is_shared) {
      KeepShares(*options_.readers);
    } else {
      ReadAndKeep(std::span(order_).subspan(count));
    }
    return Gather();
  }

  SampleShare DrawShare() {
    if (!plan_.axes.empty()) StartEdges();
    ReadAndKeep(order_);
    std::vector<EdgeEntry> edges = edges_ ? edges_->Entries() : std::vector<EdgeEntry>();
    return {Gather(), std::move(edges)};
  }

 private:
  Batch Read(const Piece& piece) const {
    Batch batch = Batch::Empty(schema_);
    batch.rows = piece.rows;
    for (size_t partition = piece.first_partition; partition < piece.end_partition; ++partition) {
      ThrowIfCancelled(options_.cancelled);
      const Prefetched fetched = table_.Prefetch(partition, plan_.columns, Need::kNow);
      for (size_t i = 0; i < plan_.columns.size(); ++i) {
        batch.columns[i].AppendColumn(table_.ReadColumn(partition, plan_.columns[i]));
      }
    }
    return batch;
  }

  void FindAxes(std::span<const Batch> pilots) {
    Batch pilot = Batch::Empty(schema_);
    for (const Batch& batch : pilots) {
      std::vector<uint64_t> rows(kPilotRows);
      for (size_t i = 0; i < kPilotRows; ++i) rows[i] = MixBits(i) % batch.rows;
      AppendRows(batch, rows, pilot);
    }
    const ZoneMap& zones = table_.zones();
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      plan_.axes.emplace_back(pilot.columns[i], zones.columns[plan_.columns[i]].get(),
                              zones.row_counts);
    }
  }

  void StartEdges() {
    reservation_.Resize(EdgeRows::MemoryBytes(plan_.columns.size(), plan_.size.rows_per_edge));
    edges_ = std::make_unique<EdgeRows>(plan_.axes, plan_.table_rows, plan_.size.rows_per_edge);
  }

  void ReadAndKeep(std::span<const size_t> pieces) {
    ParallelFor(pieces.size(), [&](size_t i) {
      Piece& piece = pieces_[pieces[i]];
      Reservation reservation(*options_.memory, kPurpose);
      const Batch batch = Read(piece);
      reservation.Resize(batch.allocated_bytes());
      Keep(piece, batch);
    });
  }

  // Each share becomes one piece.
  void KeepShares(SampleReaders& readers) {
    const std::vector<TableStretch> stretches =
        JoinPieces(pieces_, plan_.table_rows, readers.SharesWanted());
    pieces_.clear();
    readers.Draw(table_, stretches, plan_, [&](const SampleShare& share) {
      const std::vector<uint64_t> entered =
          edges_ ? edges_->Merge(share.edges) : std::vector<uint64_t>();
      std::span<const uint64_t> on_edge = entered;
      pieces_.push_back({stretches[pieces_.size()], {.rows = Batch::Empty(schema_)}});
      AppendWanted(share.sample, on_edge, pieces_.back().kept);
      Count(pieces_.back());
    });
  }

  // The table is cut into as many stretches as the sample has rows, and each gives one at random.
  std::vector<uint64_t> UniformRows(const Piece& piece) const {
    const auto start = [this](uint64_t stretch) {
      return static_cast<uint64_t>(UInt128{stretch} * plan_.table_rows / plan_.size.uniform_rows);
    };
    std::vector<uint64_t> rows;
    auto stretch = static_cast<uint64_t>(UInt128{piece.first_row} * plan_.size.uniform_rows /
                                         plan_.table_rows);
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
    Count(piece);
  }

  void Count(const Piece& piece) {
    const std::scoped_lock lock(mutex_);
    reservation_.Resize(reservation_.bytes() + piece.kept.rows.allocated_bytes());
    partitions_read_ += piece.end_partition - piece.first_partition;
    if (options_.on_progress) options_.on_progress(partitions_read_, table_.zones().size());
  }

  // Leaves out the rows that have been pushed off their edge.
  TableSample Gather() {
    const std::vector<uint64_t> places = edges_ ? edges_->Places() : std::vector<uint64_t>();
    edges_.reset();
    std::span<const uint64_t> on_edge = places;
    TableSample sample{.rows = Batch::Empty(schema_)};
    for (Piece& piece : pieces_) AppendWanted(std::exchange(piece.kept, {}), on_edge, sample);
    Invariant(on_edge.empty(), "every edge row was kept when it was read");
    return sample;
  }

  const TableSnapshot& table_;
  SamplePlan plan_;
  const ModelOptions& options_;
  Schema schema_;
  std::vector<Piece> pieces_;
  std::vector<size_t> order_;  // In which they are read.
  std::unique_ptr<EdgeRows> edges_;

  std::mutex mutex_;
  Reservation reservation_;
  uint64_t partitions_read_ = 0;
};

}  // namespace

TableSample DrawSample(const TableSnapshot& table, std::span<const size_t> columns,
                       const SampleSize& size, const ModelOptions& options) {
  const TableStretch all{.end_partition = table.zones().size(), .rows = RowCount(table)};
  return Sampler(table, all, {{columns.begin(), columns.end()}, size, all.rows}, options).DrawAll();
}

SampleShare DrawShare(const TableSnapshot& table, const TableStretch& stretch,
                      const SamplePlan& plan, const ModelOptions& options) {
  return Sampler(table, stretch, plan, options).DrawShare();
}

}  // namespace drumlin
