// A local file, or an object in a store, that is to be read. A plain value.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace drumlin {

class RemoteObject;

struct InputFile {
  std::string path;  // As the user would write it, for messages.
  uint64_t size_bytes = 0;
  std::shared_ptr<const RemoteObject> remote;  // Null for a local file.
  std::string location;                        // Where a local file is opened, if not at `path`.
  // The names of the folders that give it columns, such as year=2026, from the outermost.
  std::vector<std::string> key_folders;
};

}  // namespace drumlin
