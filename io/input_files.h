// Turns the paths, folders and globs that a user names into the files to load. Stateless.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.h"

namespace drumlin {

// The files of each pattern in turn, each file once. A folder is searched recursively; a glob takes
// *, ?, [...] and **. Their files come sorted, with runs of digits in numeric order, and without
// names that start with '.' or '_'. Files in a folder whose extension is of no known format are
// passed over, and added to `ignored` if it is given. Throws kIo if a pattern gives no file.
// A pattern may be an s3:// URL, where a folder is a prefix that ends at a slash.
std::vector<InputFile> FindInputFiles(std::span<const std::string> patterns,
                                      std::vector<std::string>* ignored = nullptr);

// Calls `work` for each of `count` files on the caller's oneTBB arena, each thread on one at a
// time. Of several that fail it throws the first one's error, whichever thread is quicker.
void ForEachFile(size_t count, const std::function<void(size_t)>& work);

}  // namespace drumlin
