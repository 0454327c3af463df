// The two passes over a CSV file, or over a section of it. Stateless. The first works in the
// caller's oneTBB arena.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/csv/decision.h"
#include "io/file_section.h"
#include "io/load_options.h"

namespace drumlin {

struct CsvPlan {
  CsvLayout layout;
  std::vector<CsvColumn> columns;
  uint64_t rows = 0;
  uint64_t text_bytes = 0;
};

// As the options and the start of the file have it.
CsvLayout FirstLayout(const InputFile& source, FileKind kind, const CsvOptions& options,
                      std::vector<std::string>& notices);

// Only a file of uncompressed UTF-8 has any section but the whole.
FileEvidence GatherEvidence(const CsvLayout& layout, const FileSection& section,
                            const std::optional<Schema>& target, const FileProgress& progress);

// All of the first pass, and once more where the text turns out to be Windows-1252.
CsvPlan PlanCsv(const InputFile& source, FileKind kind, const LoadOptions& options,
                const FileProgress& progress, std::vector<std::string>& notices);

std::vector<InputColumn> ColumnsOf(const CsvPlan& plan);

std::unique_ptr<InputReader> ReadCsv(std::shared_ptr<const CsvPlan> plan,
                                     const FileSection& section, const Schema& wanted,
                                     FileProgress progress);

}  // namespace drumlin
