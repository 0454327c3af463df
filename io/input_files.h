// Turns the paths, folders and globs that a user names into the files to load. Stateless.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.h"

namespace drumlin {

class SpooledPipes;

struct FileSearch {
  // Whether to fill InputFile::key_folders.
  bool folder_columns = true;
  // Gets the files in a folder that are passed over, as they are of no known format.
  std::vector<std::string>* ignored = nullptr;
  // What stands in for each pattern that names a pipe. Any other pipe is an error.
  const SpooledPipes* pipes = nullptr;
};

// The files of each pattern in turn, each file once. A folder is searched recursively; a glob takes
// *, ?, [...] and **. Their files come sorted, with runs of digits in numeric order, and without
// hidden names such as .crc and _SUCCESS. Throws kIo if a pattern gives no file.
// A pattern may be an s3:// URL, where a folder is a prefix that ends at a slash.
std::vector<InputFile> FindInputFiles(std::span<const std::string> patterns,
                                      const FileSearch& search = {});

// Calls `work` for each of `count` files on the caller's oneTBB arena, each thread on one at a
// time. Of several that fail it throws the first one's error, whichever thread is quicker.
void ForEachFile(size_t count, const std::function<void(size_t)>& work);

}  // namespace drumlin
