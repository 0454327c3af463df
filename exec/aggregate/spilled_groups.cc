#include "exec/aggregate/spilled_groups.h"

#include <algorithm>

#include "core/heap.h"
#include "exec/operator.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// All threads' groups take this part of the memory that is theirs or free. With the room that
// tables keep for growth, that is still less than half.
constexpr size_t kAvailableBytesPerByte = 4;
// However little is free, they take this part of the limit, and each thread this many bytes.
constexpr size_t kLimitBytesPerByte = 32;
constexpr size_t kLeastTableBytes = size_t{64} << 10;
// Well within a GroupTable's offsets.
constexpr size_t kLargestTableBytes = size_t{1} << 30;
// A table that only collects gains little from more, and misses the cache.
constexpr size_t kCollectedBytes = size_t{8} << 20;
// A full table is split into as many pieces as leave each about this much to write.
constexpr size_t kBytesPerWrite = size_t{16} << 10;
constexpr size_t kFewestPieces = 8;
constexpr size_t kMostPieces = 256;
// Groups take up to about four times their bytes on disk, and parts should fit with room to spare.
constexpr size_t kTableBytesPerPieceByte = 8;
// Freed pages stay resident, so they are returned each time this part of the limit has been
// flushed, but not so often that it shows in the time.
constexpr size_t kLimitBytesPerReturnedByte = 4;
constexpr size_t kLeastReturnedBytes = size_t{8} << 20;

size_t PieceCount(size_t wanted) { return std::clamp(wanted, kFewestPieces, kMostPieces); }

}  // namespace

void SpilledGroups::Piece::Append(const Piece& other) {
  batches.insert(batches.end(), other.batches.begin(), other.batches.end());
  bytes += other.bytes;
  least_hash = std::min(least_hash, other.least_hash);
  greatest_hash = std::max(greatest_hash, other.greatest_hash);
}

SpilledGroups::Collector::Collector(const GroupingSetup& setup, size_t piece_count)
    : table(setup), state_memory(*setup.options.memory, kGroupingPurpose), pieces(piece_count) {}

SpilledGroups::SpilledGroups(const GroupingSetup& setup)
    : budget_(*setup.options.memory),
      meter_(*setup.options.memory),
      options_(setup.options),
      setup_{setup.keys, setup.states, options_},
      form_(setup_),
      first_piece_count_(PieceCount(budget_.limit_bytes() /
                                    (kAvailableBytesPerByte * options_.threads * kBytesPerWrite))),
      collectors_(options_.threads),
      next_file_(options_.spill->NewFile()) {
  options_.memory = &meter_;
}

size_t SpilledGroups::TableBytes() const {
  const size_t share =
      std::max((budget_.free_bytes() + meter_.held_bytes()) / kAvailableBytesPerByte,
               budget_.limit_bytes() / kLimitBytesPerByte);
  return std::clamp(share / options_.threads, kLeastTableBytes,
                    stage_ == 0 ? kCollectedBytes : kLargestTableBytes);
}

bool SpilledGroups::IsFull(Collector& collector) const {
  collector.state_memory.Resize(collector.state_arena.allocated_bytes());
  return collector.table.GroupBytes() + collector.state_memory.bytes() > TableBytes();
}

void SpilledGroups::Flush(Collector& collector) {
  const size_t words = setup_.keys.words() + setup_.states.words;
  std::vector<std::vector<uint32_t>> offsets(collector.pieces.size());
  for (size_t at = 0; at < collector.table.size() * words; at += words) {
    const uint64_t hash = setup_.keys.Hash(collector.table.records() + at);
    const size_t number = (MixBits(hash ^ MixBits(stage_)) >> 32) * offsets.size() >> 32;
    offsets[number].push_back(at);
    Piece& piece = collector.pieces[number];
    piece.least_hash = std::min(piece.least_hash, hash);
    piece.greatest_hash = std::max(piece.greatest_hash, hash);
  }
  std::vector<uint64_t*> records;
  for (size_t number = 0; number < offsets.size(); ++number) {
    records.clear();
    for (const uint32_t at : offsets[number]) records.push_back(collector.table.records() + at);
    Piece& piece = collector.pieces[number];
    form_.Write(records, [&](const Batch& partials) {
      CheckNotCancelled(options_);
      piece.batches.push_back(SpillBatch(partials, *next_file_));
      piece.bytes += piece.batches.back().extent.bytes;
    });
  }
  flushed_bytes_ += collector.table.GroupBytes() + collector.state_arena.allocated_bytes();
  collector.table.Clear();
  collector.state_arena = Arena();
  if (flushed_bytes_ >
      std::max(budget_.limit_bytes() / kLimitBytesPerReturnedByte, kLeastReturnedBytes)) {
    flushed_bytes_ = 0;
    ReturnFreedMemory();
  }
}

