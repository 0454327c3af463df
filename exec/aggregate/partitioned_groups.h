// Many groups, split by hash into tables that each fit a cache.
//
// Threads collect records for each partition, and merge a load once it takes a few times the memory
// that its groups would. So memory follows the groups and not the rows. Where most rows are groups
// of their own, no load gets that far, and each partition is grouped at the end in one table that
// stays in the cache.
#pragma once

#include <atomic>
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

  // Records for one partition. All its pages but the last are full.
  struct Load {
    std::vector<Buffer> pages;
    Arena texts;
  };

  // One thread's records that wait to be merged: groups, or rows in `format`.
  struct Outbox {
    Outbox(const GroupingSetup& setup, std::optional<RowFormat> row_format, size_t page_bytes);

    struct Cursor {
      uint64_t* next = nullptr;
      uint64_t* end = nullptr;
    };
    std::optional<RowFormat> format;
    size_t record_words;
    size_t page_words;
    std::array<Cursor, kPartitions> cursors;
    std::array<Load, kPartitions> loads;
    std::vector<Buffer> spare_pages;
    Reservation memory;
    Reservation text_memory;
  };

  struct Worker {
    std::optional<Outbox> groups;
    std::optional<Outbox> rows;
    Buffer staged;
  };

  // What a thread merges loads with.
  struct Merger {
    explicit Merger(const GroupingSetup& setup) : table(setup) {}

    GroupTable table;  // For a partition that has none at the end.
    std::vector<VectorBuffer> room;
    KeyedRows rows;
  };

  void Scatter(KeyRun records, Outbox& outbox);
  template <size_t kKeyWords, size_t kWords>
  void ScatterAs(KeyRun records, Outbox& outbox);
  static void ReserveTexts(Outbox& outbox);
  // For one thread's load.
  size_t AllowedBytes(size_t partition) const;
  void TurnPage(Outbox& outbox, size_t partition);
  // Merges a load into its partition's table, and empties it.
  void Deliver(Outbox& outbox, size_t partition);
  void Merge(const Outbox& outbox, size_t partition, GroupTable& table,
             GroupTable::Strings strings);

  GroupingSetup setup_;
  size_t largest_load_bytes_;
  size_t page_bytes_;
  // Of the largest table so far. Hashing gives all partitions about as many groups.
  std::atomic<size_t> table_bytes_ = 0;
  std::mutex release_mutex_;  // For the outboxes' reservations, while partitions are read.
  std::deque<Partition> partitions_;
  PerWorker<Worker> workers_;
  PerWorker<Merger> mergers_;
};

}  // namespace drumlin
