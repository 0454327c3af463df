#include "storage/write/staged_files.h"

#include "storage/cache/data_cache.h"
#include "storage/cache/disk_cache.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/sealed_chunks.h"
#include "storage/stored_table.h"

namespace drumlin {
namespace {

// The first of `rows` negative ids that no other staged row has. It names their partition too.
int64_t ReserveProvisionalIds(uint64_t rows) {
  static std::atomic<int64_t> lowest = 0;
  return lowest -= static_cast<int64_t>(rows);
}

}  // namespace

StagedFiles::StagedFiles(std::shared_ptr<Store> store, std::shared_ptr<DataCache> cache,
                         std::shared_ptr<WriterLease> lease, std::vector<TableColumn> columns,
                         bool sealed)
    : store_(std::move(store)),
      cache_(std::move(cache)),
      lease_(std::move(lease)),
      columns_(std::move(columns)),
      sealed_(sealed) {}

StagedFiles::StagedFiles(std::shared_ptr<Store> store, std::shared_ptr<DataCache> cache,
                         const WriteTag& tag, std::vector<TableColumn> columns, bool sealed)
    : store_(std::move(store)),
      cache_(std::move(cache)),
      tag_(tag),
      columns_(std::move(columns)),
      sealed_(sealed) {}

StagedFiles::~StagedFiles() {
  if (!process_.IsThisOne()) return;
  for (const std::string& name : kept_ ? superseded_names_ : names_) {
    try {
      store_->Remove(name);
    } catch (const std::exception&) {
      continue;  // No table refers to the file, so it only takes up room.
    }
  }
}

uint64_t StagedFiles::Add(size_t index, uint64_t rows, std::span<const StoredChunk> chunks,
                          const std::optional<KeyRange>& range) {
  // A loss of power may tear the file and take its lease. Its name then shows that it is ours.
  const FileId id = (tag_ ? *tag_ : WriteTag::Random()).NewFileId();
  std::unique_lock lock(mutex_);
  names_.push_back(id.PartitionName());
  if (!tag_) lease_->Announce(names_.back());
  lock.unlock();
  std::optional<SecretKey> key;
  std::vector<StoredChunk> sealed_chunks;
  if (sealed_) {
    sealed_chunks = SealChunks(id, key.emplace(SecretKey::Random()), chunks);
    chunks = sealed_chunks;
  }
  const int64_t first_id = ReserveProvisionalIds(rows);
  const auto partition = std::make_shared<const PartitionRecord>(
      first_id, kUncommittedVersion, kUncommittedVersion, first_id,
      WritePartitionFile(*store_, id, rows, chunks, range, key));
  for (size_t i = 0; store_->IsRemote() && i < chunks.size(); ++i) {
    cache_->disk().Put({id, partition->frame.Entry(i)}, chunks[i].stored.bytes.bytes());
  }
  lock.lock();
  partitions_.emplace(index, partition);
  return partition->frame.file_bytes();
}

WriteTag StagedFiles::Delegate() {
  const WriteTag tag = WriteTag::Random();
  lease_->Announce(tag.LeaseLine());
  return tag;
}

void StagedFiles::Adopt(size_t index, PartitionFrame frame) {
  const std::scoped_lock lock(mutex_);
  names_.push_back(frame.id().PartitionName());
  const int64_t first_id = ReserveProvisionalIds(frame.rows());
  partitions_.emplace(
      index, std::make_shared<const PartitionRecord>(
                 first_id, kUncommittedVersion, kUncommittedVersion, first_id, std::move(frame)));
}

void StagedFiles::Sync() {
  if (!synced_) store_->Sync(names_);
  synced_ = true;
}

void StagedFiles::KeepAllBut(const std::unordered_set<int64_t>& superseded) {
  superseded_names_.clear();
  for (const auto& [index, partition] : partitions_) {
    if (!superseded.contains(partition->file_id)) continue;
    superseded_names_.push_back(partition->frame.id().PartitionName());
  }
  kept_ = true;
}

}  // namespace drumlin
