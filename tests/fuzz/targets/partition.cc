#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/zone_map.h"
#include "kernels/block_search.h"
#include "kernels/chunk_encoder.h"
#include "kernels/codecs/code_stream.h"
#include "storage/partition/partition_file.h"
#include "storage/partition/stored_value.h"
#include "tests/fuzz/targets/targets.h"

namespace drumlin::fuzz {
namespace {

// A few bytes can rightly stand for millions of rows, which would only take time.
constexpr size_t kMostBlocks = 3;
constexpr size_t kMostRawBytes = size_t{1} << 20;
constexpr size_t kMostDomainValues = 4096;

std::span<const uint8_t> BytesOf(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::string TextOf(std::span<const uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

// Holds one object, under any name.
class OneFileStore final : public Store {
 public:
  explicit OneFileStore(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  const std::string& bytes() const { return bytes_; }

  std::string Describe(std::string_view name) const override { return std::string(name); }
  uint64_t Size(std::string_view /*name*/) const override { return bytes_.size(); }
  void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const override {
    if (offset > bytes_.size() || out.size() > bytes_.size() - offset) {
      Fail(ErrorKind::kCorruption, "{} is too short", name);
    }
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }
  std::vector<std::string> List() const override { return {}; }
  void Write(std::string_view /*name*/, std::span<const std::span<const uint8_t>> parts) override {
    for (const auto part : parts) bytes_ += TextOf(part);
  }
  void Sync(std::span<const std::string> /*names*/) override {}
  void Remove(std::string_view /*name*/) override { bytes_.clear(); }

 private:
  std::string bytes_;
};

Mask EveryNthRow(size_t step, size_t rows) {
  Mask mask{};
  for (size_t row = 0; row < rows; row += step) mask.Set(row);
  return mask;
}

// Copying reads every byte that the values point at.
void Consume(const Vector& vector, Type type, size_t rows) {
  Column(type).AppendVector(vector, rows);
}

void Decode(const Chunk& chunk, size_t block) {
  VectorBuffer buffer;
  for (const size_t step : {1, 3, 50}) {
    const Mask mask = EveryNthRow(step, chunk.RowsIn(block));
    Selection selection;
    selection.Reset(mask, chunk.RowsIn(block));
    selection.Compact();
    Consume(chunk.Decode(block, selection, buffer), chunk.type(), selection.count());
    std::vector<uint32_t> rows;
    mask.ForEach([&](size_t row) { rows.push_back(block * kBlockRows + row); });
    Consume(chunk.Pick(rows, buffer), chunk.type(), rows.size());
    if (chunk.DomainSize() == SIZE_MAX) continue;
    Consume(chunk.DecodePlaces(block, selection, buffer), Type::Integer(), rows.size());
    Consume(chunk.PickPlaces(rows, buffer), Type::Integer(), rows.size());
  }
}

void Filter(const Chunk& chunk, size_t block) {
  const Mask all = Mask::FirstRows(chunk.RowsIn(block));
  const std::vector<std::string> pieces = {"", "ice r", "ge", ""};
  for (const auto& search :
       {chunk.Search(pieces), chunk.SearchBetween(OrderedBits(1.5), OrderedBits(70.0)),
        chunk.SieveByStart([](std::string_view start) { return start < "m"; })}) {
    if (Mask rows = all; search != nullptr) search->Keep(block, rows);
  }
  const CodeStream* codes = chunk.codes();
  if (codes == nullptr) return;
  const CodeRange bounds = codes->Bounds(block);
  if (Mask rows = all; bounds.low < bounds.high) {
    codes->KeepRange(block, {bounds.low, bounds.low + (bounds.high - bounds.low) / 2}, true, rows);
  }
  if (Mask rows = all; chunk.DomainSize() <= kMostDomainValues) {
    const std::vector<uint32_t> bitmap(codes->max_code() / 32 + 3, 0x5A5A5A5A);
    codes->KeepSet(block, bitmap.data(), rows);
  }
}

// Uses the chunk in each way that a scan does.
void Scan(const Chunk& chunk) {
  for (size_t block = 0; block < std::min(BlockCount(chunk.rows()), kMostBlocks); ++block) {
    Decode(chunk, block);
    Filter(chunk, block);
  }
  chunk.Layout();
  if (BlockCount(chunk.rows()) <= kMostBlocks) chunk.BlockZones();
  if (chunk.DomainSize() > kMostDomainValues) return;
  chunk.CountCodesBelow(chunk.Domain().GetValue(0), true);
  const std::vector<std::string> pieces = {"", "x", ""};
  if (const auto search = chunk.SearchDomain(pieces)) {
    Mask rows = Mask::FirstRows(std::min<size_t>(chunk.codes()->max_code() + 1, kBlockRows));
    search->Keep(0, rows);
  }
}

template <typename Read>
bool IsTaken(Read read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption && error.kind() != ErrorKind::kUnsupported) throw;
    return false;
  }
}

// The frame that the file's trailer points at, with a checksum that fits.
Buffer FrameOf(std::string_view file) {
  Buffer frame;
  if (file.size() < kPartitionHeaderBytes + kPartitionTrailerBytes) return frame;
  const size_t footer_bytes =
      WireReader(BytesOf(file).last(kPartitionTrailerBytes)).Fixed<uint32_t>();
  const size_t tail_bytes =
      std::min(footer_bytes + kPartitionTrailerBytes, file.size() - kPartitionHeaderBytes);
  frame.Append(file.data(), kPartitionHeaderBytes);
  frame.Append(file.data() + file.size() - tail_bytes, tail_bytes - sizeof(uint64_t));
  PutFixed(Checksum(frame.bytes()), frame);
  return frame;
}

void ReadColumn(const OneFileStore& store, const PartitionFrame& frame, FooterEntry entry) {
  entry.Statistics();
  if (entry.raw_bytes > kMostRawBytes || entry.stored_bytes > kMostRawBytes) return;
  Buffer stored(entry.stored_bytes);
  store.Read("file", entry.offset, {stored.data(), stored.size()});
  entry.checksum = Checksum(stored.bytes());
  Scan(*ReadPartitionChunk(store, frame, entry, "column"));
}

Value SampleValue(Type type, size_t row, std::mt19937_64& random) {
  if (type.IsString()) {
    const char* words[] = {"ice ", "ridge ", "moraine ", "雪", "x", ""};
    return Value::String(type, std::string(words[random() % 6]) + words[row / 5 % 6]);
  }
  const auto number = static_cast<int64_t>(row / 7 + random() % 3);
  if (type.IsFloating()) return Value::Floating(type, row % 19 == 3 ? NAN : number / 4.0);
  // Where the type allows, codes that need a second plane.
  const bool is_wide = type == Type::BigInt() || type.lane() == Lane::kInt128;
  return Value::Exact(type, is_wide ? (Int128{number} << 33) + row % 2 : number);
}

// Of one block and of two, with NULLs and without, and a constant.
std::vector<Column> SampleColumns() {
  std::mt19937_64 random(1);
  std::vector<Column> columns;
  for (const Type type : {Type::Integer(), Type::BigInt(), Type::Decimal(38, 2), Type::Float(),
                          Type::Double(), Type::Varchar()}) {
    for (const size_t rows : {1, 40, 1030}) {
      Column& column = columns.emplace_back(type);
      for (size_t row = 0; row < rows; ++row) {
        const bool is_null = rows == 40 && row % 6 == 1;
        column.AppendValue(is_null ? Value::Null() : SampleValue(type, row, random));
      }
    }
  }
  return columns;
}

// `make(column, encoding)` for each of both, without repeats.
template <typename Make>
std::vector<std::string> SeedsBy(Make make) {
  std::set<std::string> seeds;
  for (const Column& column : SampleColumns()) {
    for (size_t encoding = 0; encoding < kEncodingNames.size(); ++encoding) {
      seeds.insert(make(column, static_cast<Encoding>(encoding)));
    }
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace

bool ReadPartition(std::string_view input) {
  return IsTaken([&] {
    const OneFileStore store{std::string(input)};
    Buffer bytes = FrameOf(input);
    const FileId id = PartitionFrame::CheckStored(bytes.bytes());
    const PartitionFrame frame(id, std::move(bytes));
    frame.Range();
    for (size_t i = 0; i < frame.entry_count(); ++i) ReadColumn(store, frame, frame.Entry(i));
    VerifyPartitionFile(store, frame);
  });
}

std::vector<std::string> PartitionSeeds() {
  return SeedsBy([](const Column& column, Encoding encoding) {
    std::vector<StoredChunk> chunks;
    for (const Compression compression : {Compression::kLz4, Compression::kZstd}) {
      chunks.push_back(PrepareChunk(chunks.size() + 1, column, compression, encoding));
    }
    const ColumnStatistics& statistics = chunks[0].statistics;
    OneFileStore store;
    WritePartitionFile(store, FileId{}, column.size(), chunks,
                       KeyRange{.key_id = 1, .lo = {statistics.min}, .hi = {statistics.max}});
    return store.bytes();
  });
}

bool ReadChunk(std::string_view input) {
  return IsTaken([&] {
    WireReader reader(BytesOf(input));
    const Type type = ReadType(reader);
    if (!IsStorable(type)) Fail(ErrorKind::kCorruption, "no column has this type");
    Scan(Chunk(type, Buffer::CopyOf(reader.rest())));
  });
}

std::vector<std::string> ChunkSeeds() {
  return SeedsBy([](const Column& column, Encoding encoding) {
    Buffer type;
    PutType(column.type(), type);
    return TextOf(type.bytes()) + TextOf(EncodeChunk(column, encoding).bytes.bytes());
  });
}

}  // namespace drumlin::fuzz
