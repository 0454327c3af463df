// A text file's bytes as UTF-8, whatever its encoding. One thread at a time.
#pragma once

#include <memory>

#include "drumlin/csv_options.h"
#include "io/byte_stream.h"

namespace drumlin {

struct TextFile : InputFile {
  TextCompression compression = TextCompression::kNone;
  TextEncoding encoding = TextEncoding::kUtf8;
};

// From a byte-order mark, or from UTF-16's zero bytes. kDetect where the start does not tell.
TextEncoding SniffEncoding(const TextFile& file);

// For a file that is not UTF-8: whether all its other bytes than ASCII read as Western European
// text, and none as damaged UTF-8. Reads the whole file.
bool LooksLikeWindows1252(const TextFile& file);

// UTF-8 passes through unchecked, with any byte-order mark.
std::unique_ptr<ByteStream> OpenTextStream(const TextFile& file);

}  // namespace drumlin
