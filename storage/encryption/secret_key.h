// An AES-256 key, which is wiped from memory when it is destroyed. A plain value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace drumlin {

class SecretKey {
 public:
  static constexpr size_t kBytes = 32;

  // From the system's entropy.
  static SecretKey Random();
  // Empty unless there are kBytes.
  static std::optional<SecretKey> FromBytes(std::span<const uint8_t> bytes);

  SecretKey(const SecretKey&) = default;
  SecretKey& operator=(const SecretKey&) = default;
  ~SecretKey();

  std::span<const uint8_t> bytes() const { return bytes_; }

  // The HMAC-SHA-256 of `purpose`, a zero byte and `salt`, which tells nothing of this key.
  SecretKey Derive(std::string_view purpose, std::span<const uint8_t> salt = {}) const;
  // 16 hexadecimal digits that tell keys apart, and may be shown.
  std::string Fingerprint() const;

  friend bool operator==(const SecretKey&, const SecretKey&) = default;

 private:
  SecretKey() = default;

  std::array<uint8_t, kBytes> bytes_ = {};
};

}  // namespace drumlin
