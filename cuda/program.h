// What a device is asked to compute over every batch of one query: a filter, and then either groups
// or the best rows. Plain values. It knows no SQL type: exact numbers, dates, times and booleans
// are stored integers, and strings arrive as numbers or verdicts for each dictionary code.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/int128.h"
#include "core/ordering.h"

namespace drumlin::gpu {

// Closed.
struct Range {
  Int128 min = 0;
  Int128 max = 0;
};

// A place in Program::nodes. A node's arguments come before it.
using NodeId = uint32_t;

// NULLs, and which rows each argument sees, are as in SQL. A row that the filter drops, or that an
// AND, OR, CASE or COALESCE has settled, must raise no fault.
enum class Op : uint8_t {
  kInput,      // The value of `input`.
  kIsMissing,  // Whether `input` is NULL. Only its validity is read, so it may be any string.
  kConstant,   // `integer` or `floating`.
  kNull,
  // Of two integers, or two doubles.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,    // Of two doubles. A zero divisor is a fault.
  kToDouble,  // double(argument) / `floating`. The argument fits 64 bits.
  kCompare,   // `compare` of two integers, or of two doubles in the order of core/ordering.h.
  kIsNull,
  kNot,
  kAnd,       // Two or more arguments.
  kOr,        // The same.
  kCase,      // Pairs of condition and result, then the ELSE result.
  kCoalesce,  // Two or more arguments.
};

struct Node {
  Op op = Op::kNull;
  std::vector<NodeId> arguments;
  bool is_double = false;
  bool may_be_null = false;
  // Holds every integer that the node gives for a row that reaches it. It lets the back end choose
  // 32, 64 or 128 bits.
  Range bounds;
  // The arguments' bounds do not prove `bounds`, and a result outside them is a fault.
  bool is_checked = false;

  uint32_t input = 0;  // A place in Partition::inputs.
  Int128 integer = 0;
  double floating = 0;
  CompareOp compare = CompareOp::kEqual;
};

// An integer node. Its digit is its value minus bounds.min; that of NULL is one past the greatest.
// A group's key is the number that its digits spell, the first being the most significant. The
// product of all radices is below 2^64.
struct Key {
  NodeId value = 0;
};

enum class Reduction : uint8_t { kCount, kSum, kMin, kMax };

// Over the rows in which `value` is not NULL. Every group's rows are counted in any case.
struct Aggregate {
  Reduction reduction = Reduction::kCount;
  NodeId value = 0;
};

// The first `count` by one value, and all that tie with the last of those. More may be given.
struct Top {
  uint64_t count = 0;
  bool descending = false;
  bool nulls_first = false;
};

struct TopRows {
  NodeId value = 0;  // A double, or an integer that fits 64 bits.
  Top top;
};

struct Program {
  std::vector<Node> nodes;
  // The terms of the filter, in the order in which they must run. One without a node has a
  // CodeTest in every partition that it does not wholly keep.
  std::vector<std::optional<NodeId>> terms;

  std::vector<Key> keys;
  std::vector<Aggregate> aggregates;
  // Instead of keys and aggregates.
  std::optional<TopRows> top_rows;

  // Of all batches together. The first is a promise, which narrows sums; the second is a guess.
  uint64_t max_rows = 0;
  uint64_t expected_groups = 1;
};

}  // namespace drumlin::gpu
