// Partitions for a device, beside the values that they were written from. Plain values.
#pragma once

#include <functional>
#include <string>

#include "cuda/check/chunk_writer.h"
#include "cuda/check/random.h"

namespace drumlin::gpu::check {

struct Piece {
  // What input `input` gives for a row, through its lookup if it has one.
  Datum Read(uint32_t input, uint32_t row, bool is_double) const;

  Partition partition;
  std::vector<std::shared_ptr<const Sample>> samples;  // One for each chunk.
  // A device gets it this many times, under other numbers and ids. An oracle reads it once.
  uint32_t copies = 1;
};

using Table = std::vector<Piece>;

struct ColumnSpec {
  Scheme scheme;
  std::function<Datum(uint64_t row)> value;  // Rows count through the whole table.
};

// Input i of every piece is the stored values of column i.
Piece MakePiece(uint64_t number, uint64_t first_row, uint32_t rows,
                const std::vector<ColumnSpec>& columns);
Table MakeTable(const std::vector<uint32_t>& rows, const std::vector<ColumnSpec>& columns);

uint64_t CountRows(const Table& table);

// Every copy of every piece.
std::vector<Partition> PartitionsOf(const Table& table);
// Takes a Partition::number of those apart.
constexpr uint64_t PieceNumber(uint64_t number) { return number & UINT32_MAX; }
constexpr uint64_t CopyNumber(uint64_t number) { return number >> 32; }

// Adds an input that looks up `function` of a coded column's value, and returns its place.
uint32_t AddLookup(Table& table, uint32_t column, bool gives_double,
                   const std::function<Datum(const Datum&)>& function);

// A range or a set of the codes of one coded chunk.
CodeTest RandomCodeTest(const Piece& piece, uint32_t chunk, Random& random);

// The columns below draw from `random`, which must outlive them.
ColumnSpec RowNumbers();
ColumnSpec Uniform(Random& random, int64_t low, int64_t high, Scheme scheme = {});
// One row in `odds`, and all the table's second block.
ColumnSpec WithNulls(ColumnSpec column, Random& random, uint64_t odds = 5);

struct NamedColumn {
  std::string name;
  ColumnSpec column;
};

// Each encoding with each element and each layout of codes that it can have. Doubles include NaN,
// -0.0 and the infinities. No integer passes 2^100.
std::vector<NamedColumn> EveryEncoding(Random& random);

}  // namespace drumlin::gpu::check
