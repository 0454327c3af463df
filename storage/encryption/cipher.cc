#include "storage/encryption/cipher.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

constexpr size_t kNonceBytes = 12;
// OpenSSL counts bytes in an int.
constexpr size_t kBytesPerUpdate = size_t{1} << 30;

const EVP_CIPHER* FetchCipher() {
  const EVP_CIPHER* cipher = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  if (cipher == nullptr) {
    Fail(ErrorKind::kUnsupported, "this system's OpenSSL does not offer AES-256-GCM");
  }
  return cipher;
}

// One message's way through the cipher.
class Pass {
 public:
  Pass(const Numbered& message, bool seals) {
    static const EVP_CIPHER* const kCipher = FetchCipher();
    std::array<uint8_t, kNonceBytes> nonce{};
    std::memcpy(nonce.data(), &message.number, sizeof message.number);
    Invariant(
        state_ != nullptr && EVP_CipherInit_ex2(state_.get(), kCipher, message.key.bytes().data(),
                                                nonce.data(), seals ? 1 : 0, nullptr) == 1,
        "OpenSSL takes a key");
    Update(message.context, nullptr);
  }

  // With no `out`, the bytes only count towards the tag.
  void Update(std::span<const uint8_t> in, uint8_t* out) {
    for (size_t done = 0; done < in.size(); done += kBytesPerUpdate) {
      int count = static_cast<int>(std::min(kBytesPerUpdate, in.size() - done));
      Invariant(EVP_CipherUpdate(state_.get(), out != nullptr ? out + done : nullptr, &count,
                                 in.data() + done, count) == 1,
                "OpenSSL runs its cipher");
    }
  }

  bool Finish() {
    std::array<uint8_t, kTagBytes> nothing{};
    int count = 0;
    return EVP_CipherFinal_ex(state_.get(), nothing.data(), &count) == 1;
  }

  bool PassTag(int direction, uint8_t* tag) {
    return EVP_CIPHER_CTX_ctrl(state_.get(), direction, kTagBytes, tag) == 1;
  }

 private:
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> state_{EVP_CIPHER_CTX_new(),
                                                                               EVP_CIPHER_CTX_free};
};

}  // namespace

void Numbered::Seal(std::span<const uint8_t> plain, uint8_t* out) const {
  Pass pass(*this, /*seals=*/true);
  pass.Update(plain, out);
  Invariant(pass.Finish() && pass.PassTag(EVP_CTRL_AEAD_GET_TAG, out + plain.size()),
            "OpenSSL makes a tag");
}

bool Numbered::Open(std::span<const uint8_t> sealed, uint8_t* out) const {
  if (sealed.size() < kTagBytes) return false;
  std::array<uint8_t, kTagBytes> tag{};
  std::ranges::copy(sealed.last(kTagBytes), tag.begin());
  Pass pass(*this, /*seals=*/false);
  pass.Update(sealed.first(sealed.size() - kTagBytes), out);
  return pass.PassTag(EVP_CTRL_AEAD_SET_TAG, tag.data()) && pass.Finish();
}

Buffer Seal(const SecretKey& key, std::string_view purpose, std::span<const uint8_t> plain,
            std::span<const uint8_t> context) {
  Buffer sealed(plain.size() + kSealBytes);
  if (getentropy(sealed.data(), kSaltBytes) != 0) FailWithErrno("draw", "a random salt");
  const SecretKey own = key.Derive(purpose, sealed.bytes().first(kSaltBytes));
  Numbered{own, 0, context}.Seal(plain, sealed.data() + kSaltBytes);
  return sealed;
}

std::optional<Buffer> Unseal(const SecretKey& key, std::string_view purpose,
                             std::span<const uint8_t> sealed, std::span<const uint8_t> context) {
  if (sealed.size() < kSealBytes) return std::nullopt;
  const SecretKey own = key.Derive(purpose, sealed.first(kSaltBytes));
  Buffer plain(sealed.size() - kSealBytes);
  if (!Numbered{own, 0, context}.Open(sealed.subspan(kSaltBytes), plain.data())) {
    return std::nullopt;
  }
  return plain;
}

std::optional<SecretKey> UnsealKey(const SecretKey& key, std::string_view purpose,
                                   std::span<const uint8_t> sealed,
                                   std::span<const uint8_t> context) {
  std::optional<Buffer> plain = Unseal(key, purpose, sealed, context);
  if (!plain) return std::nullopt;
  std::optional<SecretKey> found = SecretKey::FromBytes(plain->bytes());
  OPENSSL_cleanse(plain->data(), plain->size());
  return found;
}

}  // namespace drumlin
