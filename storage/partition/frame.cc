#include "storage/partition/frame.h"

#include <xxhash.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "kernels/chunk_encoder.h"
#include "storage/encryption/cipher.h"
#include "storage/partition/range_section.h"
#include "storage/partition/widening.h"

namespace drumlin {
namespace {

constexpr std::array<uint8_t, 8> kMagic = {'D', 'R', 'U', 'M', 'L', 'I', 'N', 'P'};

constexpr uint32_t kSealedFeature = 1;
// The header and the file's id stay readable in a sealed frame, and its tag covers them.
constexpr size_t kFieldsOffset = kPartitionHeaderBytes + sizeof(FileId);
// A chunk's nonce is its offset, which is never this.
constexpr uint64_t kFooterNonce = 0;

enum EntryFlag : uint8_t {
  kHasMin = 1,
  kHasMax = 2,
  kHasSum = 4,
  kMinIsCut = 8,
  kMaxIsCut = 16,
  kAscending = 32,
};

uint8_t FlagsOf(const ColumnStatistics& statistics) {
  const auto flag = [](bool is_set, EntryFlag bit) { return is_set ? int{bit} : 0; };
  return flag(!statistics.min.is_null(), kHasMin) | flag(!statistics.max.is_null(), kHasMax) |
         flag(statistics.sum.has_value(), kHasSum) | flag(statistics.min_is_cut, kMinIsCut) |
         flag(statistics.max_is_cut, kMaxIsCut) | flag(statistics.ascending, kAscending);
}

void PutEntry(const StoredChunk& chunk, uint64_t offset, Buffer& out) {
  PutVarint(chunk.column_id, out);
  PutType(chunk.type, out);
  PutFixed(chunk.stored.codec, out);
  PutVarint(offset, out);
  PutVarint(chunk.stored.bytes.size(), out);
  PutVarint(chunk.raw_bytes, out);
  PutFixed(chunk.checksum, out);
  const ColumnStatistics& statistics = chunk.statistics;
  PutFixed(FlagsOf(statistics), out);
  PutVarint(statistics.null_count, out);
  PutVarint(statistics.distinct_estimate, out);
  PutValue(statistics.min, out);
  PutValue(statistics.max, out);
  if (statistics.sum) PutInteger(*statistics.sum, out);
}

Buffer Serialize(const FileId& id, uint64_t rows, std::span<const StoredChunk> chunks,
                 const std::optional<KeyRange>& range, const std::optional<SecretKey>& key) {
  Buffer out;
  PutFixed(kMagic, out);
  PutFixed(kPartitionFormatVersion, out);
  PutFixed(key ? kSealedFeature : uint32_t{0}, out);

  uint64_t chunk_bytes = 0;
  for (const StoredChunk& chunk : chunks) chunk_bytes += chunk.stored.bytes.size();
  PutFixed(id.bytes, out);
  PutVarint(rows, out);
  PutVarint(chunk_bytes, out);
  PutVarint(chunks.size(), out);
  uint64_t offset = kPartitionHeaderBytes;
  Buffer entry;
  for (const StoredChunk& chunk : chunks) {
    entry.Resize(0);
    PutEntry(chunk, offset, entry);
    PutCounted(entry.data(), entry.size(), out);
    offset += chunk.stored.bytes.size();
  }
  if (range) PutRangeSection(*range, out);
  if (key) {
    const size_t field_bytes = out.size() - kFieldsOffset;
    out.Resize(out.size() + kTagBytes);
    uint8_t* const fields = out.data() + kFieldsOffset;
    Numbered{*key, kFooterNonce, out.bytes().first(kFieldsOffset)}.Seal({fields, field_bytes},
                                                                        fields);
  }

  PutFixed(static_cast<uint32_t>(out.size() - kPartitionHeaderBytes), out);
  PutFixed(Checksum(out.bytes()), out);
  // Frames stay in memory, so they keep no room to grow.
  return Buffer::CopyOf(out.bytes());
}

Buffer UnsealFields(const SecretKey& key, std::span<const uint8_t> frame,
                    std::span<const uint8_t> sealed) {
  Buffer fields(sealed.size() - std::min(sealed.size(), kTagBytes));
  if (!Numbered{key, kFooterNonce, frame.first(kFieldsOffset)}.Open(sealed, fields.data())) {
    Fail(ErrorKind::kCorruption, "its footer has been changed since it was encrypted");
  }
  return fields;
}

}  // namespace

bool IsStorable(Type type) {
  if (type.id == TypeId::kDecimal) {
    return type.precision >= 1 && type.precision <= kMaxDecimalDigits &&
           type.scale <= type.precision;
  }
  if (type.id == TypeId::kTime || type.IsTimestamp()) {
    return type.precision == 0 && (type.scale == kMicroseconds || type.scale == kNanoseconds);
  }
  return type.id != TypeId::kNull && type.id <= TypeId::kBinary && type == Type{type.id};
}

uint64_t Checksum(std::span<const uint8_t> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

ColumnStatistics FooterEntry::Statistics() const {
  const auto bound = [&](std::optional<std::span<const uint8_t>> bytes) {
    if (!bytes) return Value::Null(type);
    return VisitLane(type.lane(),
                     [&]<typename T>(T) { return Value::Of(type, Decode<T>(*bytes)); });
  };
  return {.min = bound(min),
          .max = bound(max),
          .min_is_cut = (flags & kMinIsCut) != 0,
          .max_is_cut = (flags & kMaxIsCut) != 0,
          .ascending = (flags & kAscending) != 0,
          .null_count = null_count,
          .distinct_estimate = distinct_estimate,
          .sum = sum ? std::optional(Decode<Int128>(*sum)) : std::nullopt};
}

PartitionFrame::PartitionFrame(const FileId& id, uint64_t rows, std::span<const StoredChunk> chunks,
                               const std::optional<KeyRange>& range,
                               const std::optional<SecretKey>& key)
    : PartitionFrame(id, Serialize(id, rows, chunks, range, key), key) {}

PartitionFrame::PartitionFrame(const FileId& id, Buffer bytes, const std::optional<SecretKey>& key)
    : id_(id), key_(key), bytes_(std::move(bytes)) {
  if (const FileId written_as = CheckStored(bytes_.bytes()); written_as != id) {
    Fail(ErrorKind::kCorruption, "its footer is that of {}", written_as.PartitionName());
  }
  if (IsSealed(head()) != key.has_value()) {
    Fail(ErrorKind::kCorruption, "{}",
         key ? "it is not encrypted, as its database is" : "it is encrypted, and has no key");
  }
  fields_ = bytes_.bytes().first(bytes_.size() - kPartitionTrailerBytes).subspan(kFieldsOffset);
  if (key) {
    unsealed_ = UnsealFields(*key, bytes_.bytes(), fields_);
    fields_ = unsealed_.bytes();
  }
  WireReader footer(fields_);
  rows_ = footer.Varint();
  if (rows_ == 0 || rows_ > kMaxChunkRows) Fail(ErrorKind::kCorruption, "it claims {} rows", rows_);
  chunk_bytes_ = footer.Varint();
  const uint64_t entries = footer.Varint();
  entry_offsets_.reserve(std::min<uint64_t>(entries, footer.rest().size()));
  for (uint64_t i = 0; i < entries; ++i) {
    entry_offsets_.push_back(footer.rest().data() - fields_.data());
    footer.Counted();
  }
  while (!footer.rest().empty()) {
    const uint64_t tag = footer.Varint();
    const std::span<const uint8_t> body = footer.Counted();
    if (tag == kRangeSectionTag) range_section_ = body;
  }
}

void PartitionFrame::CheckHeader(std::span<const uint8_t> header) {
  WireReader reader(header);
  if (!std::ranges::equal(reader.Bytes(kMagic.size()), kMagic)) {
    Fail(ErrorKind::kCorruption, "it does not begin as a partition file does");
  }
  if (const auto version = reader.Fixed<uint32_t>(); version > kPartitionFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "it has partition format version {}, and this Drumlin reads up to version {}", version,
         kPartitionFormatVersion);
  }
  if (const auto features = reader.Fixed<uint32_t>() & ~kSealedFeature; features != 0) {
    Fail(ErrorKind::kUnsupported, "it needs format features {:#x}, which this Drumlin lacks",
         features);
  }
}

FileId PartitionFrame::CheckStored(std::span<const uint8_t> bytes) {
  if (bytes.size() < kPartitionHeaderBytes + kPartitionTrailerBytes) {
    Fail(ErrorKind::kCorruption, "its footer is missing");
  }
  CheckHeader(bytes.first(kPartitionHeaderBytes));
  const size_t footer_bytes = bytes.size() - kPartitionHeaderBytes - kPartitionTrailerBytes;
  WireReader trailer(bytes.last(kPartitionTrailerBytes));
  if (trailer.Fixed<uint32_t>() != footer_bytes ||
      trailer.Fixed<uint64_t>() != Checksum(bytes.first(bytes.size() - sizeof(uint64_t)))) {
    Fail(ErrorKind::kCorruption, "its footer fails its checksum");
  }
  WireReader footer(bytes.subspan(kPartitionHeaderBytes, footer_bytes));
  return {footer.Fixed<decltype(FileId::bytes)>()};
}

bool PartitionFrame::IsSealed(std::span<const uint8_t> header) {
  WireReader reader(header);
  reader.Bytes(kMagic.size() + sizeof kPartitionFormatVersion);
  return (reader.Fixed<uint32_t>() & kSealedFeature) != 0;
}

FooterEntry PartitionFrame::Entry(size_t index) const {
  WireReader reader(WireReader(fields_.subspan(entry_offsets_[index])).Counted());
  // A braced list is evaluated in order.
  FooterEntry entry{.column_id = static_cast<uint32_t>(reader.Varint()),
                    .type = ReadType(reader),
                    .codec = reader.Fixed<Codec>(),
                    .offset = reader.Varint(),
                    .stored_bytes = reader.Varint(),
                    .raw_bytes = reader.Varint(),
                    .checksum = reader.Fixed<uint64_t>(),
                    .flags = reader.Fixed<uint8_t>(),
                    .null_count = reader.Varint(),
                    .distinct_estimate = reader.Varint()};
  if ((entry.flags & kHasMin) != 0) entry.min = reader.Counted();
  if ((entry.flags & kHasMax) != 0) entry.max = reader.Counted();
  if ((entry.flags & kHasSum) != 0) entry.sum = reader.Counted();
  if (entry.stored_bytes > chunk_bytes_ || entry.raw_bytes > UINT32_MAX ||
      !IsStorable(entry.type)) {
    Fail(ErrorKind::kCorruption, "its entry for column id {} is malformed", entry.column_id);
  }
  return entry;
}

std::optional<FooterEntry> PartitionFrame::EntryOf(const TableColumn& column,
                                                   size_t likely_index) const {
  // Entries ascend by id.
  size_t low = 0;
  size_t high = entry_count();
  for (size_t index = std::min(likely_index, high - 1); low < high; index = (low + high) / 2) {
    const FooterEntry entry = Entry(index);
    if (entry.column_id < column.id) {
      low = index + 1;
    } else if (entry.column_id > column.id) {
      high = index;
    } else if (entry.type == column.type || CanWiden(entry.type, column.type)) {
      return entry;
    } else {
      break;
    }
  }
  if (low == high && column.added_later) return std::nullopt;
  Fail(ErrorKind::kCorruption, "it holds no {} column \"{}\"", ToString(column.type), column.name);
}

std::optional<KeyRange> PartitionFrame::Range() const {
  if (range_section_.empty()) return std::nullopt;
  return ParseRangeSection(range_section_);
}

ColumnStatistics PartitionFrame::StatisticsOf(const TableColumn& column,
                                              size_t likely_index) const {
  if (const std::optional<FooterEntry> entry = EntryOf(column, likely_index)) {
    return Widen(entry->Statistics(), entry->type, column.type);
  }
  return {.min = Value::Null(column.type),
          .max = Value::Null(column.type),
          .null_count = rows_,
          .sum = column.type.IsExactNumber() ? std::optional<Int128>(0) : std::nullopt};
}

}  // namespace drumlin
