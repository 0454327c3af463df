#include "storage/cache/damaged_chunks.h"

#include <fcntl.h>

#include <unordered_map>

#include "storage/cache/chunk_location.h"
#include "storage/cache/dropped_caches.h"
#include "storage/id_names.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

// `suffix` is what follows the id in the file's name.
bool IsDamaged(const std::string& path, const PartitionFrame& frame, std::string_view suffix) {
  for (size_t i = 0; i < frame.entry_count(); ++i) {
    const ChunkLocation chunk(frame.id(), frame.Entry(i));
    if (suffix != '.' + std::to_string(chunk.column_id)) continue;
    const std::optional<PosixFile> file = PosixFile::OpenIfPresent(path, O_RDONLY);
    if (!file) return false;
    Buffer stored(chunk.bytes);
    stored.Resize(file->ReadAt(0, {stored.data(), stored.size()}));
    return !chunk.Matches(stored.bytes());
  }
  return false;
}

}  // namespace

std::vector<std::string> FindDamagedCachedChunks(const DbFolder& folder,
                                                 std::span<const PartitionFrame* const> frames) {
  const std::vector<std::string> caches = ListDiskCaches(folder);
  if (caches.empty()) return {};
  std::unordered_map<std::string, const PartitionFrame*> by_id;
  for (const PartitionFrame* frame : frames) by_id[frame->id().Hex()] = frame;
  std::vector<std::string> damaged;
  for (const std::string& cache : caches) {
    for (const std::string& name : ListFolder(cache)) {
      const std::string_view suffix = AfterId(name);
      const auto frame = by_id.find(name.substr(0, name.size() - suffix.size()));
      std::string path = (cache + '/').append(name);
      if (frame != by_id.end() && IsDamaged(path, *frame->second, suffix)) {
        damaged.push_back(std::move(path));
      }
    }
  }
  return damaged;
}

}  // namespace drumlin
