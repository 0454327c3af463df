#include "cli/data_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal.h"
#include "drumlin/plain_text.h"

namespace drumlin::cli {
namespace {

CsvStyle csv_style;

void AppendQuoted(std::string_view text, std::string& out) {
  // Some spreadsheets also cut a row at each tab or semicolon.
  const auto is_special = [is_safe = csv_style.spreadsheet_safe](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || (is_safe && (c == '\t' || c == ';'));
  };
  if (!text.empty() && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char byte : text) {
    if (byte == '"') out += '"';
    out += byte;
  }
  out += '"';
}

// Of the first character of `text`, which it passes.
void AppendJsonCharacter(std::string_view& text, std::string& out) {
  const auto [code, bytes] = FirstCharacter(text);
  if (code == '\n' || code == '\t') {
    out += code == '\n' ? "\\n" : "\\t";
  } else if (IsControlCharacter(code)) {
    out += fmt::format("\\u{:04x}", code < 0 ? 0xfffd : code);
  } else {
    out += text.substr(0, bytes);
  }
  text.remove_prefix(bytes);
}

}  // namespace

bool IsNumber(TypeFamily family) {
  return family == TypeFamily::kInteger || family == TypeFamily::kDecimal ||
         family == TypeFamily::kFloating;
}

void SetCsvStyle(CsvStyle style) { csv_style = style; }

void AppendCsvField(std::string_view text, std::string& out) {
  if (!csv_style.spreadsheet_safe && !csv_style.on_terminal) return AppendQuoted(text, out);
  std::string shown = csv_style.spreadsheet_safe && LooksLikeFormula(text) ? "'" : "";
  shown += csv_style.on_terminal ? EscapeControls(text) : std::string(text);
  AppendQuoted(shown, out);
}

void AppendCsvValue(TypeFamily family, std::string_view text, std::string& out) {
  if (IsNumber(family)) {
    out += text;
  } else {
    AppendCsvField(text, out);
  }
}

std::string CsvLine(const std::vector<std::string>& fields) {
  std::string line;
  for (const std::string& field : fields) {
    if (!line.empty()) line += ',';
    AppendCsvField(field, line);
  }
  return line + "\n";
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;

    if (text[0] == '"' || text[0] == '\\') out += '\\';
    AppendJsonCharacter(text, out);
  }
  out += '"';
}

std::string JsonString(std::string_view text) {
  std::string json;
  AppendJsonString(text, json);
  return json;
}

std::string JsonStringOrNull(std::string_view text) {
  return text.empty() ? "null" : JsonString(text);
}

void AppendJsonValue(TypeFamily family, std::string& text, std::string& out) {
  if (family == TypeFamily::kFloating && (text == "NaN" || text.ends_with("inf"))) {
    out += text == "NaN" ? "\"NaN\"" : text == "inf" ? "\"Infinity\"" : "\"-Infinity\"";
  } else if (IsNumber(family) || family == TypeFamily::kBoolean) {
    out += text;
    // Readers take bare digits for an integer, which has no negative zero.
    if (family == TypeFamily::kFloating && text.find_first_of(".e") == std::string::npos) {
      out += ".0";
    }
  } else {
    if (family == TypeFamily::kTimestamp) std::ranges::replace(text, ' ', 'T');
    AppendJsonString(text, out);
  }
}

std::string JsonLine(std::string_view json) {
  std::string line;
  while (!json.empty()) AppendJsonCharacter(json, line);
  return line + "\n";
}

std::string JsonObject(const std::vector<JsonMember>& members) {
  std::string json = "{";
  for (const JsonMember& member : members) {
    if (json.size() > 1) json += ',';
    AppendJsonString(member.name, json);
    json.append(":").append(member.json);
  }
  return json + "}";
}

std::string JsonNumber(double value) { return fmt::format("{:.3f}", value); }

}  // namespace drumlin::cli
