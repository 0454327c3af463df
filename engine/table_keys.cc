#include "engine/table_keys.h"

#include "core/error.h"
#include "engine/cluster/writing/cluster_sampling.h"
#include "layout/key_sample.h"
#include "planner/key_binder.h"

namespace drumlin {
namespace {

ClusteringKey Ranked(StatementRun& run, const ClusteringKey& key, const StoredTable& table,
                     const Schema* widened = nullptr) {
  const std::unique_ptr<SampleReaders> readers = ReadersOn(run.cluster());
  return RankedByTable(key, table,
                       {.memory = &run.memory(),
                        .cancelled = &run.cancelled(),
                        .widened = widened,
                        .readers = readers.get()});
}

}  // namespace

ClusteringKey BindKey(const syntax::KeyText& key, const Schema& schema) {
  try {
    return ClusteringKey::Bind(key.text, schema);
  } catch (const Error& error) {
    throw Error(error.kind(), error.what(), key.position + error.position().value_or(0));
  }
}

bool HasKey(const TableDefinition& definition, const ClusteringKey& key) {
  if (definition.clustering.key == nullptr) return false;
  const auto unranked_id = [&](const std::string& text) {
    return ClusteringKey::Bind(text, definition.ToSchema()).ToStored(definition).id;
  };
  return unranked_id(definition.clustering.key->text) == unranked_id(key.text());
}

StoredKeyPtr KeyForRows(StatementRun& run, const StoredTable& table, const ClusteringKey& key) {
  const TableDefinition& definition = table.definition();
  const ClusteringKey ranked = Ranked(run, key, table);
  if (HasKey(definition, key)) {
    const ClusteringKey old = ClusteringKey::Of(*definition.clustering.key, definition);
    if (!old.OutgrownBy(table.summary().rows) && RanksAgree(old, ranked)) {
      StoredKey kept = *definition.clustering.key;
      kept.text = key.text();
      return std::make_shared<const StoredKey>(std::move(kept));
    }
  }
  return std::make_shared<const StoredKey>(ranked.ToStored(definition));
}

StoredKeyPtr KeyAfterRenaming(const TableDefinition& definition, const Schema& renamed) {
  StoredKey key = *definition.clustering.key;
  key.text = KeyTextOf(BindKeyTerms(key.text, definition.ToSchema(), renamed));
  return std::make_shared<const StoredKey>(std::move(key));
}

StoredKeyPtr KeyAfterWidening(StatementRun& run, const StoredTable& table,
                              const TableDefinition& widened) {
  const std::string& text = table.definition().clustering.key->text;
  const Schema schema = widened.ToSchema();
  const ClusteringKey key = [&] {
    try {
      return ClusteringKey::Bind(text, schema);
    } catch (const Error& error) {
      Fail(ErrorKind::kBinding, "the clustering key ({}) does not fit the new type: {}", text,
           error.what());
    }
  }();
  return std::make_shared<const StoredKey>(Ranked(run, key, table, &schema).ToStored(widened));
}

}  // namespace drumlin
