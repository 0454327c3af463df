#include "storage/maintenance/rekey.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/error.h"
#include "storage/cache/data_cache.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/file_keys.h"
#include "storage/catalog/key_changes.h"
#include "storage/catalog/records.h"
#include "storage/catalog/sealed_values.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/sealed_chunks.h"
#include "storage/write/staged_files.h"

namespace drumlin {
namespace {

// Each commit makes other processes load their tables again, and until it the batch is on disk
// twice. So a batch is a small share of the whole, and not too small.
constexpr uint64_t kMostBatches = 32;
constexpr uint64_t kLeastBatchBytes = uint64_t{256} << 20;
constexpr size_t kLeastBatchFiles = 256;
// A file is in memory unsealed, sealed again, and in a remote store's client.
constexpr uint64_t kCopiesInMemory = 3;

// Still encoded and compressed.
std::vector<StoredChunk> ReadUnsealed(const Store& store, const PartitionFrame& frame) {
  const std::string name = frame.id().PartitionName();
  Buffer file(frame.file_bytes());
  store.Read(name, 0, {file.data(), file.size()});
  std::vector<StoredChunk> chunks;
  Blaming([&] { return store.Describe(name); },
          [&] {
            for (size_t i = 0; i < frame.entry_count(); ++i) {
              const FooterEntry entry = frame.Entry(i);
              Buffer bytes = Buffer::CopyOf(file.bytes().subspan(entry.offset, entry.stored_bytes));
              UnsealChunk(frame, entry, bytes);
              chunks.push_back({.column_id = entry.column_id,
                                .type = entry.type,
                                .stored = {entry.codec, std::move(bytes)},
                                .raw_bytes = entry.raw_bytes,
                                .statistics = entry.Statistics()});
            }
          });
  return chunks;
}

// Gives the old file's id.
FileId Rewrite(const Storage& storage, int64_t file_id, size_t index, StagedFiles& staged) {
  const Store& store = storage.store();
  const std::shared_ptr<const PartitionRecord> old =
      ReadPartition(storage.catalog().BeginRead()->sql(), store, {file_id});
  Invariant(old != nullptr, "only maintenance removes a file's row");
  const PartitionFrame& frame = old->frame;
  const uint64_t bytes = staged.Add(index, frame.rows(), ReadUnsealed(store, frame), frame.Range());
  // The catalog's totals of every version count on it.
  if (bytes != frame.file_bytes()) {
    Fail(ErrorKind::kUnsupported,
         "{} is from a newer Drumlin: its footer holds more than this one can write again",
         store.Describe(frame.id().PartitionName()));
  }
  return frame.id();
}

}  // namespace

Rekey::Rekey(Storage& storage) : storage_(storage) {
  CatalogFile::Transaction transaction = storage.catalog().BeginWrite();
  SqliteConnection& sql = transaction.sql();
  resumed_ = sql.Integer("SELECT is_rekeying FROM encryption") == 1;
  if (!resumed_) {
    ChangeDatabaseKey(sql);
    ResealValues(sql);
    sql.Run("UPDATE encryption SET is_rekeying = 1");
  }
  for (SqliteRows rows = sql.Query(
           R"(SELECT file_id, owner_table_id, stored_bytes FROM files
              WHERE coalesce(table_key_id, -1) NOT IN
                (SELECT table_key_id FROM table_keys JOIN encryption USING (database_key_id))
              ORDER BY file_id)");
       rows.Next();) {
    files_.push_back({rows.Integer(0), rows.Integer(1), rows.Count(2)});
    total_bytes_ += rows.Count(2);
  }
  transaction.Commit();
}

std::span<const Rekey::File> Rekey::NextBatch() const {
  const uint64_t most_bytes = std::max(kLeastBatchBytes, total_bytes_ / kMostBatches);
  const size_t most_files = std::max<size_t>(kLeastBatchFiles, files_.size() / kMostBatches);
  const std::span<const File> left = std::span(files_).subspan(next_);
  size_t count = 0;
  for (uint64_t bytes = 0; count < std::min(most_files, left.size()) && bytes < most_bytes;) {
    bytes += left[count++].bytes;
  }
  return left.first(count);
}

void Rekey::RewriteBatch(MemoryBudget& memory,
                         const std::function<void(uint64_t, uint64_t)>& on_progress) {
  const std::span<const File> batch = NextBatch();
  CatalogFile& catalog = storage_.catalog();
  StagedFiles staged(std::shared_ptr<Store>(std::shared_ptr<void>(), &storage_.store()),
                     std::make_shared<DataCache>(DataCacheOptions{.memory_bytes = 0}),
                     std::make_shared<WriterLease>(catalog.folder().leases()), {}, /*sealed=*/true);

  const uint64_t bytes_each = kCopiesInMemory * std::ranges::max(batch, {}, &File::bytes).bytes;
  const size_t at_once =
      std::clamp<uint64_t>(memory.free_bytes() / std::max<uint64_t>(bytes_each, 1), 1,
                           tbb::this_task_arena::max_concurrency());
  std::vector<FileId> old_names(batch.size());
  std::atomic<size_t> next = 0;
  std::mutex progress_mutex;
  uint64_t done_bytes = done_bytes_;
  tbb::parallel_for(size_t{0}, at_once, [&](size_t /*worker*/) {
    for (size_t i = next++; i < batch.size() && !tbb::is_current_task_group_canceling();
         i = next++) {
      old_names[i] = Rewrite(storage_, batch[i].id, i, staged);
      const std::scoped_lock lock(progress_mutex);
      on_progress(done_bytes += batch[i].bytes, total_bytes_);
    }
  });
  staged.Sync();

  CatalogFile::Transaction transaction = catalog.BeginWrite();
  SqliteConnection& sql = transaction.sql();
  BeginFileGeneration(sql, FileChange::kRenamed);
  for (size_t i = 0; i < batch.size(); ++i) {
    const PartitionFrame& frame = staged.partitions().at(i)->frame;
    const WrappedFileKey key = WrapFileKey(sql, batch[i].owner_table_id, frame);
    sql.Run(
        "UPDATE files SET name = ?, frame = ?, table_key_id = ?, wrapped_key = ? WHERE file_id = ?",
        frame.id().bytes, frame.bytes(), key.table_key_id, key.wrapped.bytes(), batch[i].id);
    RetireFile(sql, old_names[i], batch[i].bytes);
  }
  // A COMMIT that reports an error may still have reached the disk, so its files must stay.
  staged.KeepAllBut({});
  transaction.Commit([&staged] { staged.TakeBack(); });
  next_ += batch.size();
  done_bytes_ = done_bytes;
}

void Rekey::Finish() {
  Invariant(!has_files_left(), "a rekey ends with its last file");
  CatalogFile::Transaction transaction = storage_.catalog().BeginWrite();
  transaction.sql().Run(
      "DELETE FROM table_keys WHERE database_key_id <> (SELECT database_key_id FROM encryption)");
  transaction.sql().Run("UPDATE encryption SET is_rekeying = 0, has_old_copies = 1");
  transaction.Commit();
}

}  // namespace drumlin
