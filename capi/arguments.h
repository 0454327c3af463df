// Checks what a C caller passes in, and fills what it gets back. Stateless. A `name` is the
// argument's in drumlin.h, for the message of a kUsage error.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capi/boundary.h"
#include "drumlin/parameter.h"
#include "drumlin/result.h"

namespace drumlin::capi {

template <typename T>
T* NotNull(T* pointer, const char* name) {
  if (pointer == nullptr) Misuse("the argument {} is NULL", name);
  return pointer;
}

// Zeroes an output. Each C function does so first, so that a failure leaves nothing to free.
template <typename T>
T& Cleared(T* output, const char* name) {
  return *NotNull(output, name) = {};
}

template <typename T>
std::span<const T> ArrayOf(const T* items, size_t count, const char* name) {
  if (items == nullptr && count > 0) Misuse("{} is NULL, but its count is {}", name, count);
  if (count > PTRDIFF_MAX / sizeof(T)) Misuse("the count of {} is too large: {}", name, count);
  return {items, count};
}

template <typename T>
const T& ItemAt(const std::vector<T>& items, size_t index, const char* noun) {
  if (index >= items.size()) {
    Misuse("there is no {} {}: they count from 0, and there are {}", noun, index, items.size());
  }
  return items[index];
}

template <typename T>
std::optional<T> UnlessZero(T value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

std::optional<std::string> UnlessNull(const char* text);
std::vector<std::string> ReadStrings(const char* const* texts, size_t count, const char* name);
Parameters ReadParameters(const drumlin_parameter* parameters, size_t count);
// Empty for a NULL callback.
std::function<void(const Progress&)> ReadCallback(drumlin_progress_callback callback,
                                                  void* user_data);

// The first field of a struct that may grow, if it is plausible.
size_t StructSize(const void* value, const char* name);
// Copies a struct of the caller's version over a zeroed one of this version. Throws kUnsupported if
// it sets a field that this version lacks.
void ReadStruct(const void* from, std::span<std::byte> to, const char* name);

template <typename Options>
Options ReadOptions(const Options* given) {
  Options options{};
  if (given != nullptr)
    ReadStruct(given, std::as_writable_bytes(std::span(&options, 1)), "options");
  return options;
}

// A struct that may grow, to be filled in as far as both versions know it. The rest is zeroed.
template <typename Struct>
class Output {
 public:
  Output(Struct* output, const char* name)
      : fields_(reinterpret_cast<std::byte*>(NotNull(output, name)) + sizeof(size_t)),
        bytes_(StructSize(output, name) - sizeof(size_t)) {
    std::memset(fields_, 0, bytes_);
  }

  void Fill(const Struct& value) const {
    constexpr size_t kKnownBytes = sizeof(Struct) - sizeof(size_t);
    std::memcpy(fields_, reinterpret_cast<const std::byte*>(&value) + sizeof(size_t),
                bytes_ < kKnownBytes ? bytes_ : kKnownBytes);
  }

 private:
  std::byte* fields_;
  size_t bytes_;
};

// Its strings are those of `columns`.
drumlin_column ColumnAt(const std::vector<ResultColumn>& columns, size_t index);
drumlin_profile CountsOf(const StatementProfile& profile);
// For drumlin_free.
char* OwnedCopy(const std::string& text);

}  // namespace drumlin::capi
