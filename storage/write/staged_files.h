// The partition files of one write, from their making until a commit takes them. Destruction
// removes them unless one has. Add is safe from any thread; the rest comes after the last Add.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "storage/partition/partition_record.h"
#include "storage/store.h"
#include "storage/write/lease.h"
#include "storage/write/write_tag.h"

namespace drumlin {

class DataCache;

class StagedFiles {
 public:
  using Partitions = std::map<size_t, std::shared_ptr<const PartitionRecord>>;

  StagedFiles(std::shared_ptr<Store> store, std::shared_ptr<DataCache> cache,
              std::shared_ptr<WriterLease> lease, std::vector<TableColumn> columns, bool sealed);
  // A share of a write whose lease another process holds. `tag` is from that one's Delegate.
  StagedFiles(std::shared_ptr<Store> store, std::shared_ptr<DataCache> cache, const WriteTag& tag,
              std::vector<TableColumn> columns, bool sealed);
  ~StagedFiles();

  // Writes the partition at position `index` of the row order, and returns its file's size.
  uint64_t Add(size_t index, uint64_t rows, std::span<const StoredChunk> chunks,
               const std::optional<KeyRange>& range);

  // Lets other processes make files for this write: maintenance spares all with this tag.
  WriteTag Delegate();
  // Takes over one of those, as Add does its own.
  void Adopt(size_t index, PartitionFrame frame);

  const Store& store() const { return *store_; }
  // Null for a share of another process's write.
  WriterLease* lease() const { return lease_.get(); }
  const std::vector<TableColumn>& columns() const { return columns_; }
  // Whether each file is encrypted, under a random key that its frame carries.
  bool sealed() const { return sealed_; }
  // By position in the row order, with provisional ids.
  const Partitions& partitions() const { return partitions_; }

  // Free after the first time.
  void Sync();
  // A commit has taken them, but for the partitions with these ids.
  void KeepAllBut(const std::unordered_set<int64_t>& superseded);
  // That commit has come to nothing, so they go after all.
  void TakeBack() { kept_ = false; }
  bool kept() const { return kept_; }

 private:
  const std::shared_ptr<Store> store_;
  const std::shared_ptr<DataCache> cache_;
  const std::shared_ptr<WriterLease> lease_;  // Null where there is a tag.
  const std::optional<WriteTag> tag_;
  const std::vector<TableColumn> columns_;
  const bool sealed_;
  const OwningProcess process_;
  bool synced_ = false;
  bool kept_ = false;

  std::mutex mutex_;
  std::vector<std::string> names_;  // Also of the files whose writing failed.
  std::vector<std::string> superseded_names_;
  Partitions partitions_;
};

}  // namespace drumlin
