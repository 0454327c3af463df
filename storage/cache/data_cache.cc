#include "storage/cache/data_cache.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.h"
#include "storage/cache/fetcher.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

// What is fetched ahead may take an eighth of the memory, up to enough for every connection.
constexpr size_t kMemoryPerByteAhead = 8;
constexpr size_t kMaxBytesAhead = size_t{256} << 20;

}  // namespace

std::string DiskCacheFolder(const std::string& db_folder, std::string_view warehouse) {
  constexpr size_t kMaxPlainLength = 64;
  const std::string name = FoldName(warehouse);
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
  };
  if (!name.empty() && name.size() <= kMaxPlainLength && std::ranges::all_of(name, is_plain)) {
    return db_folder + "/cache/" + name;
  }
  return fmt::format("{}/cache/named-{:016x}", db_folder, Checksum(AsBytes(name)));
}

DataCache::DataCache(const DataCacheOptions& options)
    : chunks_(std::make_unique<ChunkCache>(options.memory_bytes)),
      disk_(std::make_unique<DiskCache>(options.disk_folder, options.disk_bytes)),
      fetcher_(std::make_unique<Fetcher>(
          *chunks_, *disk_, std::min(options.memory_bytes / kMemoryPerByteAhead, kMaxBytesAhead))) {
}

DataCache::~DataCache() = default;

void DataCache::GiveWay(size_t bytes) noexcept { chunks_->GiveWay(bytes); }

void DataCache::TakeBack(size_t bytes) noexcept { chunks_->TakeBack(bytes); }

void DataCache::ClearMemory() { chunks_->Clear(); }

bool DataCache::Clear() {
  ClearMemory();
  return disk_->Clear();
}

size_t DataCache::memory_bytes() const { return chunks_->held_bytes(); }

uint64_t DataCache::disk_bytes() const { return disk_->held_bytes(); }

}  // namespace drumlin
