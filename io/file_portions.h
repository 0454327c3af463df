// The steps of OpenFiles, for a load that several processes share. Stateless.
//
// Each file is described in sections. One process fits all the descriptions to a schema, and cuts
// the rows into shares. Each share is then read on its own, as portions of files.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/file_section.h"
#include "io/load_options.h"

namespace drumlin {

// Counts the rows too. `surveys` are none, or all that SurveyText gave for the file. Throws as
// OpenFiles does.
SectionedFile DescribeSections(const InputFile& file, const LoadOptions& options,
                               std::span<const std::string_view> surveys,
                               const FileProgress& progress);

// As FitSchema of their inputs. Each of `described` is of the same one of `files`.
Schema FitSchema(std::span<const InputFile> files, std::span<SectionedFile> described,
                 const LoadOptions& options);

struct FilePortion {
  size_t file = 0;
  FileSection section;
  uint64_t skipped_rows = 0;  // At its start.
  // After those. Without it, the section is read to its end, and any fault there is found.
  std::optional<uint64_t> taken_rows;
};

struct LoadShare {
  uint64_t first_row = 0;
  uint64_t rows = 0;
  std::vector<FilePortion> portions;
};

// At most `count` shares, in order, of about equally many bytes. Each but the last has a multiple
// of `row_step` rows, and ends as soon after the end of a section as that allows.
std::vector<LoadShare> CutIntoShares(std::span<const SectionedFile> files, size_t count,
                                     uint64_t row_step);

// The rows of `portions`, which number the files as both spans do. `options.target` is the schema
// that those were fitted to.
std::unique_ptr<TableSource> OpenPortions(std::span<const InputFile> files,
                                          std::span<const SectionedFile> described,
                                          std::span<const FilePortion> portions,
                                          const LoadOptions& options);

}  // namespace drumlin
