// Writes the chunks of docs/reference/file_format.md with the standard library alone, so that the
// self-check builds where the engine does not. Stateless: safe to call from any thread.
#pragma once

#include <string>
#include <vector>

#include "cuda/batch.h"

namespace drumlin::gpu::check {

// One value. Its column or node says which of the two numbers counts.
struct Datum {
  Int128 integer = 0;
  double floating = 0;
  bool is_null = false;
};

inline constexpr Datum kNullDatum{.is_null = true};
constexpr Datum Integer(Int128 value) { return {.integer = value}; }
constexpr Datum Real(double value) { return {.floating = value}; }

std::string ToText(Int128 value);
// With every digit that tells it from its neighbours.
std::string ToText(double value);

// How to store a column. Strings can only be a constant or a dictionary, and are given as integers
// from 0, which StringOf spells.
struct Scheme {
  Encoding encoding = Encoding::kFrameOfReference;
  StoredAs stored_as = StoredAs::kInt64;
  CodeLayout codes = CodeLayout::kPacked;  // Of a dictionary or of scaled doubles.
  int exponent = 2;                        // Of scaled doubles.

  bool is_double() const { return stored_as == StoredAs::kFloat || stored_as == StoredAs::kDouble; }
};

// Greater numbers give greater strings.
std::string StringOf(Int128 number);

// A chunk beside what it was made from, so that an oracle need not read its bytes.
struct Sample {
  HostChunk chunk;  // With an id that no other has.
  bool is_double = false;
  std::vector<Datum> values;
  std::vector<uint64_t> codes;  // By row. Empty if it is plain or has exceptions.
};

// Throws std::logic_error if the scheme cannot hold the values. A column of only NULLs is a
// constant, unless it is to be plain.
Sample WriteChunk(std::vector<Datum> values, Scheme scheme);

}  // namespace drumlin::gpu::check
