// Rows of text in aligned columns under a heading. One thread at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/terminal.h"

namespace drumlin::cli {

class TextTable {
 public:
  struct Heading {
    std::string text;
    bool align_right = false;
  };
  // Cells are free of control characters. Nothing stands for NULL.
  using Row = std::vector<std::optional<std::string>>;

  TextTable(std::vector<Heading> headings, Painter painter);

  // Widens the columns to hold the row.
  void Measure(const Row& row);

  // Cuts long text, and then hides columns from the middle, until a line fits `width`.
  // A table of one column is left whole. Returns the number of columns that it hid.
  size_t FitTo(size_t width);

  // Measures the rows, fits them to any `width`, and gives them under the heading.
  std::string Draw(const std::vector<Row>& rows, std::string_view indent = {},
                   std::optional<size_t> width = std::nullopt);

  // Each gives whole lines, which start with `indent`.
  std::string Head(std::string_view indent = {}) const;
  std::string Line(const Row& row, std::string_view indent = {}) const;
  std::string Ellipsis() const;

 private:
  struct Cell {
    std::string text;
    std::string (Painter::*style)(std::string_view) const = nullptr;
  };

  size_t LineWidth() const;
  bool IsHidden(size_t column) const { return column >= hidden_begin_ && column < hidden_end_; }
  std::string Join(const std::vector<Cell>& cells, std::string_view indent) const;

  std::vector<Heading> headings_;
  Painter painter_;
  std::vector<size_t> widths_;
  size_t hidden_begin_ = 0;
  size_t hidden_end_ = 0;
};

}  // namespace drumlin::cli
