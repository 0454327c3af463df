#include "engine/system/log_framing.h"

#include <algorithm>
#include <array>
#include <optional>

#include "storage/partition/frame.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

// No UTF-8 text holds the first byte, so a search past a torn record seldom stops in vain.
constexpr std::array<uint8_t, 4> kMagic = {0xFF, 'D', 'Q', 'H'};
// The magic, the body's size and its checksum.
static_assert(kLogHeaderBytes == kMagic.size() + sizeof(uint32_t) + sizeof(uint64_t));

// The body of the record that `bytes` begin with, if it is whole.
std::optional<std::span<const uint8_t>> CheckedBody(std::span<const uint8_t> bytes) {
  WireReader reader(bytes.subspan(kMagic.size()));
  const auto size = reader.Fixed<uint32_t>();
  const auto checksum = reader.Fixed<uint64_t>();
  if (size > reader.rest().size()) return std::nullopt;
  const std::span<const uint8_t> body = reader.Bytes(size);
  return Checksum(body) == checksum ? std::optional(body) : std::nullopt;
}

}  // namespace

Buffer WithLogHeader(std::span<const uint8_t> body) {
  Buffer bytes;
  PutFixed(kMagic, bytes);
  PutFixed(static_cast<uint32_t>(body.size()), bytes);
  PutFixed(Checksum(body), bytes);
  bytes.Append(body.data(), body.size());
  return bytes;
}

void ForEachLogBody(std::span<const uint8_t> log,
                    const std::function<void(std::span<const uint8_t>)>& visit) {
  while (true) {
    log = {std::ranges::search(log, kMagic).begin(), log.end()};
    if (log.size() < kLogHeaderBytes) return;
    const std::optional<std::span<const uint8_t>> body = CheckedBody(log);
    log = log.subspan(body ? kLogHeaderBytes + body->size() : 1);
    if (body) visit(*body);
  }
}

}  // namespace drumlin
