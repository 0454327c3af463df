#include "kernels/chunk.h"

#include "kernels/chunk_encoder.h"
#include "kernels/codecs/chunk_header.h"
#include "kernels/codecs/code_search.h"
#include "kernels/codecs/codec.h"

namespace drumlin {
namespace {

StoredAs StoredElement(Type type) {
  if (type.IsString()) return StoredAs::kString;
  if (type.IsFloating()) return type.id == TypeId::kFloat ? StoredAs::kFloat : StoredAs::kDouble;
  return type.lane() == Lane::kInt128 ? StoredAs::kInt128 : StoredAs::kInt64;
}

}  // namespace

Chunk::Chunk(Type type, Buffer bytes) : type_(type), bytes_(std::move(bytes)) {
  SectionReader in(bytes_);
  const auto header = in.TakeValue<ChunkHeader>();
  const Codec* codec = FindCodec(header.encoding);
  CheckChunk(codec != nullptr, "an unknown encoding");
  CheckChunk(header.nulls <= NullRows::kAll && header.reserved == 0 && header.rows > 0 &&
                 header.rows <= kMaxChunkRows,
             "a malformed header");
  rows_ = header.rows;
  encoding_ = header.encoding;
  all_null_ = header.nulls == NullRows::kAll;
  if (header.nulls == NullRows::kSome) validity_ = in.Take<Mask>(BlockCount(rows_));
  decoder_ = codec->open(in, type, rows_);
  codes_ = decoder_->codes();
  CheckChunk(in.AtEnd(), "bytes past its end");
}

Chunk::Chunk(Chunk&&) noexcept = default;
Chunk::~Chunk() = default;

size_t Chunk::allocated_bytes() const {
  return sizeof(Chunk) + bytes_.capacity() + decoder_->allocated_bytes();
}

ChunkLayout Chunk::Layout() const {
  ChunkLayout layout{.encoding = encoding_,
                     .stored_as = StoredElement(type_),
                     .rows = static_cast<uint32_t>(rows_),
                     .nulls = bytes_.As<ChunkHeader>()->nulls,
                     .validity_at = OffsetIn(bytes_.data(), validity_.data())};
  decoder_->Locate(bytes_.data(), layout);
  return layout;
}

const Mask* Chunk::Validity(size_t block) const {
  static constexpr Mask kNoRows{};
  if (all_null_) return &kNoRows;
  return validity_.empty() ? nullptr : &validity_[block];
}

Vector Chunk::Decode(size_t block, const Selection& selection, VectorBuffer& out) const {
  const Mask* valid = selection.Apply(Validity(block), out.validity());
  Vector vector = valid != nullptr ? DecodeValid(block, selection, *valid, out)
                                   : decoder_->Decode(block, selection, out);
  vector.validity = valid;
  return vector;
}

// A few values among many NULLs are picked, and then each is moved to its place.
Vector Chunk::DecodeValid(size_t block, const Selection& selection, const Mask& valid_places,
                          VectorBuffer& out) const {
  const Mask wanted = selection.mask() & *Validity(block);
  if (CountRows(wanted) > kMaxPickedRows) return decoder_->Decode(block, selection, out);
  uint32_t rows[kMaxPickedRows + kListSlack];
  const size_t count = ListRows(wanted, block * kBlockRows, rows);
  if (count == 0) return {out.values(type_.lane()), nullptr, type_.lane(), 0, 0};
  const Vector vector = decoder_->Pick({rows, count}, out);
  if (selection.compacted()) ListRows(valid_places & Mask::FirstRows(selection.count()), 0, rows);
  VisitLane(vector.lane, [&]<typename T>(T) {
    T* values = out.values<T>();
    for (size_t i = count; i-- > 0;) values[rows[i] % kBlockRows] = values[i];
  });
  return vector;
}

const Mask* Chunk::PickValidity(std::span<const uint32_t> rows, Mask& out) const {
  if (validity_.empty()) return Validity(0);
  // The kernel reads whole words of rows.
  alignas(Buffer::kAlignment) uint32_t padded[kBlockRows];
  std::fill(std::ranges::copy(rows, padded).out, padded + (rows.size() + 63) / 64 * 64, rows[0]);
  out = kAllRows;
  KeepInBitmap(padded, reinterpret_cast<const uint32_t*>(validity_.data()), rows_ - 1, rows.size(),
               out);
  return (kAllRows - out).Any() ? &out : nullptr;
}

Vector Chunk::Pick(std::span<const uint32_t> rows, VectorBuffer& out) const {
  Vector vector = decoder_->Pick(rows, out);
  vector.validity = PickValidity(rows, out.validity());
  return vector;
}

std::unique_ptr<BlockSearch> Chunk::SearchDomain(std::span<const std::string> pieces) const {
  return decoder_->SearchDomain(pieces);
}

std::unique_ptr<BlockSearch> Chunk::SearchBetween(int64_t least, int64_t greatest) const {
  return decoder_->SearchBetween(least, greatest);
}

std::unique_ptr<BlockSearch> Chunk::Search(std::span<const std::string> pieces) const {
  return decoder_->Search(pieces);
}

std::unique_ptr<BlockSearch> Chunk::SieveByStart(const StartTest& may_pass) const {
  return decoder_->SieveByStart(may_pass);
}

Column Chunk::DecodeAll() const {
  Column column(type_, rows_);
  column.Clear();
  Selection selection;
  VectorBuffer buffer;
  for (size_t block = 0; block < BlockCount(rows_); ++block) {
    selection.Reset(Mask::FirstRows(RowsIn(block)), RowsIn(block));
    column.AppendVector(Decode(block, selection, buffer), RowsIn(block));
  }
  return column;
}

ColumnZones Chunk::BlockZones() const {
  const size_t blocks = BlockCount(rows_);
  ColumnZones zones{Column(type_, blocks), Column(type_, blocks), std::vector<uint64_t>(blocks)};
  if (!decoder_->BlockBounds(zones.min, zones.max)) {
    zones.min = Column::Repeat(Value::Null(type_), blocks);
    zones.max = Column::Repeat(Value::Null(type_), blocks);
  }
  for (size_t block = 0; block < blocks && has_nulls(); ++block) {
    zones.null_counts[block] = CountRows(Mask::FirstRows(RowsIn(block)) - *Validity(block));
  }
  return zones;
}

UInt128 Chunk::CountCodesBelow(const Value& value, bool or_equal) const {
  return VisitLane(type_.lane(), [&]<typename T>(T) {
    const auto is_below = [wanted = value.As<T>(), or_equal](T other) {
      return Compare(other, wanted) < static_cast<int>(or_equal);
    };
    return CountEarlyCodes<T>(*decoder_, type_, codes_->max_code(), is_below);
  });
}

size_t Chunk::DomainSize() const {
  if (codes_ == nullptr || codes_->max_code() >= INT32_MAX - 1) return SIZE_MAX;
  return codes_->max_code() + (has_nulls() ? 2 : 1);
}

Column Chunk::Domain() const {
  const size_t codes = codes_->max_code() + 1;
  Column domain(type_, DomainSize());
  decoder_->ValuesBelow(codes, domain);
  if (has_nulls()) domain.SetNull(codes);
  return domain;
}

Vector Chunk::AsPlaces(uint32_t* codes, const Mask* valid, size_t rows) const {
  const auto last_place = static_cast<uint32_t>(DomainSize() - 1);
  if (valid != nullptr) FillOthers(*valid, last_place, rows, codes);
  return {codes, nullptr, Lane::kInt32, 0, last_place};
}

Vector Chunk::DecodePlaces(size_t block, const Selection& selection, VectorBuffer& out) const {
  codes_->Decode<uint32_t>(block, selection, 0, 1, out.values<uint32_t>());
  return AsPlaces(out.values<uint32_t>(), selection.Apply(Validity(block), out.validity()),
                  selection.vector_rows());
}

Vector Chunk::PickPlaces(std::span<const uint32_t> rows, VectorBuffer& out) const {
  codes_->Pick<uint32_t>(rows, 0, 1, out.values<uint32_t>());
  return AsPlaces(out.values<uint32_t>(), PickValidity(rows, out.validity()), rows.size());
}

}  // namespace drumlin
