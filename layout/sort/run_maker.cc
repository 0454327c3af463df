#include "layout/sort/run_maker.h"

#include <algorithm>

#include "kernels/row_order.h"
#include "layout/sort/page_packer.h"
#include "layout/sort/page_set.h"
#include "storage/partition/frame.h"
#include "storage/write/column_slices.h"
#include "storage/write/piece_reader.h"

namespace drumlin {
namespace {

// A narrowed column of so many rows, and their order, are reordered within the L2 cache.
constexpr uint64_t kMostStretchRows = uint64_t{1} << 17;
constexpr size_t kBytesInFlightPerLane = size_t{32} << 20;
// Reading, sorting and packing are planned to take this share of the room, and take up to this many
// times that where rows have as much text as they have other bytes.
constexpr double kWorkShare = 0.7;
constexpr double kMostWorkOverrun = 1.3;
// Of what that leaves, runs may take this much. The rest is for other statements.
constexpr double kResidentShare = 0.75;
// Whoever took the rest, runs go to disk once the budget has less than this share free.
constexpr double kLeastFreeShare = 0.2;

size_t ShareOf(size_t bytes, double share) {
  return static_cast<size_t>(static_cast<double>(bytes) * share);
}

// The key's columns, fetched before the others.
struct KeyColumns {
  KeyColumns(const std::vector<size_t>& positions, const TableDefinition& definition,
             const std::function<std::shared_ptr<const Column>(size_t)>& fetch)
      : held(definition.columns.size()),
        by_position(std::ranges::count_if(definition.columns, [](const TableColumn& column) {
          return column.id < kFirstReservedColumnId;
        })) {
    for (const size_t position : positions) {
      held[position] = fetch(position);
      by_position[position] = held[position].get();
    }
  }

  void Pack(PagePacker& packer, const std::function<std::shared_ptr<const Column>(size_t)>& fetch) {
    for (size_t i = 0; i < held.size(); ++i) {
      packer.Add(i, held[i] != nullptr ? std::exchange(held[i], nullptr) : fetch(i));
    }
  }

