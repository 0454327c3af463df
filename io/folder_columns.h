// Columns that Hive, Spark and others move out of a file and into its folders' names, as in
// year=2026/region=a%2Fb/part-0.parquet. Stateless.
#pragma once

#include <string>
#include <vector>

#include "core/value.h"
#include "drumlin/csv_options.h"
#include "io/input.h"
#include "io/input_file.h"

namespace drumlin {

// Of the folders above `file`, those that give it columns: each below `root`, which is the file or
// the folder that the user named, and those that lead down to `root` without a gap.
std::vector<std::string> KeyFoldersOf(const std::string& file, const std::string& root);

// Throws kData for a name that is not UTF-8, and for a key with two values.
std::vector<FolderColumn> FolderColumnsOf(const InputFile& file, const CsvOptions& options);

// Whether it is a whole number with leading zeros, which only a column of text keeps.
bool IsPaddedNumber(const FolderColumn& column);

// Throws kData, naming `input`, if it is no value of the type.
Value ValueAs(const FolderColumn& column, Type type, const std::string& input);

}  // namespace drumlin
