// What all the steps of one sort share: its options, and how its memory is divided. Safe from any
// thread.
#pragma once

#include <functional>
#include <memory>

#include "layout/sort/page_format.h"
#include "layout/sort/sorted_write.h"

namespace drumlin {

class SortContext {
 public:
  // `definition` has the columns as they are stored, with those of lineage.
  SortContext(TableDefinition definition, const SortedWriteOptions& options);

  std::shared_ptr<SpillFile> NewFile() const { return spill_->NewFile(); }
  const TableDefinition& definition() const { return definition_; }
  const WriteOptions& options() const { return options_; }
  MemoryBudget& budget() const { return *options_.memory; }
  size_t threads() const { return threads_; }

  // What the budget had free at the start, and what it has now.
  size_t room() const { return room_; }
  size_t FreeBytes() const;

  // How many tasks may hold rows at once, and how much memory each should then keep to.
  size_t lanes() const { return lanes_; }
  size_t task_bytes() const;
  size_t page_weight() const { return page_weight_; }

  // A row's size as partitions are measured, without its text.
  size_t natural_row_bytes() const { return natural_row_bytes_; }

  PageFormat NewFormat(const ClusteringKey* key) const;

  // Calls `work(i)` for each i below `count`, starting them in order on at most `lanes` threads.
  void ForEach(size_t count, size_t lanes, const std::function<void(size_t)>& work) const;
  void ThrowIfCancelled() const;

 private:
  SpillSpace* spill_;
  TableDefinition definition_;
  WriteOptions options_;
  size_t threads_;
  size_t room_;
  size_t lanes_;
  size_t page_weight_;
  size_t natural_row_bytes_ = 0;
};

// The rows of a column for each part, in the order of their tuples. Stable.
std::vector<uint64_t> OrderTuples(std::span<const Column* const> tuples);
std::vector<uint64_t> OrderTuples(const std::vector<Column>& tuples);
// What that takes, with the tuples themselves but for their text.
size_t OrderingBytesPerRow(const PageFormat& format);

}  // namespace drumlin
