#include "engine/statement_id.h"

#include <unistd.h>

#include <array>

#include "core/error.h"

namespace drumlin {

// The kernel's generator stays unique across fork(), as a seeded one would not.
std::string NewStatementId() {
  std::array<uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    Fail(ErrorKind::kIo, "the system gave no random bytes for a statement id");
  }
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string id;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) id += '-';
    id += kDigits[bytes[i] >> 4];
    id += kDigits[bytes[i] & 0x0f];
  }
  return id;
}

}  // namespace drumlin
