// A CSV file in sections, so that both passes over it can be shared out. Stateless.
//
// Only a scan from the start can tell a line end from one within quotes, so CutText makes one. It
// hops from quote to quote, and looks at no field.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_section.h"
#include "io/load_options.h"

namespace drumlin {

// `count` cuts of about equal size, some of which may hold no row. None of them says anything
// unless the file is text in uncompressed UTF-8, with a sound start.
std::vector<std::string> CutText(const InputFile& file, const LoadOptions& options, size_t count,
                                 const FileProgress& progress);

// The first pass over one of those. A fault in the text is part of the outcome.
std::string SurveyText(const InputFile& file, const LoadOptions& options, std::string_view cut,
                       const FileProgress& progress);

// From the surveys of all cuts, in order. Where they do not settle it, it makes the first pass
// itself, and the file has one section.
SectionedFile DescribeCsvSections(const InputFile& source, FileKind kind,
                                  const LoadOptions& options,
                                  std::span<const std::string_view> surveys,
                                  const FileProgress& progress);

std::unique_ptr<InputReader> ReadCsvSection(const InputFile& source, std::string_view details,
                                            const FileSection& section, const Schema& wanted,
                                            const LoadOptions& options);

}  // namespace drumlin
