#include "storage/file_id.h"

#include <unistd.h>

#include <algorithm>

#include "storage/id_names.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::string_view kPartitionSuffix = ".partition";

}  // namespace

FileId FileId::Random() {
  FileId id;
  if (getentropy(id.bytes.data(), id.bytes.size()) != 0) FailWithErrno("draw", "a file name");
  return id;
}

std::optional<FileId> FileId::FromBytes(std::span<const uint8_t> bytes) {
  FileId id;
  if (bytes.size() != id.bytes.size()) return std::nullopt;
  std::ranges::copy(bytes, id.bytes.begin());
  return id;
}

std::string FileId::Hex() const {
  std::string hex;
  for (const uint8_t byte : bytes) hex.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return hex;
}

std::string FileId::PartitionName() const { return Hex().append(kPartitionSuffix); }

bool FileId::IsPartitionName(std::string_view name) { return AfterId(name) == kPartitionSuffix; }

}  // namespace drumlin
