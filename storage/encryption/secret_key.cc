#include "storage/encryption/secret_key.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

using Mac = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

// Looking an algorithm up costs more than using it, so each use copies this one.
const EVP_MAC_CTX* FetchHmac() {
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> hmac(
      EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
  Mac mac(hmac != nullptr ? EVP_MAC_CTX_new(hmac.get()) : nullptr, EVP_MAC_CTX_free);
  char digest[] = "SHA256";
  const std::array parameters = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
                                 OSSL_PARAM_construct_end()};
  if (mac == nullptr || EVP_MAC_CTX_set_params(mac.get(), parameters.data()) != 1) {
    Fail(ErrorKind::kUnsupported, "this system's OpenSSL does not offer HMAC-SHA-256");
  }
  return mac.release();
}

}  // namespace

SecretKey SecretKey::Random() {
  SecretKey key;
  if (getentropy(key.bytes_.data(), kBytes) != 0) FailWithErrno("draw", "a random key");
  return key;
}

std::optional<SecretKey> SecretKey::FromBytes(std::span<const uint8_t> bytes) {
  if (bytes.size() != kBytes) return std::nullopt;
  SecretKey key;
  std::ranges::copy(bytes, key.bytes_.begin());
  return key;
}

SecretKey::~SecretKey() { OPENSSL_cleanse(bytes_.data(), kBytes); }

SecretKey SecretKey::Derive(std::string_view purpose, std::span<const uint8_t> salt) const {
  static const EVP_MAC_CTX* const kHmac = FetchHmac();
  const Mac mac(EVP_MAC_CTX_dup(kHmac), EVP_MAC_CTX_free);
  const auto add = [&](const void* bytes, size_t count) {
    return count == 0 || EVP_MAC_update(mac.get(), static_cast<const uint8_t*>(bytes), count) == 1;
  };
  SecretKey derived;
  size_t size = 0;
  Invariant(mac != nullptr && EVP_MAC_init(mac.get(), bytes_.data(), kBytes, nullptr) == 1 &&
                add(purpose.data(), purpose.size()) && add("", 1) &&
                add(salt.data(), salt.size()) &&
                EVP_MAC_final(mac.get(), derived.bytes_.data(), &size, kBytes) == 1,
            "OpenSSL derives a key");
  return derived;
}

std::string SecretKey::Fingerprint() const {
  const SecretKey derived = Derive("fingerprint");
  return fmt::format("{:02x}", fmt::join(derived.bytes().first(sizeof(uint64_t)), ""));
}

}  // namespace drumlin