  std::vector<std::shared_ptr<const Column>> held;
  std::vector<const Column*> by_position;
};

}  // namespace

RunMaker::RunMaker(const SortContext& context) : context_(context), file_(context.NewFile()) {
  size_t decoded_bytes = 0;
  size_t packed_bytes = 0;
  for (const TableColumn& column : context.definition().columns) {
    decoded_bytes += BytesPerValue(column.type.lane());
    packed_bytes += NaturalBytes(column.type);
  }
  // Its order, one joined column, one part of its tuple, its text's sizes, and its planes.
  work_bytes_per_row_ = kOrderBytesPerRow + 3 * sizeof(Int128) + packed_bytes;
  // Text is held twice: as it came, and in pages.
  const double growth = std::max(2.0, 1 + static_cast<double>(work_bytes_per_row_ + packed_bytes) /
                                              static_cast<double>(decoded_bytes));
  // Each lane holds one stretch, and one more waits for its last rows.
  const size_t stretches = context.lanes() + 1;
  bytes_in_flight_ = std::min(ShareOf(context.room(), kWorkShare / growth),
                              std::max(kMaxBytesInFlight, stretches * kBytesInFlightPerLane));
  stretch_bytes_ = bytes_in_flight_ / stretches;
  stretch_rows_ = std::clamp<uint64_t>(stretch_bytes_ / decoded_bytes, 1, kMostStretchRows);
  const size_t work_bytes = ShareOf(bytes_in_flight_, growth * kMostWorkOverrun);
  most_resident_bytes_ = ShareOf(context.room() - work_bytes, kResidentShare);
}

void RunMaker::ReadStretches(TableSource& source,
                             const std::function<void(const Stretch&)>& take) const {
  const auto take_piece = [&](size_t index, uint64_t first_row, PartitionSlices piece) {
    const size_t rows = piece.rows;
    ColumnSlices columns(std::move(piece));
    take({index, first_row, rows, [&](size_t i) { return columns.Take(i); }});
  };
  ReadInPieces(context_.definition(), source, context_.options(),
               {.cutter = PartitionCutter(std::nullopt, stretch_bytes_, stretch_rows_),
                .max_bytes_in_flight = bytes_in_flight_,
                .max_waiting_bytes = stretch_bytes_,
                .max_jobs = context_.lanes(),
                .take = take_piece});
}

void RunMaker::SortStretch(const Stretch& stretch, const ClusteringKey& key,
                           const PageFormat& format) {
  const size_t rows = stretch.rows;
  Reservation work_space(context_.budget(), kSortPurpose);
  work_space.Resize(rows * work_bytes_per_row_);
  KeyColumns columns(key.columns(), context_.definition(), stretch.column);
  PagePacker packer(format, rows);

  std::vector<Column> computed;
  if (format.types().size() > format.table_columns()) {
    computed = key.Evaluate(columns.by_position, rows);
  }
  std::vector<const Column*> tuples;
  for (const size_t column : format.parts()) {
    tuples.push_back(column < format.table_columns() ? columns.by_position[column]
                                                     : &computed[tuples.size()]);
  }
  const std::vector<uint64_t> order = OrderTuples(tuples);
  for (size_t part = 0; part < computed.size(); ++part) {
    const size_t column = format.parts()[part];
    if (column < format.table_columns()) continue;
    work_space.Resize(work_space.bytes() + computed[part].arena().allocated_bytes());
    packer.Add(column, std::make_shared<const Column>(std::move(computed[part])));
  }
  computed.clear();
  columns.Pack(packer, stretch.column);

  // Runs of like rows would otherwise end their pages together, and make a merge's pieces uneven.
  const size_t weight = context_.page_weight();
  const size_t first_weight = weight - MixBits(stretch.index) % weight;
  std::vector<PagePtr> pages = packer.Finish(order, first_weight, weight, context_.budget());
  Keep(stretch.index, Run(std::move(pages), packer.row_bytes()));
}

void RunMaker::Keep(size_t index, Run run) {
  std::unique_lock lock(mutex_);
  if (resident_bytes_ + run.resident_bytes() > most_resident_bytes_ ||
      context_.FreeBytes() < ShareOf(context_.room(), kLeastFreeShare)) {
    lock.unlock();
    run.Spill(file_);
    lock.lock();
  }
  resident_bytes_ += run.resident_bytes();
  runs_.emplace(index, std::move(run));
}

std::vector<Run> RunMaker::TakeRuns() {
  std::vector<Run> runs;
  runs.reserve(runs_.size());
  for (auto& [index, run] : std::exchange(runs_, {})) runs.push_back(std::move(run));
  // The file now lasts only as long as its runs.
  file_ = context_.NewFile();
  return runs;
}

std::vector<Run> RunMaker::Sort(TableSource& source, const ClusteringKey& key,
                                const PageFormat& format) {
  ReadStretches(source, [&](const Stretch& stretch) { SortStretch(stretch, key, format); });
  return TakeRuns();
}

std::vector<Run> RunMaker::SetAside(TableSource& source, const PageFormat& format,
                                    RowSample& sample) {
  ReadStretches(source, [&](const Stretch& stretch) {
    const size_t rows = stretch.rows;
    Reservation work_space(context_.budget(), kSortPurpose);
    work_space.Resize(rows * work_bytes_per_row_);
    KeyColumns columns(sample.positions(), context_.definition(), stretch.column);
    sample.Add(stretch.first_row, columns.by_position, rows);
    PagePacker packer(format, rows);
    columns.Pack(packer, stretch.column);
    std::vector<PagePtr> pages = packer.Finish({}, SIZE_MAX, SIZE_MAX, context_.budget());
    Keep(stretch.index, Run(std::move(pages), packer.row_bytes()));
  });
  return TakeRuns();
}

std::vector<Run> RunMaker::Sort(std::vector<Run> unsorted, const PageFormat& unsorted_format,
                                const ClusteringKey& key, const PageFormat& format) {
  context_.ForEach(unsorted.size(), context_.lanes(), [&](size_t index) {
    Run run = std::move(unsorted[index]);
    PageSet pages(unsorted_format);
    const uint32_t slot = pages.Add(run.TakePage(context_.budget()));
    std::vector<RowRef> rows(run.size().rows);
    for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = {slot, row};
    {
      const std::lock_guard lock(mutex_);
      resident_bytes_ -= run.resident_bytes();
    }
    const auto column = [&](size_t i) {
      return std::make_shared<const Column>(pages.Gather(i, rows));
    };
    SortStretch({.index = index, .rows = rows.size(), .column = column}, key, format);
  });
  return TakeRuns();
}

}  // namespace drumlin