void SpilledGroups::Add(const KeyedRows& rows) {
  Collector& collector = collectors_.Get(setup_, first_piece_count_);
  const size_t words = setup_.keys.words();
  collector.staged.Resize(kBlockRows * words * sizeof(uint64_t));
  auto* keys = collector.staged.As<uint64_t>();
  setup_.keys.Pack(rows.keys, rows.rows, words, keys);
  if (rows.count < rows.rows) {
    // The other rows borrow an active one's key, so that they make no group.
    size_t active = 0;
    while (!rows.active->Test(active)) ++active;
    (Mask::FirstRows(rows.rows) - *rows.active).ForEach([&](size_t row) {
      std::copy_n(keys + active * words, words, keys + row * words);
    });
  }
  uint32_t offsets[kBlockRows];
  collector.table.FindOrAdd({keys, words, rows.rows}, offsets);
  rows.AddEach(offsets, collector.table.states(), collector.state_arena);
  if (IsFull(collector)) Flush(collector);
}

void SpilledGroups::Drain(Grouping& source) {
  const size_t morsels = source.Finish();
  Collector& collector = collectors_.Get(setup_, first_piece_count_);
  const size_t key_words = setup_.keys.words();
  collector.staged.Resize(kBlockRows * (key_words + setup_.states.words) * sizeof(uint64_t));
  for (size_t morsel = 0; morsel < morsels; ++morsel) {
    source.Read(morsel, [&](const GroupRows& groups) {
      auto* records = collector.staged.As<uint64_t>();
      uint64_t* next = records;
      groups.present.ForEach([&](size_t i) {
        next = std::copy_n(groups.keys.first + i * groups.keys.stride, key_words, next);
        next =
            std::copy_n(groups.states.first + i * groups.states.stride, setup_.states.words, next);
      });
      collector.table.Merge(records, CountRows(groups.present), collector.state_arena);
      if (IsFull(collector)) Flush(collector);
    });
  }
  // The states still point into the source's arenas.
  Flush(collector);
}

size_t SpilledGroups::Finish() {
  const std::vector<Collector*> collectors = collectors_.All();
  ParallelFor(collectors.size(), [&](size_t i) { Flush(*collectors[i]); });
  std::vector<Piece> pieces(first_piece_count_);
  for (const Collector* collector : collectors) {
    for (size_t i = 0; i < pieces.size(); ++i) pieces[i].Append(collector->pieces[i]);
  }
  collectors_ = PerWorker<Collector>(0);
  ReturnFreedMemory();
  KeepForNextStage(std::move(pieces));
  return NextStage().value_or(0);
}

void SpilledGroups::KeepForNextStage(std::vector<Piece> pieces) {
  const std::scoped_lock lock(next_mutex_);
  for (Piece& piece : pieces) {
    if (!piece.batches.empty()) next_pieces_.push_back(std::move(piece));
  }
}

std::optional<size_t> SpilledGroups::NextStage() {
  pieces_ = std::exchange(next_pieces_, {});
  file_ = std::exchange(next_file_, options_.spill->NewFile());
  if (pieces_.empty()) return std::nullopt;
  ++stage_;
  merged_pieces_ += pieces_.size();
  return pieces_.size();
}

void SpilledGroups::ForEachBatch(const Piece& piece,
                                 const std::function<void(const Batch&)>& visit) const {
  for (const SpilledBatch& batch : piece.batches) {
    CheckNotCancelled(options_);
    visit(ReadSpilledBatch(batch, form_.schema(), *file_));
  }
}

void SpilledGroups::Read(size_t morsel, const GroupConsumer& consume) {
  const Piece piece = std::move(pieces_[morsel]);
  if (piece.has_one_hash() && piece.bytes > TableBytes()) return ReadOneGroup(piece, consume);
  Collector collector(setup_, PieceCount(kTableBytesPerPieceByte * piece.bytes / TableBytes()));
  bool split = false;
  ForEachBatch(piece, [&](const Batch& partials) {
    if (IsFull(collector) && !piece.has_one_hash()) {
      Flush(collector);
      split = true;
    }
    form_.Merge(partials, collector.table, collector.state_arena);
  });
  if (!split) return collector.table.Read(consume);
  Flush(collector);
  KeepForNextStage(std::move(collector.pieces));
}

// No split can make it smaller, so the values of its percentiles stay on disk.
void SpilledGroups::ReadOneGroup(const Piece& piece, const GroupConsumer& consume) const {
  GroupTable table(setup_);
  Arena state_arena;
  ForEachBatch(piece, [&](const Batch& partials) {
    form_.Merge(partials, table, state_arena, PartialForm::Values::kSkip);
  });
  const std::vector<StateLayout::Part>& parts = setup_.states.parts;
  std::vector<ValueRuns> runs(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].accumulator->keeps_values()) continue;
    if (table.size() > 1) {
      Fail(ErrorKind::kOutOfMemory,
           "the values for a percentile of {} groups whose keys have one hash do not fit the "
           "memory limit; raise the limit",
           table.size());
    }
    runs[i] = [this, &piece, column = form_.first_column(i)](const auto& visit) {
      ForEachBatch(piece, [&](const Batch& partials) {
        const auto* values = partials.columns[column].values<std::string_view>();
        std::for_each_n(values, partials.rows, std::cref(visit));
      });
    };
    parts[i].accumulator->ReferTo(runs[i], table.states() + parts[i].offset);
  }
  table.Read(consume);
}

std::string SpilledGroups::Describe() const {
  std::string text = "spilled in " + std::to_string(merged_pieces_);
  text += merged_pieces_ == 1 ? " piece" : " pieces";
  return stage_ > 1 ? text + " over " + std::to_string(stage_) + " rounds" : text;
}

}  // namespace drumlin
