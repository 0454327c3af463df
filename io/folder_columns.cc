#include "io/folder_columns.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "core/ascii.h"
#include "core/error.h"
#include "core/names.h"
#include "core/text.h"
#include "io/csv/field_parser.h"
#include "io/csv/written_number.h"
#include "io/csv/written_time.h"
#include "io/place.h"
#include "storage/url_scheme.h"

namespace drumlin {
namespace {

constexpr std::string_view kNullFolderValue = "__HIVE_DEFAULT_PARTITION__";

bool IsKeyFolder(const std::string& name) {
  const size_t equals = name.find('=');
  return equals != 0 && equals != std::string::npos;
}

// From the top, so that a file has the same columns wherever the command runs.
std::vector<std::string> NamesAlong(const std::string& path) {
  namespace fs = std::filesystem;
  const fs::path whole = IsUrl(path) ? fs::path(path) : fs::absolute(path.empty() ? "." : path);
  std::vector<std::string> names;
  for (const fs::path& name : whole.lexically_normal()) {
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

// A percent sign that starts no escape stands for itself.
std::string Unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    const char* const end = digits.data() + digits.size();
    uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.data(), end, byte, 16).ptr == end;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? digits.size() : 0;
  }
  return IsValidUtf8(plain) ? plain : std::string(text);
}

// Programs write these values, so only their plain spellings count, and version=1.10 stays apart
// from version=1.1.
TextShape ShapeOf(std::string_view text) {
  constexpr TextShape kText{.kinds = TextShape::kText};
  if (IsBlankOrNullMarker(text)) return {.has_null_marker = true};
  if (TrimAsciiBlanks(text).size() != text.size() || text.starts_with('+')) return kText;
  if (IsBooleanWord(text)) return {.kinds = TextShape::kBoolean};
  if (const std::optional<WrittenNumber> number = WrittenNumber::Scan(text, '.')) {
    const bool is_padded = number->scale > 1 && !number->has_exponent && text.ends_with('0');
    return number->has_groups || number->has_typography || is_padded ? kText : number->Shape();
  }
  return ShapeOfIsoTime(text);
}

FolderColumn ColumnOf(std::string_view folder, const CsvOptions& options) {
  const size_t equals = folder.find('=');
  FolderColumn column{.name = Unescaped(folder.substr(0, equals))};
  const std::string text = Unescaped(folder.substr(equals + 1));
  if (text != kNullFolderValue && std::ranges::count(options.null_texts, text) == 0) {
    column.text = text;
    column.shape = ShapeOf(text);
  }
  if (options.all_text) column.shape.kinds = TextShape::kText;
  return column;
}

}  // namespace

std::vector<std::string> KeyFoldersOf(const std::string& file, const std::string& root) {
  std::vector<std::string> names = NamesAlong(file);
  names.pop_back();
  size_t first = std::min(NamesAlong(root).size(), names.size());
  while (first > 0 && IsKeyFolder(names[first - 1])) --first;
  names.erase(names.begin(), names.begin() + first);
  std::erase_if(names, [](const std::string& name) { return !IsKeyFolder(name); });
  return names;
}

std::vector<FolderColumn> FolderColumnsOf(const InputFile& file, const CsvOptions& options) {
  std::vector<FolderColumn> columns;
  for (const std::string& folder : file.key_folders) {
    if (!IsValidUtf8(folder)) {
      Fail(ErrorKind::kData,
           "{}: the folder name {} is not valid UTF-8; rename it, or give --no-folder-columns",
           file.path, QuoteValue(folder));
    }
    FolderColumn column = ColumnOf(folder, options);
    const auto earlier = std::ranges::find_if(
        columns, [&](const FolderColumn& other) { return SameName(other.name, column.name); });
    if (earlier == columns.end()) {
      columns.push_back(std::move(column));
    } else if (earlier->text != column.text) {
      Fail(ErrorKind::kData,
           "{}: two of its folders give column \"{}\" a value; rename one, or give "
           "--no-folder-columns",
           file.path, column.name);
    }
  }
  return columns;
}

bool IsPaddedNumber(const FolderColumn& column) {
  return column.text && column.text->size() > 1 && column.text->front() == '0' &&
         std::ranges::all_of(*column.text, IsAsciiDigit);
}

Value ValueAs(const FolderColumn& column, Type type, const std::string& input) {
  if (!column.text || (column.shape.has_null_marker && !type.IsString())) return Value::Null(type);
  std::string_view text = *column.text;
  if (type.IsString()) return Value::String(type, *column.text);
  if (type.IsNumber() && IsPaddedNumber(column)) {
    text.remove_prefix(std::min(text.find_first_not_of('0'), text.size() - 1));
  }
  Column parsed(type, 1);
  if (!FieldParser(type, {}).Parse(text, parsed, 0)) {
    Fail(
        ErrorKind::kData,
        "{}: a folder's name gives column \"{}\" the value {}, which does not load unchanged as {}",
        input, column.name, QuoteValue(*column.text), ToString(type));
  }
  return parsed.GetValue(0);
}

}  // namespace drumlin
