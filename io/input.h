// One file or stream as its format describes it, before it is fitted to a table.
// An Input is a plain value; an InputReader has one caller at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/csv/text_shape.h"
#include "storage/table_source.h"

namespace drumlin {

// Rows are decoded in pieces of about this size: large enough to make a task's overhead vanish,
// and small enough for every thread to hold a few.
inline constexpr size_t kPieceBytes = size_t{16} << 20;

// The rows that fill a piece, in whole blocks where there are that many.
inline size_t RowsPerPiece(size_t bytes_per_row) {
  const size_t rows = kPieceBytes / (bytes_per_row + 1) + 1;
  return rows < kBlockRows ? rows : rows / kBlockRows * kBlockRows;
}

// Told what share of the work on one file is done, from 0 to 1. It may throw to stop the load.
using FileProgress = std::function<void(double fraction)>;

struct InputColumn {
  std::string name;
  Type type;  // Null if no value tells.
  // Set where the type is inferred from text, and so can give way to what other files hold.
  std::optional<TextShape> text;
};

// One value for all the rows of a file, from a folder's name such as year=2026.
struct FolderColumn {
  std::string name;
  std::optional<std::string> text;  // Empty for NULL.
  TextShape shape;
};

struct InputPiece {
  TableSource::Task decode;  // Empty at the end. It owns all that it needs.
  uint64_t first_row = 0;    // From 0. Only for errors in converting its columns.
};

class InputReader {
 public:
  virtual ~InputReader() = default;
  virtual InputPiece Next() = 0;
};

// Holds no open file, as a load may have very many.
struct Input {
  std::string name;
  std::vector<InputColumn> columns;
  bool has_names = true;  // Otherwise its columns match a table's by position.
  std::vector<std::string> notices;
  std::vector<FolderColumn> folder_columns;  // A reader yields none of them.

  // `wanted` gives each column's name and type in the table. A reader yields either that type, as
  // one of text does, or the column's own.
  std::function<std::unique_ptr<InputReader>(const Schema& wanted)> read;
};

}  // namespace drumlin
