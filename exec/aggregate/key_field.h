// One GROUP BY key as a few unsigned digits, each with a known radix, so that several keys pack
// into one word or index one array. Immutable: safe to share between threads.
#pragma once

#include <memory>
#include <vector>

#include "exec/block.h"
#include "planner/pruning.h"

namespace drumlin {

class Operator;

// The digit of row i is values[i] - origin, where `values` is kInt32 or kInt64.
struct Digits {
  Vector values;
  int64_t origin = 0;
};

// The keys of a block of rows: each field's digits in turn, and the text of those that have one.
struct EncodedKeys {
  std::vector<Digits> digits;
  std::vector<const std::string_view*> texts;
};

// The keys of a block of groups, for one field.
struct FieldDigits {
  std::span<const uint64_t* const> digits;
  const std::string_view* text;
  size_t rows;
};

inline constexpr UInt128 kWholeWord = UInt128{1} << 64;
inline constexpr size_t kMaxFieldDigits = 3;
using FieldBuffers = std::array<VectorBuffer, kMaxFieldDigits>;

class KeyField {
 public:
  virtual ~KeyField() = default;

  Type type() const { return type_; }
  const std::vector<UInt128>& radices() const { return radices_; }
  // Whether equal digits do not yet prove equal values, and the string must be kept and compared.
  virtual bool has_text() const { return false; }
  virtual bool may_be_null() const = 0;

  // Appends the key of the block's active rows. It is expression `index` of `evaluator`.
  virtual void Encode(Block& block, Evaluator& evaluator, size_t index, FieldBuffers& room,
                      EncodedKeys& out) const {
    EncodeValues(evaluator.Evaluate(index), block.active(), block.rows(), room, out);
  }
  // The same from the key's values, in its type's lane, each of which some row of the input has.
  virtual void EncodeValues(const Vector& values, const Mask& active, size_t rows,
                            FieldBuffers& room, EncodedKeys& out) const = 0;

  // Every row of `keys` is a real group's.
  virtual Vector Decode(const FieldDigits& keys, VectorBuffer& out) const = 0;

 protected:
  KeyField(Type type, std::vector<UInt128> radices) : type_(type), radices_(std::move(radices)) {}

 private:
  Type type_;
  std::vector<UInt128> radices_;
};

using KeyFieldPtr = std::shared_ptr<const KeyField>;

// The field with the fewest values that `source` can vouch for. With a `source`, blocks must be its
// own.
KeyFieldPtr ChooseKeyField(const ExpressionPtr& key, Operator* source);

// Numbers the values of a key of one column ahead of the rows, from that column's ValueLists, so
// that rows need only a lookup. Null if there would be too many, for the rows or for the
// memory, or `limit` or more.
KeyFieldPtr NumberKeyValues(const ExpressionPtr& key, Operator& source, UInt128 limit);

// For a column of strings whose lists are too long for that: numbers each entry when a row first
// has it, on that row's thread. Null if the entries are too many, for the rows or for the memory.
KeyFieldPtr InternKeyValues(const Expression& key, Operator& source);

}  // namespace drumlin
