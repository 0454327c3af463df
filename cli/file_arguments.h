// The flags that say how files are read, which several commands share. As in flags.h, each writes
// to a target that must outlive the parse. One thread at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/flags.h"
#include "drumlin/csv_options.h"

namespace drumlin::cli {

void AddNoFolderColumns(CLI::App& app, bool& folder_columns);

void AddDelimiter(CLI::App& app, std::optional<char>& delimiter);
void AddSkipRows(CLI::App& app, std::optional<uint64_t>& skip_rows);
CLI::Option* AddEncoding(CLI::App& app, TextEncoding& encoding);
void AddSpelling(CLI::App& app, TextEncoding& encoding, DateOrder& date_order,
                 DecimalMark& decimal_mark);

// The last three, in a group that is named for `file`, such as "WORKLOAD".
void AddTextOptions(CLI::App& app, const std::string& file, TextOptions& options);

}  // namespace drumlin::cli
