// Values stored as they are: the body of a plain chunk, and the entries of a dictionary.
#pragma once

#include "core/column.h"
#include "kernels/block_search.h"
#include "kernels/codecs/sections.h"
#include "kernels/simd/search.h"

namespace drumlin {

// The stored size of the column's values. A NULL is stored as zero, or as the empty string.
size_t ValueListBytes(const Column& column);
void WriteValueList(const Column& column, SectionWriter& out);

// A view of a stored list. Immutable: safe to share between threads.
class ValueList {
 public:
  ValueList(SectionReader& in, Type type, size_t count);

  // Copies values into an array of the type's lane. Strings stay views.
  void Read(size_t first, size_t count, void* out) const;
  void Pick(std::span<const uint32_t> places, void* out) const;
  Column ReadAll() const;

  // Where value `first` lies, if it is stored as its lane holds it; else null.
  const void* InPlace(size_t first) const;

  // The stored values, or the bytes of strings.
  const void* data() const { return values_; }

  // Of strings: one block of them, and a search for `pieces`. The list and they must outlive it.
  TextBlock Text(size_t block) const;
  std::unique_ptr<BlockSearch> Search(std::span<const std::string> pieces) const;

 private:
  const char* text() const { return static_cast<const char*>(values_); }

  Type type_;
  size_t count_;
  const void* values_ = nullptr;
  std::span<const uint32_t> offsets_;
};

}  // namespace drumlin
