// Small text files as people and their editors save them. Stateless.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "drumlin/csv_options.h"

namespace drumlin {

// Told of each reading that is not the plain one. It may be empty.
using OnReadingNotice = std::function<void(const std::string&)>;

// As UTF-8 in which every line ends in a line feed. If the bytes are not text, it throws a kData
// that names the line of `file`, such as "the workload".
std::string DecodeText(std::string_view bytes, TextEncoding encoding, std::string_view file,
                       const OnReadingNotice& on_notice = {});

// A no-break space and a byte order mark count as blanks.
std::string_view TrimBlanks(std::string_view text);

std::string_view WithoutQuotes(std::string_view value);

}  // namespace drumlin
