#include "engine/cluster/writing/delegated_write.h"

#include "core/cancellation.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/writing/task_fields.h"
#include "engine/statement_run.h"
#include "layout/sort/sorted_write.h"
#include "storage/partition/lineage.h"
#include "storage/write/staged_files.h"
#include "storage/write/table_writer.h"

namespace drumlin {
namespace {

// A folder of the same path on another machine's own disk would take the files too.
void RequireInStore(const Store& store, const std::string& name, std::string_view worker) {
  try {
    store.Size(name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption) throw;
    Fail(ErrorKind::kIo,
         "worker {} wrote {}, but the client does not see that file; they must share one store",
         worker, store.Describe(name));
  }
}

}  // namespace

DelegatedWrite::DelegatedWrite(ClusterUse& cluster, WriteTerms terms)
    : terms_(std::move(terms)),
      files_(cluster.run().storage().BeginWrite(terms_.definition, terms_.with_lineage,
                                                cluster.run().cache())),
      tag_(files_->Delegate()) {}

void DelegatedWrite::Put(Buffer& out) const {
  PutDefinition(terms_.definition, out);
  PutFixed(terms_.with_lineage, out);
  PutFixed(terms_.is_durable, out);
  PutOptional(terms_.forced_encoding, out);
  PutFixed(tag_.bytes, out);
  PutFixed(files_->sealed(), out);
}

uint64_t DelegatedWrite::Adopt(WireReader& in) {
  const uint64_t rows_before = totals_.rows;
  std::string worker;
  std::string name;
  ReadingTask([&] {
    worker = ReadText(in);
    for (size_t left = ReadCount(in); left > 0; --left) {
      PartitionFrame frame = ReadFrame(in);
      RequireWellFormed(frame.key().has_value() == files_->sealed(),
                        "a file is not sealed as its DB is");
      name = frame.id().PartitionName();
      totals_.rows += frame.rows();
      totals_.stored_bytes += frame.file_bytes();
      files_->Adopt(totals_.partitions++, std::move(frame));
    }
  });
  if (!name.empty()) RequireInStore(files_->store(), name, worker);
  return totals_.rows - rows_before;
}

StagedRows DelegatedWrite::rows() const {
  StagedRows rows = totals_;
  if (rows.partitions > 0) rows.files = files_;
  return rows;
}

void RequireOwnStore(ClusterUse& cluster) {
  Store& store = cluster.run().storage().store();
  if (store.IsRemote()) store.Sync({});
}

void AdoptInOrder(Job job, std::span<const size_t> tasks,
                  const std::function<uint64_t(size_t, const TaskResult&)>& adopt,
                  const std::function<void(uint64_t)>& on_rows) {
  size_t next = 0;
  try {
    for (; next < tasks.size(); ++next) on_rows(adopt(next, job.Take(tasks[next])));
  } catch (...) {
    while (++next < tasks.size()) {
      try {
        if (const auto result = job.TryTake(tasks[next], 0)) adopt(next, *result);
      } catch (const std::exception&) {
        continue;  // The first error in row order is the one to report.
      }
    }
    throw;
  }
}

WriteShare::WriteShare(WireReader& in, TaskContext& task) : task_(task) {
  terms_.definition = ReadDefinition(in);
  terms_.with_lineage = ReadFlag(in);
  terms_.is_durable = ReadFlag(in);
  terms_.forced_encoding = ReadOptional<Encoding>(in);
  const WriteTag tag{in.Fixed<decltype(WriteTag::bytes)>()};
  std::vector<TableColumn> columns = terms_.definition.columns;
  if (terms_.with_lineage) columns.insert(columns.end(), {RowIdColumn(), RowVersionColumn()});
  files_ = std::make_shared<StagedFiles>(task.store, task.cache, tag, std::move(columns),
                                         /*sealed=*/ReadFlag(in));
}

WriteOptions WriteShare::OptionsWith(MemoryBudget& memory) const {
  return {.forced_encoding = terms_.forced_encoding,
          .memory = &memory,
          .cache = task_.cache,
          .cancelled = task_.cancelled};
}

void WriteShare::Write(TableSource& source, MemoryBudget& memory, uint64_t rows_before) {
  WriteOptions options = OptionsWith(memory);
  options.ranges = RecorderOf(terms_.definition);
  options.rows_before = rows_before;
  TableDefinition stored = terms_.definition;
  stored.columns = files_->columns();
  WriteTable(stored, source, options, *files_);
}

void WriteShare::WriteSorted(TableSource& source, MemoryBudget& memory) {
  drumlin::WriteSorted(files_, terms_.definition, source,
                       {.write = OptionsWith(memory),
                        .spill = &task_.spill,
                        .threads = task_.threads,
                        .with_lineage = terms_.with_lineage});
}

uint64_t WriteShare::rows() const {
  uint64_t rows = 0;
  for (const auto& [index, partition] : files_->partitions()) rows += partition->frame.rows();
  return rows;
}

void WriteShare::HandOver(Buffer& out) {
  // The client's own sync could not reach this machine's page cache.
  if (terms_.is_durable) files_->Sync();
  PutText(task_.worker, out);
  PutVarint(files_->partitions().size(), out);
  for (const auto& [index, partition] : files_->partitions()) PutFrame(partition->frame, out);
  ThrowIfCancelled(task_.cancelled);
}

void WriteShare::Keep() { files_->KeepAllBut({}); }

}  // namespace drumlin
