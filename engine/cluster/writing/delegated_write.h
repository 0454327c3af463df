// Partition files that workers make for a write that the client commits. One thread at a time.
//
// The client's lease names a WriteTag, and each run of a task makes new files with that tag. It
// hands them over in its part, or removes them if it fails. Files whose part the client never takes
// are maintenance's to delete, once the lease has ended.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "engine/cluster/job.h"
#include "storage/storage.h"
#include "storage/write/write_tag.h"

namespace drumlin {

class StagedFiles;

struct WriteTerms {
  TableDefinition definition;
  bool with_lineage = false;
  std::optional<Encoding> forced_encoding;
  // Off for files that no commit will take.
  bool is_durable = true;
};

// The client's side. Destruction removes the adopted files, unless rows() have been committed.
class DelegatedWrite {
 public:
  DelegatedWrite(ClusterUse& cluster, WriteTerms terms);

  // For a WriteShare.
  void Put(Buffer& out) const;
  // Takes what a share has handed over, as the next partitions, and gives their rows. Throws kIo
  // if the files are not in the client's store.
  uint64_t Adopt(WireReader& in);

  StagedRows rows() const;

 private:
  WriteTerms terms_;
  std::shared_ptr<StagedFiles> files_;
  WriteTag tag_;
  StagedRows totals_;
};

// Throws where the client could not write to its store itself. Workers do not ask who owns it.
void RequireOwnStore(ClusterUse& cluster);

// Gives `adopt` the outcomes of `tasks` in order, each with its place in that list, and `on_rows`
// what it returns. After a failure it still gives `adopt` those that have finished, so that their
// files are removed too.
void AdoptInOrder(Job job, std::span<const size_t> tasks,
                  const std::function<uint64_t(size_t, const TaskResult&)>& adopt,
                  const std::function<void(uint64_t)>& on_rows);

// A worker's side. Destruction removes its files, unless it has been told to keep them.
class WriteShare {
 public:
  WriteShare(WireReader& in, TaskContext& task);

  const WriteTerms& terms() const { return terms_; }

  // One of these, once. With lineage, the source has its two columns too. `rows_before` is as in
  // WriteOptions.
  void Write(TableSource& source, MemoryBudget& memory, uint64_t rows_before = 0);
  void WriteSorted(TableSource& source, MemoryBudget& memory);

  uint64_t rows() const;
  // Makes the files durable, and puts what Adopt needs.
  void HandOver(Buffer& out);
  // Comes last in a task, when nothing else can fail.
  void Keep();

 private:
  WriteOptions OptionsWith(MemoryBudget& memory) const;

  TaskContext& task_;
  WriteTerms terms_;
  std::shared_ptr<StagedFiles> files_;
};

}  // namespace drumlin
