#include "cuda/check/chunk_writer.h"

#include <gtest/gtest.h>

#include "cuda/check/table.h"
#include "kernels/chunk.h"
#include "tests/cuda/engine_chunks.h"

namespace drumlin::gpu::check {
namespace {

std::vector<uint64_t> Fields(const ChunkLayout& layout) {
  const CodeStreamLayout& codes = layout.codes;
  return {static_cast<uint64_t>(layout.encoding),
          static_cast<uint64_t>(layout.stored_as),
          layout.rows,
          static_cast<uint64_t>(layout.nulls),
          layout.validity_at,
          layout.values_at,
          layout.value_bounds_at,
          static_cast<uint64_t>(codes.layout),
          codes.wide,
          codes.max_code,
          codes.bounds_at,
          codes.starts_at,
          codes.packed_at,
          codes.run_codes_at,
          codes.run_ends_at,
          static_cast<uint64_t>(layout.base),
          static_cast<uint64_t>(layout.base >> 64),
          layout.step,
          std::bit_cast<uint64_t>(layout.divisor),
          layout.exceptions,
          layout.exception_starts_at,
          layout.exception_rows_at,
          layout.exception_values_at};
}

void ExpectTheEngineReads(const Sample& sample) {
  const Type type = TypeOf(sample.chunk.layout.stored_as);
  const Chunk chunk(type, Buffer::CopyOf(sample.chunk.bytes));
  EXPECT_EQ(Fields(chunk.Layout()), Fields(sample.chunk.layout));
  const Column decoded = chunk.DecodeAll();
  ASSERT_EQ(decoded.size(), sample.values.size());
  for (size_t row = 0; row < decoded.size(); ++row) {
    ASSERT_TRUE(decoded.GetValue(row) == ValueOf(sample.values[row], type)) << "row " << row;
  }
  ASSERT_EQ(chunk.codes() == nullptr, sample.codes.empty());
  if (chunk.DomainSize() > 100'000) return;
  const Column domain = chunk.Domain();
  for (size_t row = 0; row < decoded.size(); ++row) {
    if (decoded.IsNull(row)) continue;
    ASSERT_TRUE(domain.GetValue(sample.codes[row]) == decoded.GetValue(row)) << "row " << row;
  }
}

TEST(ChunkWriter, TheEngineReadsEveryEncoding) {
  Random random(1);
  for (const auto& [name, column] : EveryEncoding(random)) {
    SCOPED_TRACE(name);
    const ColumnSpec nulls{column.scheme, [](uint64_t) { return kNullDatum; }};
    for (const Piece& piece :
         MakeTable({3100, 1, 1023, 1024, 1025}, {column, WithNulls(column, random), nulls})) {
      EXPECT_EQ(piece.samples[0]->chunk.layout.encoding, column.scheme.encoding);
      for (const auto& sample : piece.samples) ExpectTheEngineReads(*sample);
    }
  }
}

TEST(ChunkWriter, PacksEveryWidthAsTheEngineDoes) {
  Random random(2);
  for (int width = 0; width <= 64; ++width) {
    SCOPED_TRACE(width);
    const ColumnSpec column{
        {}, [&](uint64_t) { return Integer(Int128{INT64_MIN} + random.Bits(width)); }};
    const Piece piece = MakePiece(0, 0, 2100, {column, WithNulls(column, random)});
    for (const auto& sample : piece.samples) {
      ExpectTheEngineReads(*sample);
      const Chunk engines = EncodeWithEngine(*sample, Encoding::kFrameOfReference);
      EXPECT_TRUE(std::ranges::equal(engines.bytes(), sample->chunk.bytes));
    }
  }
}

TEST(ChunkWriter, RefusesValuesThatASchemeCannotHold) {
  EXPECT_THROW(WriteChunk({}, {}), std::logic_error);
  EXPECT_THROW(WriteChunk({Integer(1), Integer(2)}, {Encoding::kConstant}), std::logic_error);
  EXPECT_THROW(WriteChunk({Integer(0), Integer(Int128{1} << 64)},
                          {Encoding::kFrameOfReference, StoredAs::kInt128}),
               std::logic_error);
}

}  // namespace
}  // namespace drumlin::gpu::check
