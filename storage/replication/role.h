// Whether a DB is a primary or a read-only secondary, and the change from one to the other.
// A function that takes `sql` works within the caller's transaction. Safe from any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/clock.h"
#include "storage/catalog/catalog_file.h"

namespace drumlin {

struct Role {
  bool is_secondary() const { return !primary.empty(); }

  std::string lineage;  // Random, and the same in a primary and all its secondaries.
  int64_t epoch = 1;    // Each promotion raises it.
  // The rest is about a secondary.
  std::string primary;  // The folder from which it is refreshed.
  bool is_promotable = true;
  std::optional<int64_t> snapshot_micros;  // When its last refresh read the primary.
};

Role ReadRole(SqliteConnection& sql);
int64_t ReadEpoch(SqliteConnection& sql);
void WriteRole(SqliteConnection& sql, const Role& role);
// Where there is no DB, that of a new one.
Role ReadRole(CatalogFile& catalog);

// Throws kIo in a secondary. Every commit calls the first; the second only spares work in vain.
void RequirePrimary(SqliteConnection& sql);
void RequirePrimary(CatalogFile& catalog);
// The same, for the source of a refresh.
void RequireReplicable(const Role& role, const std::string& folder);

struct Promotion {
  Role before;
  int64_t version = 0;  // The last refresh point.
  int64_t time_micros = 0;
};

// Makes a secondary the primary of the next epoch, in a commit of that statement.
Promotion PromoteSecondary(CatalogFile& catalog, const Clock& clock,
                           const std::string& statement_id);

// The greatest version that a refresh has ever undone here, or 0.
int64_t LastDiscardedVersion(SqliteConnection& sql);
// Whether a refresh has since undone the version that had this number at that time.
bool WasDiscarded(CatalogFile& catalog, int64_t version, int64_t seen_micros);

}  // namespace drumlin
