// The syntax tree of each statement. Immutable once parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "planner/syntax/ddl.h"
#include "planner/syntax/dml.h"
#include "planner/syntax/groups.h"
#include "planner/syntax/query.h"
#include "planner/syntax/warehouses.h"

namespace drumlin::syntax {

enum class TransactionControl : uint8_t { kBegin, kCommit, kRollback };

struct AlterSession {
  std::vector<Setting> settings;
};

struct Explain {
  bool analyze = false;
  QueryPtr query;
};

// EXPLAIN of an UPDATE, a DELETE or a MERGE, which does not run it.
struct ExplainChange {
  std::variant<Update, Delete, Merge> change;
};

using Statement =
    std::variant<QueryPtr, Insert, Update, Delete, Truncate, Merge, TransactionControl, CreateTable,
                 CreateNamespace, CreateView, CreateStream, AlterTable, Drop, Undrop, Use, Show,
                 Describe, AlterSession, Explain, ExplainChange, CreateWarehouse, AlterWarehouse,
                 DropWarehouse, UseWarehouse, ShowWarehouses, GroupStatement>;

}  // namespace drumlin::syntax
