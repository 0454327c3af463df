#include "cli/text_table.h"

#include <algorithm>
#include <utility>

namespace drumlin::cli {
namespace {

constexpr std::string_view kNull = "NULL";
constexpr std::string_view kGap = "  ";
// Text is cut no shorter than this, which holds a timestamp with its fraction and zone.
constexpr size_t kLeastCutWidth = 35;

}  // namespace

TextTable::TextTable(std::vector<Heading> headings, Painter painter)
    : headings_(std::move(headings)), painter_(painter) {
  for (const Heading& heading : headings_) {
    widths_.push_back(std::max<size_t>(1, DisplayWidth(heading.text)));
  }
}

void TextTable::Measure(const Row& row) {
  for (size_t c = 0; c < row.size(); ++c) {
    widths_[c] = std::max(widths_[c], row[c] ? DisplayWidth(*row[c]) : kNull.size());
  }
}

size_t TextTable::LineWidth() const {
  size_t width = hidden_begin_ < hidden_end_ ? 1 + kGap.size() : 0;
  for (size_t c = 0; c < hidden_begin_; ++c) width += widths_[c] + kGap.size();
  for (size_t c = hidden_end_; c < widths_.size(); ++c) width += widths_[c] + kGap.size();
  return width - kGap.size();
}

size_t TextTable::FitTo(size_t width) {
  if (widths_.size() < 2) return 0;
  const std::vector<size_t> whole = widths_;
  // A number that is cut would read as another number.
  const auto cap_text = [&](size_t cap) {
    for (size_t c = 0; c < whole.size(); ++c) {
      widths_[c] = headings_[c].align_right ? whole[c] : std::min(whole[c], cap);
    }
  };
  cap_text(kLeastCutWidth);
  hidden_begin_ = hidden_end_ = (widths_.size() + 1) / 2;
  // No more columns than the line has characters can show at either end.
  if (hidden_begin_ > width + 1) {
    hidden_begin_ = width + 1;
    hidden_end_ = widths_.size() - hidden_begin_;
  }
  while (LineWidth() > width && hidden_end_ - hidden_begin_ + 1 < widths_.size()) {
    const size_t shown_at_end = widths_.size() - hidden_end_;
    if (shown_at_end >= hidden_begin_) {
      ++hidden_end_;
    } else {
      --hidden_begin_;
    }
  }
  size_t cap = std::max(width, kLeastCutWidth);
  for (cap_text(cap); cap > kLeastCutWidth && LineWidth() > width;) cap_text(--cap);
  return hidden_end_ - hidden_begin_;
}

std::string TextTable::Join(const std::vector<Cell>& cells, std::string_view indent) const {
  std::string line(indent);
  size_t blanks = 0;  // Held back, so that no line ends in padding.
  for (size_t c = 0; c < cells.size(); ++c) {
    if (IsHidden(c)) {
      if (c != hidden_begin_) continue;
      line.append(blanks, ' ').append(painter_.Dim("…"));
      blanks = kGap.size();
      continue;
    }
    const std::string text = CutToWidth(cells[c].text, widths_[c]);
    const size_t padding = widths_[c] - DisplayWidth(text);
    if (headings_[c].align_right) blanks += padding;
    if (!text.empty()) line.append(std::exchange(blanks, 0), ' ');
    line += cells[c].style != nullptr ? (painter_.*cells[c].style)(text) : text;
    blanks += kGap.size() + (headings_[c].align_right ? 0 : padding);
  }
  return line + "\n";
}

std::string TextTable::Draw(const std::vector<Row>& rows, std::string_view indent,
                            std::optional<size_t> width) {
  for (const Row& row : rows) Measure(row);
  if (width) FitTo(*width);
  std::string text = Head(indent);
  for (const Row& row : rows) text += Line(row, indent);
  return text;
}

std::string TextTable::Head(std::string_view indent) const {
  // Only a lone column can be wider than its terminal, where a whole rule would wrap.
  constexpr size_t kLongestRule = 72;
  std::vector<Cell> names;
  std::vector<Cell> rules;
  for (size_t c = 0; c < headings_.size(); ++c) {
    const size_t rule = widths_.size() > 1 ? widths_[c] : std::min(widths_[c], kLongestRule);
    names.push_back({headings_[c].text, &Painter::Bold});
    rules.push_back({std::string(rule, '-'), &Painter::Dim});
  }
  return Join(names, indent) + Join(rules, indent);
}

std::string TextTable::Line(const Row& row, std::string_view indent) const {
  std::vector<Cell> cells;
  cells.reserve(row.size());
  for (const std::optional<std::string>& cell : row) {
    cells.push_back(cell ? Cell{*cell} : Cell{std::string(kNull), &Painter::Dim});
  }
  return Join(cells, indent);
}

std::string TextTable::Ellipsis() const {
  return Join(std::vector<Cell>(headings_.size(), {"⋮", &Painter::Dim}), {});
}

}  // namespace drumlin::cli
