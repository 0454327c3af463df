// Marks the files that other processes make for one write. They cannot reach its lease, so the
// lease names the tag instead of each file. docs/reference/file_format.md gives the bytes. A plain
// value.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/file_id.h"

namespace drumlin {

// Two writes may draw the same one, so it is a reason to spare a file, and never one to delete it.
struct WriteTag {
  static WriteTag Random();
  // Empty for any name but that of a tagged partition file.
  static std::optional<WriteTag> OfName(std::string_view name);

  // Random but for the tag, and a checksum by which OfName knows it.
  FileId NewFileId() const;
  // What stands for all of its files in a lease.
  std::string LeaseLine() const;

  std::array<uint8_t, 5> bytes = {};
};

}  // namespace drumlin
