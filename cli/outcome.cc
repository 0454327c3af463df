#include "cli/outcome.h"

#include "cli/output.h"
#include "cli/terminal.h"

namespace drumlin::cli {

std::vector<JsonMember> MembersOf(const std::vector<Figure>& figures) {
  std::vector<JsonMember> members;
  members.reserve(figures.size());
  for (const Figure& figure : figures) members.emplace_back(figure.name, figure.json);
  return members;
}

void PrintOutcome(Format format, const std::string& sentence, const std::vector<Figure>& figures,
                  CsvHeader header) {
  if (format == Format::kTable) WriteOutput(EscapeControls(sentence) + "\n");
  if (format == Format::kJson) WriteOutput(JsonObject(MembersOf(figures)) + "\n");
  if (format != Format::kCsv) return;
  CsvRecord record;
  for (const Figure& figure : figures) record.emplace_back(figure.name, figure.csv);
  WriteOutput((header == CsvHeader::kPrint ? CsvNames(record) : "") + CsvValues(record));
}

}  // namespace drumlin::cli
