#include "exec/aggregate/partitioned_groups.h"

#include <algorithm>

namespace drumlin {
namespace {

// Each delivery brings the table back into the cache, so a load should be about the table's size.
constexpr size_t kLeastLoadBytes = size_t{16} << 10;
constexpr size_t kLargestLoadBytes = size_t{512} << 10;
// There are too many streams of writes for the hardware to follow.
constexpr size_t kPrefetchWords = 16;

void AddStoredRows(const RowFormat& format, KeyRun rows, size_t key_words, GroupTable& table,
                   Arena& state_arena) {
  std::vector<VectorBuffer> room;
  KeyedRows loaded;
  uint32_t offsets[kBlockRows];
  for (size_t first = 0; first < rows.rows; first += kBlockRows) {
    const KeyRun block = rows.Block(first);
    table.FindOrAdd(block, offsets);
    format.Load({block.first + key_words, block.stride, block.rows}, room, loaded);
    loaded.AddEach(offsets, table.states(), state_arena);
  }
}

}  // namespace

PartitionedGroups::Outbox::Outbox(const GroupingSetup& setup, std::optional<RowFormat> row_format)
    : format(std::move(row_format)),
      record_words(setup.keys.words() + (format ? format->words() : setup.states.words)),
      memory(*setup.options.memory, kGroupingPurpose),
      text_memory(*setup.options.memory, kGroupingPurpose) {}

PartitionedGroups::PartitionedGroups(const GroupingSetup& setup)
    : setup_(setup), workers_(setup.options.threads) {
  for (size_t i = 0; i < kPartitions; ++i) partitions_.emplace_back(*setup.options.memory);
}

void PartitionedGroups::AddGroups(const uint64_t* records, size_t count) {
  std::optional<Outbox>& outbox = workers_.Get().groups;
  if (!outbox) outbox.emplace(setup_, std::nullopt);
  Scatter({records, outbox->record_words, count}, *outbox);
}

bool PartitionedGroups::TryAddRows(const KeyedRows& rows) {
  Worker& worker = workers_.Get();
  if (!worker.rows || !worker.rows->format->CanHold(rows)) {
    std::optional<RowFormat> format = RowFormat::For(rows);
    if (!format) return false;
    for (size_t i = 0; worker.rows && i < kPartitions; ++i) Deliver(*worker.rows, i);
    worker.rows.emplace(setup_, std::move(format));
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
  switch (setup_.keys.words() == 1 ? records.stride : 0) {
    case 1:
      return ScatterAs<1>(records, outbox);
    case 2:
      return ScatterAs<2>(records, outbox);
    case 3:
      return ScatterAs<3>(records, outbox);
    default:
      ScatterAs<0>(records, outbox);
      if (setup_.keys.text_count() > 0) ReserveTexts(outbox);
  }
}

void PartitionedGroups::ReserveTexts(Outbox& outbox) {
  size_t bytes = 0;
  for (const Arena& texts : outbox.texts) bytes += texts.allocated_bytes();
  outbox.text_memory.Resize(bytes);
}

// kWords is the size of a record whose key is one word, or zero for any record.
template <size_t kWords>
void PartitionedGroups::ScatterAs(KeyRun records, Outbox& outbox) {
  const size_t words = kWords == 0 ? records.stride : kWords;
  const KeyLayout& keys = setup_.keys;
  const uint64_t* const end = records.first + records.rows * words;
  for (const uint64_t* record = records.first; record < end; record += words) {
    const size_t partition =
        (kWords == 0 ? keys.Hash(record) : HashWord(*record)) >> (64 - kPartitionBits);
    Outbox::Cursor& cursor = outbox.cursors[partition];
    if (cursor.next == cursor.end) [[unlikely]] {
      MakeRoom(outbox, partition);
    }
    uint64_t* copy = cursor.next;
    cursor.next = copy + words;
    __builtin_prefetch(copy + kPrefetchWords, 1);
    for (size_t word = 0; word < words; ++word) copy[word] = record[word];
    if constexpr (kWords == 0) keys.CopyTexts(copy, outbox.texts[partition]);
  }
}

size_t PartitionedGroups::Deliver(Outbox& outbox, size_t partition) {
  auto* records = outbox.records[partition].As<uint64_t>();
  const size_t count = (outbox.cursors[partition].next - records) / outbox.record_words;
  if (count == 0) return 0;
  Partition& target = partitions_[partition];
  const std::scoped_lock lock(target.mutex);
  if (!target.table) target.table.emplace(setup_);
  target.table->PrefetchFor(count);
  if (outbox.format) {
    AddStoredRows(*outbox.format, {records, outbox.record_words, count}, setup_.keys.words(),
                  *target.table, target.state_arena);
  } else {
    target.table->Merge(records, count, target.state_arena);
  }
  target.state_memory.Resize(target.state_arena.allocated_bytes());
  outbox.texts[partition].Clear();
  return target.table->used_bytes();
}

void PartitionedGroups::MakeRoom(Outbox& outbox, size_t partition) {
  const size_t threads = setup_.options.threads;
  const size_t affordable = setup_.options.memory->limit_bytes() / (8 * threads * kPartitions);
  const size_t wanted =
      std::bit_floor(4 * Deliver(outbox, partition) / std::max<size_t>(threads, 2));
  const size_t record_bytes = outbox.record_words * sizeof(uint64_t);
  const size_t bytes = std::max(
      record_bytes, std::min(affordable, std::clamp(wanted, kLeastLoadBytes, kLargestLoadBytes)));
  Buffer& records = outbox.records[partition];
  if (bytes > records.size()) {
    outbox.memory.Resize(outbox.memory.bytes() + bytes - records.size());
    records = Buffer(bytes);
  }
  auto* first = records.As<uint64_t>();
  outbox.cursors[partition] = {first, first + records.size() / record_bytes * outbox.record_words};
}

void PartitionedGroups::Read(size_t partition, const GroupConsumer& consume) {
  for (Worker* worker : workers_.All()) {
    for (std::optional<Outbox>* outbox : {&worker->groups, &worker->rows}) {
      if (!*outbox) continue;
      Deliver(**outbox, partition);
      (*outbox)->records[partition] = Buffer();
      (*outbox)->texts[partition] = Arena();
    }
  }
  std::optional<GroupTable>& table = partitions_[partition].table;
  if (table) table->Read(consume);
  table.reset();
}

}  // namespace drumlin
