// Turns changes into one new version of the catalog. Safe from any thread.
#pragma once

#include "storage/catalog/catalog_file.h"
#include "storage/storage.h"

namespace drumlin {

// As Storage::Commit.
std::optional<CommitRecord> CommitChanges(CatalogFile& catalog, Store& store, const Clock& clock,
                                          std::span<const TableChange> changes,
                                          const Committer& committer);

// Adds a version that changes no table, such as that of a promotion, to the transaction on `sql`.
CommitRecord AppendVersion(SqliteConnection& sql, const Clock& clock,
                           std::span<const std::string> statement_ids);

// Drops the temporary tables of these sessions for good, and returns how many were live.
size_t CommitEndOfSessions(CatalogFile& catalog, const Store& store, const Clock& clock,
                           std::span<const std::string> session_ids);

}  // namespace drumlin
