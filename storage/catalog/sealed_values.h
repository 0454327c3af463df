// The catalog's columns that can hold a stored value, such as the text of a view. In an encrypted
// DB they are sealed under a database key; in any other, these functions change nothing. Each works
// within the caller's transaction.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "storage/catalog/sqlite.h"

namespace drumlin {

// `column` is "table.column", and is listed in sealed_values.cc. Unsealing throws kCorruption for
// what has been changed.
Buffer SealBlob(SqliteConnection& sql, std::string_view column, std::span<const uint8_t> plain);
Buffer UnsealBlob(const SqliteConnection& sql, std::string_view column,
                  std::span<const uint8_t> stored);
// An empty text stays empty.
std::string SealText(SqliteConnection& sql, std::string_view column, std::string_view plain);
std::string UnsealText(const SqliteConnection& sql, std::string_view column,
                       std::string_view stored);

// Unseals every value of those columns.
void CheckSealedValues(SqliteConnection& sql);
// Seals each afresh, under the current database key.
void ResealValues(SqliteConnection& sql);

}  // namespace drumlin
