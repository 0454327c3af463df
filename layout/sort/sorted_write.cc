#include "layout/sort/sorted_write.h"

#include "core/error.h"
#include "layout/sort/partition_maker.h"
#include "layout/sort/run_maker.h"
#include "storage/partition/lineage.h"

namespace drumlin {
namespace {

TableDefinition WithColumns(TableDefinition definition, const std::vector<TableColumn>& columns) {
  definition.columns = columns;
  return definition;
}

class SortedWrite {
 public:
  SortedWrite(std::shared_ptr<StagedFiles> files, const TableDefinition& definition,
              TableSource& source, const SortedWriteOptions& options)
      : files_(std::move(files)),
        context_(WithColumns(definition, files_->columns()), options),
        settled_(options.with_lineage ? WithoutProvisionalLineage(source) : nullptr),
        source_(options.with_lineage ? *settled_ : source) {}

  StagedRows Write(const ClusteringKey& key, uint64_t key_id) {
    const PageFormat format = context_.NewFormat(&key);
    return Finish(key, key_id, format, RunMaker(context_).Sort(source_, key, format));
  }

  // Ranks `key`, and gives it to `definition`.
  StagedRows RankAndWrite(const ClusteringKey& key, TableDefinition& definition) {
    RunMaker maker(context_);
    const PageFormat unsorted_format = context_.NewFormat(nullptr);
    std::optional<RowSample> sample;
    sample.emplace(definition.ToSchema(), key.columns(), context_.room() / kRoomPerSampleByte,
                   context_.budget());
    std::vector<Run> runs = maker.SetAside(source_, unsorted_format, *sample);
    const ClusteringKey ranked = sample->Rank(key);
    sample.reset();

    auto stored = std::make_shared<const StoredKey>(ranked.ToStored(definition));
    const PageFormat format = context_.NewFormat(&ranked);
    StagedRows rows = Finish(ranked, stored->id, format,
                             maker.Sort(std::move(runs), unsorted_format, ranked, format));
    definition.clustering.key = std::move(stored);
    return rows;
  }

 private:
  StagedRows Finish(const ClusteringKey& key, uint64_t key_id, const PageFormat& format,
                    std::vector<Run> runs) {
    const WriteProgress totals =
        MakePartitions(context_, format, key, key_id, std::move(runs), *files_);
    return {.files = totals.partitions > 0 ? files_ : nullptr,
            .rows = totals.rows,
            .partitions = totals.partitions,
            .stored_bytes = totals.stored_bytes};
  }

  const std::shared_ptr<StagedFiles> files_;
  const SortContext context_;
  const std::unique_ptr<TableSource> settled_;
  TableSource& source_;
};

}  // namespace

StagedRows WriteSorted(Storage& storage, const TableDefinition& definition, TableSource& source,
                       const SortedWriteOptions& options) {
  return WriteSorted(storage.BeginWrite(definition, options.with_lineage, options.write.cache),
                     definition, source, options);
}

StagedRows WriteSorted(std::shared_ptr<StagedFiles> files, const TableDefinition& definition,
                       TableSource& source, const SortedWriteOptions& options) {
  const std::shared_ptr<const StoredKey>& stored = definition.clustering.key;
  Invariant(stored != nullptr, "a sorted write is to a table with a key");
  return SortedWrite(std::move(files), definition, source, options)
      .Write(ClusteringKey::Of(*stored, definition), stored->id);
}

StagedRows WriteUnderNewKey(Storage& storage, TableDefinition& definition, const ClusteringKey& key,
                            TableSource& source, const SortedWriteOptions& options) {
  SortedWrite write(storage.BeginWrite(definition, options.with_lineage, options.write.cache),
                    definition, source, options);
  if (key.needs_ranks()) return write.RankAndWrite(key, definition);
  auto stored = std::make_shared<const StoredKey>(key.ToStored(definition));
  StagedRows rows = write.Write(key, stored->id);
  definition.clustering.key = std::move(stored);
  return rows;
}

}  // namespace drumlin
