#include "storage/catalog/file_keys.h"

#include "core/error.h"
#include "storage/catalog/keyring.h"
#include "storage/encryption/cipher.h"

namespace drumlin {
namespace {

constexpr std::string_view kFileKey = "file key";

}  // namespace

WrappedFileKey WrapFileKey(SqliteConnection& sql, int64_t owner_table_id,
                           const PartitionFrame& frame) {
  Keyring* const keys = KeysOf(sql);
  const std::optional<SecretKey>& file_key = frame.key();
  Invariant((keys != nullptr) == file_key.has_value(),
            "a file is sealed exactly if its database is encrypted");
  if (keys == nullptr || !file_key) return {};
  const NamedKey table = keys->CurrentTableKey(sql, owner_table_id);
  return {table.id, Seal(table.key, kFileKey, file_key->bytes(), frame.id().bytes)};
}

std::optional<SecretKey> UnwrapFileKey(SqliteConnection& sql, const FileId& id,
                                       int64_t table_key_id, std::span<const uint8_t> wrapped) {
  Keyring* const keys = KeysOf(sql);
  if (keys == nullptr) return std::nullopt;
  std::optional<SecretKey> key =
      wrapped.empty() ? std::nullopt
                      : UnsealKey(keys->TableKey(sql, table_key_id), kFileKey, wrapped, id.bytes);
  if (!key) Fail(ErrorKind::kCorruption, "its key is missing, changed or that of another file");
  return key;
}

}  // namespace drumlin
