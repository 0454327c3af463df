// The quoting of CSV and JSON, the two formats for programs. Stateless, but for the style of
// CSV, which is set once before anything is printed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/result.h"

namespace drumlin::cli {

bool IsNumber(TypeFamily family);

struct CsvStyle {
  bool spreadsheet_safe = false;  // As in ExportSettings.
  bool on_terminal = false;       // Control characters are then spelt out.
};
void SetCsvStyle(CsvStyle style);

// Text, quoted where it must be, and when empty: a bare empty field stands for NULL.
void AppendCsvField(std::string_view text, std::string& out);
// A value that is not NULL, from its `text`.
void AppendCsvValue(TypeFamily family, std::string_view text, std::string& out);
std::string CsvLine(const std::vector<std::string>& fields);

// A byte that is not UTF-8, as a file's name may hold, becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);
std::string JsonString(std::string_view text);
std::string JsonStringOrNull(std::string_view text);  // Null if it is empty.
// A value that is not NULL, from its `text`, which this may change.
void AppendJsonValue(TypeFamily family, std::string& text, std::string& out);
// The library's one line of JSON with its end, and with escapes for what would steer a terminal.
std::string JsonLine(std::string_view json);

// `json` is JSON already. Values stay text, as a JSON library's numbers could not hold 38 digits.
struct JsonMember {
  JsonMember(std::string_view name, std::string json) : name(name), json(std::move(json)) {}
  JsonMember(std::string_view name, uint64_t count) : name(name), json(std::to_string(count)) {}

  std::string_view name;
  std::string json;
};
std::string JsonObject(const std::vector<JsonMember>& members);

template <typename Item, typename ToJson>
std::string JsonArray(const std::vector<Item>& items, ToJson to_json) {
  std::string json = "[";
  for (const Item& item : items) json.append(json.size() > 1 ? "," : "").append(to_json(item));
  return json + "]";
}

inline std::string JsonBoolean(bool value) { return value ? "true" : "false"; }

// To three decimals.
std::string JsonNumber(double value);

}  // namespace drumlin::cli
