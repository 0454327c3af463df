// The file formats, and how a name or a file's first bytes tell them apart. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_file.h"

namespace drumlin {

enum class FileFormat : uint8_t { kParquet, kCsv, kTsv, kArrowFile, kArrowStream };

// Around a whole file of text.
enum class TextCompression : uint8_t { kNone, kGzip, kZstd };

struct FileKind {
  FileFormat format = FileFormat::kCsv;
  TextCompression compression = TextCompression::kNone;
};

// For messages.
inline constexpr std::string_view kKnownExtensions =
    ".parquet, .csv, .tsv (also with .gz or .zst), .arrow and .arrows";

std::optional<FileKind> KindByExtension(std::string_view path);

// By its extension, or else by its first bytes. Throws kIo.
std::optional<FileKind> KindOfDataFile(const InputFile& file);

// For a file that the user named, which may also be text under a vague name such as .txt.
// Throws kUnsupported where nothing tells.
FileKind KindOfNamedFile(const InputFile& file);

}  // namespace drumlin
