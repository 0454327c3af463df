#include "io/file_format.h"

#include <algorithm>
#include <array>

#include "core/ascii.h"
#include "core/error.h"
#include "io/byte_stream.h"

namespace drumlin {
namespace {

using std::string_view_literals::operator""sv;

template <typename T>
struct Sign {
  std::string_view text;
  T meaning;
};

constexpr Sign<FileFormat> kFormatExtensions[] = {
    {"parquet", FileFormat::kParquet}, {"parq", FileFormat::kParquet},
    {"pq", FileFormat::kParquet},      {"csv", FileFormat::kCsv},
    {"tsv", FileFormat::kTsv},         {"tab", FileFormat::kTsv},
    {"arrow", FileFormat::kArrowFile}, {"feather", FileFormat::kArrowFile},
    {"ipc", FileFormat::kArrowFile},   {"arrows", FileFormat::kArrowStream}};
constexpr Sign<TextCompression> kCompressionExtensions[] = {{"gz", TextCompression::kGzip},
                                                            {"zst", TextCompression::kZstd},
                                                            {"zstd", TextCompression::kZstd}};
constexpr std::string_view kVagueExtensions[] = {"", "txt", "dat", "data", "tbl", "psv"};

constexpr Sign<FileFormat> kFormatMagic[] = {{"PAR1\x15", FileFormat::kParquet},
                                             {"ARROW1\0\0"sv, FileFormat::kArrowFile},
                                             {"\xFF\xFF\xFF\xFF", FileFormat::kArrowStream}};
constexpr Sign<TextCompression> kCompressionMagic[] = {
    {"\x1F\x8B", TextCompression::kGzip}, {"\x28\xB5\x2F\xFD", TextCompression::kZstd}};

std::string_view ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : path.substr(dot + 1);
}

// Cuts the extension off `path` if `signs` has it.
template <typename T, size_t N>
std::optional<T> TakeExtension(std::string_view& path, const Sign<T> (&signs)[N]) {
  for (const auto& [extension, meaning] : signs) {
    if (!EqualsIgnoringAsciiCase(ExtensionOf(path), extension)) continue;
    path.remove_suffix(extension.size() + 1);
    return meaning;
  }
  return {};
}

template <typename T, size_t N>
std::optional<T> FindMagic(const InputFile& file, const Sign<T> (&signs)[N]) {
  std::array<char, 8> bytes;
  const size_t size = OpenByteStream(file, TextCompression::kNone)->Read(bytes);
  for (const auto& [magic, meaning] : signs) {
    if (std::string_view(bytes.data(), size).starts_with(magic)) return meaning;
  }
  return {};
}

bool IsText(FileFormat format) { return format == FileFormat::kCsv || format == FileFormat::kTsv; }

}  // namespace

std::optional<FileKind> KindByExtension(std::string_view path) {
  const std::optional<TextCompression> compression = TakeExtension(path, kCompressionExtensions);
  const std::optional<FileFormat> format = TakeExtension(path, kFormatExtensions);
  if (!format || (compression && !IsText(*format))) return {};
  return FileKind{*format, compression.value_or(TextCompression::kNone)};
}

std::optional<FileKind> KindOfDataFile(const InputFile& file) {
  if (const std::optional<FileKind> kind = KindByExtension(file.path)) return kind;
  if (const std::optional<FileFormat> format = FindMagic(file, kFormatMagic)) return {{*format}};
  return {};
}

FileKind KindOfNamedFile(const InputFile& file) {
  const std::string& path = file.path;
  std::optional<FileKind> kind = KindByExtension(path);
  // Its footer may be all that is wanted, so a look at its start could double the requests.
  if (file.remote != nullptr && kind && kind->format == FileFormat::kParquet) return *kind;
  // Content outranks the name: Arrow's two formats share extensions, and downloads often lose
  // their compression but not their .gz.
  if (const std::optional<FileFormat> format = FindMagic(file, kFormatMagic)) return {*format};
  if (!kind) {
    std::string_view stem = path;
    TakeExtension(stem, kCompressionExtensions);
    const auto matches = [&](std::string_view vague) {
      return EqualsIgnoringAsciiCase(ExtensionOf(stem), vague);
    };
    if (std::ranges::none_of(kVagueExtensions, matches)) {
      Fail(ErrorKind::kUnsupported, "{}: unknown format; the known extensions are {}", path,
           kKnownExtensions);
    }
    kind.emplace();
  }
  kind->compression = FindMagic(file, kCompressionMagic).value_or(TextCompression::kNone);
  return *kind;
}

}  // namespace drumlin
