#include "storage/catalog/sealed_record.h"

#include "storage/wire.h"

namespace drumlin {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

}  // namespace

Buffer SealRecord(const NamedKey& key, std::string_view purpose, std::span<const uint8_t> plain,
                  std::span<const uint8_t> context) {
  const Buffer sealed = Seal(key.key, purpose, plain, context);
  Buffer record;
  PutFixed(key.id, record);
  record.Append(sealed.data(), sealed.size());
  return record;
}

std::optional<Buffer> UnsealRecord(const Keyring& keys, std::string_view purpose,
                                   std::span<const uint8_t> sealed,
                                   std::span<const uint8_t> context) {
  if (sealed.size() < kRecordSealBytes) return std::nullopt;
  WireReader reader(sealed);
  const std::optional<SecretKey> key = keys.FindDatabaseKey(reader.Fixed<int64_t>());
  return key ? Unseal(*key, purpose, reader.rest(), context) : std::nullopt;
}

std::string SealRecordAsText(const NamedKey& key, std::string_view purpose,
                             std::string_view plain) {
  const Buffer sealed = SealRecord(key, purpose, AsBytes(plain));
  std::string text;
  text.reserve(2 * sealed.size());
  for (const uint8_t byte : sealed.bytes()) text.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return text;
}

std::optional<std::string> UnsealRecordFromText(const Keyring& keys, std::string_view purpose,
                                                std::string_view sealed) {
  if (sealed.size() % 2 != 0 || sealed.find_first_not_of(kDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  Buffer bytes(sealed.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes.data()[i] = kDigits.find(sealed[2 * i]) << 4 | kDigits.find(sealed[2 * i + 1]);
  }
  const std::optional<Buffer> plain = UnsealRecord(keys, purpose, bytes.bytes());
  if (!plain) return std::nullopt;
  return std::string(plain->bytes().begin(), plain->bytes().end());
}

}  // namespace drumlin
