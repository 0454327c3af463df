// The state behind a Table: one version of it, and what its scans take from the connection that
// opened it. Immutable: safe to share between threads.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/session.h"

namespace drumlin {

class TablePin {
 public:
  // `point` is an AT or BEFORE clause, or empty for the table as the session sees it now.
  TablePin(const std::shared_ptr<Session>& session, std::string_view name, std::string_view point);

  const StoredTable& table() const { return *table_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  // The same rows, read through `cache`. They are protected only while this pin lives.
  std::shared_ptr<const StoredTable> Through(const std::shared_ptr<DataCache>& cache) const;

  Engine& engine() const { return *engine_; }
  // The session's warehouse, or its heir.
  std::shared_ptr<Warehouse> WarehouseAt(int64_t now_micros) const;
  bool uses_pruning() const { return uses_pruning_; }

  // What would follow FROM in that session.
  const std::string& reference() const { return reference_; }
  // The fields of a history record that describe the session.
  const StatementRecord& origin() const { return origin_; }

 private:
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<Warehouse> warehouse_;
  bool uses_pruning_;
  StatementRecord origin_;
  std::shared_ptr<const StoredTable> table_;
  std::vector<ResultColumn> columns_;
  std::string reference_;
};

}  // namespace drumlin
