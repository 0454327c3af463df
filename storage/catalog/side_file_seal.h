// Seals the records of one kind of file beside the catalog, such as the query history, if the DB is
// encrypted. It is made for one use, and takes the database key that the process saw last.
// Immutable: safe to share between threads.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/catalog/sealed_record.h"

namespace drumlin {

class CatalogFile;

class SideFileSeal {
 public:
  // For a DB that is not encrypted.
  SideFileSeal() = default;
  // Empty while there is no DB, since whoever makes it decides whether it is encrypted. Throws if
  // the catalog's key does not fit. No catalog stands for a plain one. `purpose` is a literal.
  static std::optional<SideFileSeal> For(CatalogFile* catalog, std::string_view purpose);

  bool is_on() const { return key_.has_value(); }

  // These need is_on(). Unsealing gives nothing for what has been changed.
  Buffer Seal(std::span<const uint8_t> plain, std::span<const uint8_t> context = {}) const;
  std::optional<Buffer> Unseal(std::span<const uint8_t> sealed,
                               std::span<const uint8_t> context = {}) const;
  // 32 bytes that stand for `plain`, and tell nothing of it.
  Buffer Digest(std::span<const uint8_t> plain) const;

  // These do not. Sealed text has no line end.
  std::string SealText(std::string_view plain) const;
  std::optional<std::string> UnsealText(std::string_view stored) const;

 private:
  const NamedKey& key() const;

  const Keyring* keys_ = nullptr;
  std::optional<NamedKey> key_;
  std::string_view purpose_;
};

}  // namespace drumlin
