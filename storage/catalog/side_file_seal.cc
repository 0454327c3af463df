#include "storage/catalog/side_file_seal.h"

#include "core/error.h"
#include "storage/catalog/catalog_file.h"

namespace drumlin {

std::optional<SideFileSeal> SideFileSeal::For(CatalogFile* catalog, std::string_view purpose) {
  SideFileSeal seal;
  if (catalog == nullptr) return seal;
  if (!catalog->keys().is_unlocked() && !catalog->BeginRead()) return std::nullopt;
  seal.keys_ = &catalog->keys();
  seal.key_ = seal.keys_->LatestDatabaseKey();
  seal.purpose_ = purpose;
  return seal;
}

const NamedKey& SideFileSeal::key() const {
  if (!key_) Fail(ErrorKind::kInternal, "internal error: the database is not encrypted");
  return *key_;
}

Buffer SideFileSeal::Seal(std::span<const uint8_t> plain, std::span<const uint8_t> context) const {
  return SealRecord(key(), purpose_, plain, context);
}

std::optional<Buffer> SideFileSeal::Unseal(std::span<const uint8_t> sealed,
                                           std::span<const uint8_t> context) const {
  return UnsealRecord(*keys_, purpose_, sealed, context);
}

Buffer SideFileSeal::Digest(std::span<const uint8_t> plain) const {
  // Under the purpose itself, the digest of a record's salt would be that record's key.
  return Buffer::CopyOf(key().key.Derive(std::string(purpose_) + " digest", plain).bytes());
}

std::string SideFileSeal::SealText(std::string_view plain) const {
  return is_on() ? SealRecordAsText(key(), purpose_, plain) : std::string(plain);
}

std::optional<std::string> SideFileSeal::UnsealText(std::string_view stored) const {
  return is_on() ? UnsealRecordFromText(*keys_, purpose_, stored) : std::string(stored);
}

}  // namespace drumlin
