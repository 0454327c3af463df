// AES-256-GCM, from OpenSSL. To seal is to encrypt and add a tag, by which opening notices any
// change. Stateless: safe from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/buffer.h"
#include "storage/encryption/secret_key.h"

namespace drumlin {

inline constexpr size_t kTagBytes = 16;

// For a random key with one writer, who gives each message its own `number`: that is the nonce.
// `context` is not stored, and must be the same for opening.
struct Numbered {
  const SecretKey& key;
  uint64_t number = 0;
  std::span<const uint8_t> context;

  // Writes `plain.size()` + kTagBytes bytes. `out` may be where `plain` is.
  void Seal(std::span<const uint8_t> plain, uint8_t* out) const;
  // Writes `sealed.size()` - kTagBytes bytes. `out` may be where `sealed` is. If it gives false,
  // the key, the number, the context or a byte differs, and `out` holds rubbish.
  [[nodiscard]] bool Open(std::span<const uint8_t> sealed, uint8_t* out) const;
};

// For a key with any number of writers. Each message gets a key of its own, derived from `purpose`
// and a random salt, so there is no limit to their number. It costs some microseconds.
inline constexpr size_t kSaltBytes = 24;
inline constexpr size_t kSealBytes = kSaltBytes + kTagBytes;  // What sealing adds.
Buffer Seal(const SecretKey& key, std::string_view purpose, std::span<const uint8_t> plain,
            std::span<const uint8_t> context = {});
// Empty if the key, the purpose, the context or a byte differs.
std::optional<Buffer> Unseal(const SecretKey& key, std::string_view purpose,
                             std::span<const uint8_t> sealed,
                             std::span<const uint8_t> context = {});
// The same, of a key's bytes.
std::optional<SecretKey> UnsealKey(const SecretKey& key, std::string_view purpose,
                                   std::span<const uint8_t> sealed,
                                   std::span<const uint8_t> context = {});

}  // namespace drumlin
