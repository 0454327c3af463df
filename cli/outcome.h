// What a command other than sql prints when it is done: a sentence for people, or one record for
// programs. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.h"
#include "cli/csv_record.h"
#include "cli/data_text.h"

namespace drumlin::cli {

struct Figure {
  static Figure Text(std::string_view name, const std::string& text) {
    return {name, CsvText(text), JsonString(text)};
  }
  static Figure Null(std::string_view name) { return {name, "", "null"}; }
  static Figure TextOrNull(std::string_view name, const std::string& text) {
    return text.empty() ? Null(name) : Text(name, text);
  }
  static Figure Bare(std::string_view name, const std::string& text) { return {name, text, text}; }
  static Figure Count(std::string_view name, uint64_t count) {
    return Bare(name, std::to_string(count));
  }
  static Figure Files(std::string_view name, const std::vector<std::string>& paths) {
    return {name, std::to_string(paths.size()), JsonArray(paths, JsonString)};
  }

  std::string_view name;
  std::string csv;  // Quoted already.
  std::string json;
};

std::vector<JsonMember> MembersOf(const std::vector<Figure>& figures);

// A CSV record that follows another of its kind has no header.
enum class CsvHeader : uint8_t { kPrint, kOmit };

void PrintOutcome(Format format, const std::string& sentence, const std::vector<Figure>& figures,
                  CsvHeader header = CsvHeader::kPrint);

}  // namespace drumlin::cli
