// What can still be got back from the fail-safe. Stateless.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "storage/storage.h"

namespace drumlin {

// Of the tables that have or had the name, the last to take it. Never a temporary one.
std::optional<int64_t> LastTableNamed(const Storage& storage, const QualifiedName& name);

// Empty if it was dropped then, or is temporary.
std::optional<QualifiedName> NameOfTableAt(const Storage& storage, int64_t table_id,
                                           int64_t version);

struct VersionRange {
  bool Holds(int64_t version) const { return from <= version && version < until; }

  int64_t from = 0;
  int64_t until = 0;
};

// By table id, the versions that have one of these files.
std::map<int64_t, std::vector<VersionRange>> VersionsHolding(const Storage& storage,
                                                             std::span<const int64_t> file_ids);

// In microseconds since the epoch. It does not depend on whether maintenance has run. Empty for a
// dropped table of which nothing can be recovered.
std::optional<int64_t> EarliestRecoverable(const Storage& storage, int64_t table_id);

}  // namespace drumlin
