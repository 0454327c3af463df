#include "io/csv/csv_printer.h"

#include <algorithm>

#include "core/ascii.h"
#include "core/text.h"
#include "drumlin/plain_text.h"
#include "io/csv/dialect.h"
#include "io/csv/field_parser.h"

namespace drumlin {
namespace {

// A load passes over a row of delimiters alone. Where "" cannot be text, readers take it for NULL.
void MarkRowOfNulls(const Batch& batch, size_t start, std::string& out) {
  const auto typed = std::ranges::find_if(batch.columns, [](const Column& column) {
    return !column.type().IsString() && column.type().id != TypeId::kNull;
  });
  if (batch.columns.size() == 1 || typed == batch.columns.end()) return;
  out.insert(start + (typed - batch.columns.begin()), "\"\"");
}

// Quotes `text` where a reader could take it for anything else.
void AppendText(std::string_view text, std::string_view delimiters, std::string& out) {
  const auto is_special = [&](char c) {
    return c == '"' || c == '\n' || c == '\r' ||
           std::ranges::find(delimiters, c) != delimiters.end();
  };
  if (!IsBlankOrNullMarker(text) && TrimAsciiBlanks(text).size() == text.size() &&
      std::ranges::none_of(text, is_special) && !text.starts_with(kUtf8ByteOrderMark)) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void AppendField(const Column& column, size_t row, std::string_view delimiters, std::string& out) {
  const Type type = column.type();
  VisitLane(type.lane(), [&]<typename T>(T) {
    const T value = column.values<T>()[row];
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (type.id == TypeId::kBinary && !value.empty()) return AppendHex(value, out);
      AppendText(value, delimiters, out);
    } else if constexpr (std::is_same_v<T, double>) {
      AppendFloating(value, type, out);
    } else {
      AppendExact(value, type, out);
    }
  });
}

void AppendSafeText(std::string_view text, std::string& out) {
  AppendText((LooksLikeFormula(text) ? "'" : "") + std::string(text), kUsualDelimiters, out);
}

void AppendSafeField(const Column& column, size_t row, std::string& out) {
  if (column.type().id == TypeId::kVarchar) {
    return AppendSafeText(column.values<std::string_view>()[row], out);
  }
  const size_t start = out.size();
  AppendField(column, row, {}, out);
  // A date before the year 0 would be worked out as a difference.
  if (!column.type().IsNumber() && LooksLikeFormula(std::string_view(out).substr(start))) {
    out.insert(start, "'");
  }
}

}  // namespace

std::string PrintCsvHeader(const Schema& schema, CsvStyle style) {
  std::string out;
  for (const Field& field : schema) {
    if (!out.empty()) out += style.delimiter;
    style.spreadsheet_safe ? AppendSafeText(field.name, out)
                           : AppendText(field.name, kUsualDelimiters, out);
  }
  return out + '\n';
}

std::string PrintCsvRows(const Batch& batch, CsvStyle style) {
  // A file of one column does not show its delimiter, so none may appear bare.
  const std::string_view delimiters =
      batch.columns.size() == 1 ? kUsualDelimiters : std::string_view(&style.delimiter, 1);
  std::string out;
  for (size_t row = 0; row < batch.rows; ++row) {
    const size_t start = out.size();
    for (const Column& column : batch.columns) {
      if (&column != batch.columns.data()) out += style.delimiter;
      if (column.IsNull(row)) continue;
      style.spreadsheet_safe ? AppendSafeField(column, row, out)
                             : AppendField(column, row, delimiters, out);
    }
    if (out.size() - start + 1 == batch.columns.size()) MarkRowOfNulls(batch, start, out);
    out += '\n';
  }
  return out;
}

}  // namespace drumlin
