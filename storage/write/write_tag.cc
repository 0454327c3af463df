#include "storage/write/write_tag.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "storage/partition/frame.h"

namespace drumlin {
namespace {

// The random bytes come first, since caches and object stores spread files by those.
constexpr size_t kTagOffset = 8;
constexpr size_t kCheckOffset = kTagOffset + sizeof(WriteTag::bytes);

FileId WithCheck(FileId id) {
  const uint64_t check = Checksum(std::span(id.bytes).first(kCheckOffset));
  std::memcpy(&id.bytes[kCheckOffset], &check, id.bytes.size() - kCheckOffset);
  return id;
}

WriteTag TagIn(const FileId& id) {
  WriteTag tag;
  std::copy_n(&id.bytes[kTagOffset], tag.bytes.size(), tag.bytes.begin());
  return tag;
}

}  // namespace

WriteTag WriteTag::Random() { return TagIn(FileId::Random()); }

std::optional<WriteTag> WriteTag::OfName(std::string_view name) {
  if (!FileId::IsPartitionName(name)) return std::nullopt;
  FileId id;
  for (size_t i = 0; i < id.bytes.size(); ++i) {
    std::from_chars(name.data() + 2 * i, name.data() + 2 * i + 2, id.bytes[i], 16);
  }
  if (WithCheck(id) != id) return std::nullopt;
  return TagIn(id);
}

FileId WriteTag::NewFileId() const {
  FileId id = FileId::Random();
  std::ranges::copy(bytes, &id.bytes[kTagOffset]);
  return WithCheck(id);
}

std::string WriteTag::LeaseLine() const { return fmt::format("tag {:02x}", fmt::join(bytes, "")); }

}  // namespace drumlin
