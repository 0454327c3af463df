// Many groups, split by hash into tables that each fit a cache. Threads collect records for each
// partition, and merge a whole load at a time, so memory follows the groups and not the rows.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "exec/aggregate/group_table.h"
#include "exec/aggregate/row_format.h"
#include "exec/workers.h"

namespace drumlin {

class PartitionedGroups {
 public:
  static constexpr size_t kPartitions = size_t{1} << kPartitionBits;

  explicit PartitionedGroups(const GroupingSetup& setup);

  // Takes any number of a GroupTable's records, which must not be used again. From any thread.
  void AddGroups(const uint64_t* records, size_t count);

  // Takes compact rows, unless no RowFormat can hold them. From any thread.
  bool TryAddRows(const KeyedRows& rows);

  // After the last Add: gives one partition's groups, and frees them. From any thread.
  void Read(size_t partition, const GroupConsumer& consume);

 private:
  struct Partition {
    explicit Partition(MemoryBudget& budget) : state_memory(budget, kGroupingPurpose) {}

    std::mutex mutex;
    std::optional<GroupTable> table;
    Arena state_arena;
    Reservation state_memory;
  };

  // One thread's records that wait to be merged: groups, or rows in `format`.
  struct Outbox {
    Outbox(const GroupingSetup& setup, std::optional<RowFormat> row_format);

    struct Cursor {
      uint64_t* next = nullptr;
      uint64_t* end = nullptr;
    };
    std::optional<RowFormat> format;
    size_t record_words;
    std::array<Cursor, kPartitions> cursors;
    std::array<Buffer, kPartitions> records;
    std::array<Arena, kPartitions> texts;
    Reservation memory;
    Reservation text_memory;
  };

  struct Worker {
    std::optional<Outbox> groups;
    std::optional<Outbox> rows;
    Buffer staged;
  };

  void Scatter(KeyRun records, Outbox& outbox);
  template <size_t kWords>
  void ScatterAs(KeyRun records, Outbox& outbox);
  // Gives the size of the partition's table.
  size_t Deliver(Outbox& outbox, size_t partition);
  static void ReserveTexts(Outbox& outbox);
  void MakeRoom(Outbox& outbox, size_t partition);

  GroupingSetup setup_;
  std::deque<Partition> partitions_;
  PerWorker<Worker> workers_;
};

}  // namespace drumlin
