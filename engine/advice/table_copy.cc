#include "engine/advice/table_copy.h"

#include "core/error.h"
#include "layout/sort/sorted_write.h"
#include "planner/plan_builder.h"

namespace drumlin {
namespace {

std::shared_ptr<const StoredTable> InPlaceOf(const BuildingSite& site, StagedRows rows) {
  RewriteChange rewrite{.table_id = site.table->summary().id, .rows = std::move(rows)};
  for (size_t i = 0; i < site.table->zones().size(); ++i) {
    rewrite.removed.push_back(site.table->Partition(i).id);
  }
  const TableChange change = std::move(rewrite);
  return Storage::WithChanges(site.table, {&change, 1});
}

}  // namespace

std::vector<ClusteringKey> BindKeys(std::span<const std::string> texts, const Schema& schema) {
  std::vector<ClusteringKey> keys;
  for (const std::string& text : texts) {
    try {
      keys.push_back(ClusteringKey::Bind(text, schema));
    } catch (const Error& error) {
      Fail(error.kind(), "in the key \"{}\": {}", text, error.what());
    }
  }
  return keys;
}

TableCopy BuildCopy(StatementRun& run, const BuildingSite& site, const TableSnapshot& source,
                    const TableOptions& options, const ClusteringKey* key,
                    const std::function<void(const WriteProgress&)>& on_progress) {
  TableDefinition definition = site.table->definition();
  definition.clustering = {};
  definition.options = options;
  const WriteOptions write{
      .memory = &run.memory(), .cancelled = &run.cancelled(), .on_progress = on_progress};
  // The snapshot belongs to the caller, which outlives the scan.
  PlanRun rows(run, MakeScan({std::shared_ptr<const void>(), &source}));
  if (key == nullptr) return {InPlaceOf(site, site.storage.Write(definition, rows, write))};
  StagedRows sorted =
      WriteUnderNewKey(site.storage, definition, *key, rows,
                       {.write = write, .spill = &run.spill(), .threads = run.threads()});
  return {InPlaceOf(site, std::move(sorted)),
          ClusteringKey::Of(*definition.clustering.key, definition)};
}

}  // namespace drumlin
