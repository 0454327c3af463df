// Turns the Arrow batches that Drumlin exports into tuples of Python values. Needs the GIL.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drumlin/arrow_c.h"
#include "python/native/interpreter.h"

namespace drumlin::python {

// What becomes of a date or a time that Python's own types cannot hold.
enum class Unusual : uint8_t { kExactOrError, kText };

class RowBuilder {
 public:
  explicit RowBuilder(const ArrowSchema& schema);

  // Appends `count` rows of `batch` to `rows`, from row `first` on.
  void Append(const ArrowArray& batch, int64_t first, int64_t count, Unusual unusual,
              nb::list& rows) const;

  struct Column;
  // Gives a new reference, or null with an exception set, or null alone for an unusual value.
  using Converter = PyObject* (*)(const Column& column, const ArrowArray& array, int64_t index);
  struct Column {
    std::string name;
    std::string format;
    Converter convert = nullptr;
    int scale = 0;  // Of a decimal.
  };

 private:
  std::vector<Column> columns_;
};

}  // namespace drumlin::python
