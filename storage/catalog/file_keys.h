// A sealed file's key, which lies in its row of `files`, wrapped by a key of its owner. Each
// function works within the caller's transaction.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "storage/catalog/sqlite.h"
#include "storage/partition/frame.h"

namespace drumlin {

// The columns `table_key_id` and `wrapped_key`. Both bind as NULL unless the DB is encrypted.
struct WrappedFileKey {
  std::optional<uint64_t> table_key_id;
  Buffer wrapped;
};

WrappedFileKey WrapFileKey(SqliteConnection& sql, int64_t owner_table_id,
                           const PartitionFrame& frame);

// Empty unless the DB is encrypted. A kCorruption speaks of the row as "it".
std::optional<SecretKey> UnwrapFileKey(SqliteConnection& sql, const FileId& id,
                                       int64_t table_key_id, std::span<const uint8_t> wrapped);

}  // namespace drumlin
