// Bytes that are sealed under a database key, after the id of that key, so that they stay readable
// once it has been replaced. Safe from any thread.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/catalog/keyring.h"
#include "storage/encryption/cipher.h"

namespace drumlin {

inline constexpr size_t kRecordSealBytes = sizeof(int64_t) + kSealBytes;  // What sealing adds.

Buffer SealRecord(const NamedKey& key, std::string_view purpose, std::span<const uint8_t> plain,
                  std::span<const uint8_t> context = {});
// Empty if `keys` lacks its key, or as for Unseal.
std::optional<Buffer> UnsealRecord(const Keyring& keys, std::string_view purpose,
                                   std::span<const uint8_t> sealed,
                                   std::span<const uint8_t> context = {});

// The same, in hexadecimal, for where only text can go.
std::string SealRecordAsText(const NamedKey& key, std::string_view purpose, std::string_view plain);
std::optional<std::string> UnsealRecordFromText(const Keyring& keys, std::string_view purpose,
                                                std::string_view sealed);

}  // namespace drumlin
