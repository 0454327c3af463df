// The files of one load, which workers read and write as partitions. One thread at a time.
#pragma once

#include <span>
#include <vector>

#include "engine/cluster/writing/delegated_write.h"
#include "io/file_section.h"
#include "io/load_options.h"
#include "layout/key.h"
#include "storage/load_history.h"

namespace drumlin {

class ClusterLoad {
 public:
  // As OpenFiles: it settles the schema, and gives the notices. `found` is as for PutInputFile.
  // Both spans outlive it.
  ClusterLoad(ClusterUse& cluster, std::span<const InputFile> files,
              std::span<const LoadedFile> found, LoadOptions options);

  const Schema& schema() const { return *options_.target; }

  // As those of StatementRun. One of them, once.
  StagedRows Write(const TableDefinition& definition);
  StagedRows WriteSorted(TableDefinition& definition, const ClusteringKey& key);

 private:
  WriteTerms TermsFor(TableDefinition definition) const;
  size_t CountShares(std::optional<uint64_t> partition_rows) const;
  StagedRows WriteShares(const WriteTerms& terms, size_t count);
  void ReportProgress(uint64_t done_bytes) const;

  ClusterUse& cluster_;
  const std::span<const InputFile> files_;
  const std::span<const LoadedFile> found_;
  LoadOptions options_;
  std::vector<SectionedFile> described_;
  // Of the files as they lie. The first pass over text counts for half of its.
  uint64_t total_bytes_ = 0;
  uint64_t surveyed_bytes_ = 0;
};

std::vector<Buffer> RunLoadShare(TaskContext& task);

}  // namespace drumlin
