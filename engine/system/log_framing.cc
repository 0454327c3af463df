#include "engine/system/log_framing.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/error.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

using Bytes = std::span<const uint8_t>;

// No UTF-8 text holds the first byte, so a search past a torn record seldom stops in vain.
constexpr std::array<uint8_t, 3> kMark = {0xFF, 'D', 'Q'};
constexpr uint8_t kLogFormatVersion = 1;
// A body may end in zeros, and so does a record that never reached the disk whole.
constexpr uint8_t kEnd = '\n';
// The least that a disk writes, or fails to.
constexpr size_t kSectorBytes = 512;

struct Header {
  static Header Of(Bytes record) { return WireReader(record).Fixed<Header>(); }
  size_t record_bytes() const { return sizeof(Header) + body_bytes + sizeof kEnd; }

  std::array<uint8_t, 3> mark = kMark;
  uint8_t format = kLogFormatVersion;
  uint32_t body_bytes = 0;
  uint64_t checksum = 0;
};

uint64_t ChecksumOf(Bytes body, uint8_t format) {
  return XXH3_64bits_withSeed(body.data(), body.size(), format);
}

Bytes BodyOf(Bytes record) {
  return record.subspan(sizeof(Header), record.size() - sizeof(Header) - sizeof kEnd);
}

// Whatever size its header claims.
bool HasItsBody(Bytes record) {
  if (record.size() < Header().record_bytes() || record.back() != kEnd) return false;
  const Header header = Header::Of(record);
  return header.checksum == ChecksumOf(BodyOf(record), header.format);
}

// The record that `bytes` begin with, if it is whole.
std::optional<Bytes> WholeRecord(Bytes bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  const Header header = Header::Of(bytes);
  if (header.mark != kMark || header.record_bytes() > bytes.size()) return std::nullopt;
  const Bytes record = bytes.first(header.record_bytes());
  return HasItsBody(record) ? std::optional(record) : std::nullopt;
}

bool IsZeros(Bytes bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; });
}

// The part of `bytes`, which lie at `offset`, that is in their first sector.
Bytes InFirstSector(Bytes bytes, size_t offset) {
  return bytes.first(std::min(bytes.size(), kSectorBytes - offset % kSectorBytes));
}

// After a loss of power, sectors that were never written read as zeros.
bool HasUnwrittenPart(Bytes piece, size_t offset) {
  for (size_t done = 0; done < piece.size();) {
    const Bytes part = InFirstSector(piece.subspan(done), offset + done);
    if (IsZeros(part)) return true;
    done += part.size();
  }
  return piece.back() == 0;
}

// Whether it is the start of a record, as a crash or a full disk leaves one, or a reader finds one
// that is being written.
bool IsTorn(Bytes piece, size_t offset) {
  const size_t marked = std::ranges::mismatch(piece, kMark).in1 - piece.begin();
  if (marked < kMark.size()) return IsZeros(InFirstSector(piece.subspan(marked), offset + marked));
  if (piece.size() < sizeof(Header) || HasUnwrittenPart(piece, offset)) return true;
  return piece.size() < Header::Of(piece).record_bytes() && !HasItsBody(piece);
}

}  // namespace

Buffer AsLogRecord(Bytes body) {
  Buffer bytes;
  PutFixed(Header{.body_bytes = static_cast<uint32_t>(body.size()),
                  .checksum = ChecksumOf(body, kLogFormatVersion)},
           bytes);
  bytes.Append(body.data(), body.size());
  PutFixed(kEnd, bytes);
  return bytes;
}

bool ForEachLogBody(Bytes log, const std::function<void(Bytes)>& visit) {
  bool is_torn = false;
  for (size_t offset = 0; offset < log.size();) {
    const Bytes rest = log.subspan(offset);
    if (const std::optional<Bytes> record = WholeRecord(rest)) {
      if (const int format = Header::Of(*record).format; format > kLogFormatVersion) {
        Fail(ErrorKind::kUnsupported,
             "it has log format version {}, and this Drumlin reads up to version {}", format,
             int{kLogFormatVersion});
      }
      visit(BodyOf(*record));
      offset += record->size();
      continue;
    }
    const Bytes piece(rest.begin(), std::ranges::search(rest.subspan(1), kMark).begin());
    if (!IsTorn(piece, offset)) {
      Fail(ErrorKind::kCorruption, "its record at byte {} has been changed", offset);
    }
    is_torn = true;
    offset += piece.size();
  }
  return is_torn;
}

}  // namespace drumlin
