#include "exec/aggregate/partitioned_groups.h"

#include <algorithm>

#include "core/prefetch.h"

namespace drumlin {
namespace {

// With a Buffer's padding and alignment, it fills one of the allocator's sizes.
constexpr size_t kPageBytes = (size_t{16} << 10) - Buffer::kPadding - Buffer::kAlignment;
// All threads' loads for a partition take at most this many times its table's memory. Where that is
// over this part of the limit for all partitions, they take less.
constexpr size_t kLoadBytesPerTableByte = 4;
constexpr size_t kLimitBytesPerLoadByte = 8;
// This partition's loads are merged early, so that its table tells how large the others would be.
constexpr size_t kSampledPartition = 0;
// There are too many streams of writes for the hardware to follow.
constexpr size_t kPrefetchBytes = 128;

}  // namespace

PartitionedGroups::Outbox::Outbox(const GroupingSetup& setup, std::optional<RowFormat> row_format,
                                  size_t page_bytes)
    : format(std::move(row_format)),
      record_words(setup.keys.words() + (format ? format->words() : setup.states.words)),
      page_words(std::max<size_t>(page_bytes / sizeof(uint64_t) / record_words, 1) * record_words),
      memory(*setup.options.memory, kGroupingPurpose),
      text_memory(*setup.options.memory, kGroupingPurpose) {}

PartitionedGroups::PartitionedGroups(const GroupingSetup& setup)
    : setup_(setup),
      largest_load_bytes_(setup.options.memory->limit_bytes() /
                          (kLimitBytesPerLoadByte * setup.options.threads * kPartitions)),
      page_bytes_(std::min(kPageBytes, largest_load_bytes_)),
      workers_(setup.options.threads),
      mergers_(setup.options.threads) {
  for (size_t i = 0; i < kPartitions; ++i) partitions_.emplace_back(*setup.options.memory);
}

void PartitionedGroups::AddGroups(const uint64_t* records, size_t count) {
  std::optional<Outbox>& outbox = workers_.Get().groups;
  if (!outbox) outbox.emplace(setup_, std::nullopt, page_bytes_);
  Scatter({records, outbox->record_words, count}, *outbox);
}

bool PartitionedGroups::TryAddRows(const KeyedRows& rows) {
  Worker& worker = workers_.Get();
  if (!worker.rows || !worker.rows->format->CanHold(rows)) {
    std::optional<RowFormat> format = RowFormat::For(rows);
    if (!format) return false;
    for (size_t i = 0; worker.rows && i < kPartitions; ++i) Deliver(*worker.rows, i);
    worker.rows.emplace(setup_, std::move(format), page_bytes_);
  }
  const size_t words = worker.rows->record_words;
  worker.staged.Resize(kBlockRows * words * sizeof(uint64_t));
  auto* staged = worker.staged.As<uint64_t>();
  setup_.keys.Pack(rows.keys, rows.rows, words, staged);
  worker.rows->format->Store(rows, words, staged + setup_.keys.words());
  Scatter({staged, words, rows.rows}, *worker.rows);
  return true;
}

void PartitionedGroups::Scatter(KeyRun records, Outbox& outbox) {
  VisitKeyWords(setup_.keys, [&](auto key_words) {
    constexpr size_t kKeyWords = decltype(key_words)::value;
    if constexpr (kKeyWords > 0) {
      if (records.stride == kKeyWords) return ScatterAs<kKeyWords, kKeyWords>(records, outbox);
      if (records.stride == kKeyWords + 1)
        return ScatterAs<kKeyWords, kKeyWords + 1>(records, outbox);
      if (records.stride == kKeyWords + 2)
        return ScatterAs<kKeyWords, kKeyWords + 2>(records, outbox);
    }
    ScatterAs<kKeyWords, 0>(records, outbox);
  });
  if (setup_.keys.text_count() > 0) ReserveTexts(outbox);
}

void PartitionedGroups::ReserveTexts(Outbox& outbox) {
  size_t bytes = 0;
  for (const Load& load : outbox.loads) bytes += load.texts.allocated_bytes();
  outbox.text_memory.Resize(bytes);
}

// kWords is the size of a record, or zero for any.
template <size_t kKeyWords, size_t kWords>
void PartitionedGroups::ScatterAs(KeyRun records, Outbox& outbox) {
  const size_t words = kWords == 0 ? records.stride : kWords;
  const KeyLayout& keys = setup_.keys;
  for (size_t first = 0; first < records.rows; first += kBlockRows) {
    const KeyRun block = records.Block(first);
    uint8_t partitions[kBlockRows];
    static_assert(kPartitionBits <= 8);
#pragma GCC unroll 4
    for (size_t row = 0; row < block.rows; ++row) {
      partitions[row] =
          HashKey<kKeyWords>(keys, block.first + row * words) >> (64 - kPartitionBits);
    }
    const uint64_t* record = block.first;
    for (const size_t partition : std::span(partitions, block.rows)) {
      Outbox::Cursor& cursor = outbox.cursors[partition];
      if (cursor.next == cursor.end) [[unlikely]] {
        TurnPage(outbox, partition);
      }
      uint64_t* copy = cursor.next;
      cursor.next = copy + words;
      PrefetchAhead</*kToWrite=*/true>(copy, kPrefetchBytes);
      for (size_t word = 0; word < words; ++word) copy[word] = record[word];
      record += words;
      if (kKeyWords == 0 && keys.text_count() > 0) {
        keys.CopyTexts(copy, outbox.loads[partition].texts);
        PrefetchAhead</*kToWrite=*/true>(LoadText(copy + keys.digit_words()).data(),
                                         kPrefetchBytes);
      }
    }
  }
}

size_t PartitionedGroups::AllowedBytes(size_t partition) const {
  const size_t share =
      table_bytes_.load(std::memory_order_relaxed) / std::max<size_t>(setup_.options.threads, 2);
  if (partition == kSampledPartition) return share / kLoadBytesPerTableByte;
  // Merging a load that is smaller than its share of a table would take memory, not free it.
  return std::clamp(largest_load_bytes_, share, share * kLoadBytesPerTableByte);
}

void PartitionedGroups::TurnPage(Outbox& outbox, size_t partition) {
  Load& load = outbox.loads[partition];
  const size_t page_bytes = outbox.page_words * sizeof(uint64_t);
  const size_t bytes = load.pages.size() * page_bytes + load.texts.allocated_bytes();
  if (bytes + page_bytes > AllowedBytes(partition)) Deliver(outbox, partition);

  if (outbox.spare_pages.empty()) {
    outbox.memory.Resize(outbox.memory.bytes() + page_bytes);
    outbox.spare_pages.emplace_back(page_bytes);
  }
  auto* first = load.pages.emplace_back(std::move(outbox.spare_pages.back())).As<uint64_t>();
  outbox.spare_pages.pop_back();
  outbox.cursors[partition] = {first, first + outbox.page_words};
}

void PartitionedGroups::Deliver(Outbox& outbox, size_t partition) {
  Load& load = outbox.loads[partition];
  if (load.pages.empty()) return;
  {
    Partition& target = partitions_[partition];
    const std::scoped_lock lock(target.mutex);
    if (!target.table) target.table.emplace(setup_);
    Merge(outbox, partition, *target.table, GroupTable::Strings::kCopy);
    // Losing a race here only brings a delivery forward.
    if (target.table->GroupBytes() > table_bytes_) table_bytes_ = target.table->GroupBytes();
  }
  std::ranges::move(load.pages, std::back_inserter(outbox.spare_pages));
  load.pages.clear();
  load.texts = Arena();
  outbox.cursors[partition] = {};
}

void PartitionedGroups::Merge(const Outbox& outbox, size_t partition, GroupTable& table,
                              GroupTable::Strings strings) {
  Partition& target = partitions_[partition];
  Merger& merger = mergers_.Get(setup_);
  const std::vector<Buffer>& pages = outbox.loads[partition].pages;
  const size_t words = outbox.record_words;
  if (target.table) table.PrefetchFor(pages.size() * outbox.page_words / words);
  for (const Buffer& page : pages) {
    const auto* first = page.As<uint64_t>();
    const uint64_t* end =
        &page == &pages.back() ? outbox.cursors[partition].next : first + outbox.page_words;
    const KeyRun records{first, words, static_cast<size_t>(end - first) / words};
    if (!outbox.format) {
      table.Merge(first, records.rows, target.state_arena, strings);
      continue;
    }
    for (size_t row = 0; row < records.rows; row += kBlockRows) {
      const KeyRun block = records.Block(row);
      uint32_t offsets[kBlockRows];
      table.FindOrAdd(block, offsets, strings);
      outbox.format->Load({block.first + setup_.keys.words(), words, block.rows}, merger.room,
                          merger.rows);
      merger.rows.AddEach(offsets, table.states(), target.state_arena);
    }
  }
  target.state_memory.Resize(target.state_arena.allocated_bytes());
}

void PartitionedGroups::Read(size_t partition, const GroupConsumer& consume) {
  std::optional<GroupTable>& own = partitions_[partition].table;
  GroupTable& table = own ? *own : mergers_.Get(setup_).table;
  if (!own) table.Clear();
  std::vector<Outbox*> outboxes;
  for (Worker* worker : workers_.All()) {
    if (worker->groups) outboxes.push_back(&*worker->groups);
    if (worker->rows) outboxes.push_back(&*worker->rows);
  }
  for (const Outbox* outbox : outboxes) {
    Merge(*outbox, partition, table, GroupTable::Strings::kBorrow);
  }
  table.Read(consume);
  own.reset();
  for (Outbox* outbox : outboxes) {
    const Load load = std::exchange(outbox->loads[partition], {});
    const std::scoped_lock lock(release_mutex_);
    outbox->memory.Resize(outbox->memory.bytes() -
                          load.pages.size() * outbox->page_words * sizeof(uint64_t));
    outbox->text_memory.Resize(outbox->text_memory.bytes() -
                               std::min(outbox->text_memory.bytes(), load.texts.allocated_bytes()));
  }
}

}  // namespace drumlin
