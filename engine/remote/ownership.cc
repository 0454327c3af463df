#include "engine/remote/ownership.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "engine/remote/small_record.h"
#include "storage/file_id.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

constexpr size_t kGenerationDigits = 10;
constexpr size_t kRankLength = kGenerationDigits + 1 + 2 * sizeof(FileId);
constexpr std::string_view kClaim = ".claim";
constexpr std::string_view kOwner = ".owner";
// Contenders can all lose a round. Each then waits up to 255 ms, at random.
constexpr int kRounds = 8;

std::string HostName() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

std::string FileIdentity(const std::string& path) {
  struct statx status = {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) {
    FailWithErrno("look at", path);
  }
  // Alone, an inode's number could well be the same on another machine.
  if ((status.stx_mask & STATX_BTIME) == 0) return fmt::format("{}@{}", status.stx_ino, HostName());
  return fmt::format("{}@{}.{:09}", status.stx_ino, status.stx_btime.tv_sec,
                     status.stx_btime.tv_nsec);
}

// Lowest first.
std::vector<std::string> ListRanks(const Store& owners) {
  std::vector<std::string> names = owners.List();
  std::erase_if(names, [](std::string_view name) {
    return name.size() < kRankLength || name.find_first_not_of("0123456789") != kGenerationDigits ||
           (name.substr(kRankLength) != kClaim && name.substr(kRankLength) != kOwner);
  });
  std::ranges::sort(names);
  return names;
}

std::string HighestOwner(const std::vector<std::string>& ranks) {
  const auto found = std::find_if(ranks.rbegin(), ranks.rend(),
                                  [](const std::string& name) { return name.ends_with(kOwner); });
  return found == ranks.rend() ? "" : *found;
}

bool Contend(Store& owners, const std::string& rank, const std::string& previous,
             std::span<const uint8_t> record) {
  const auto leads_with = [&](std::string_view suffix, const std::string& owner) {
    owners.Write(rank + std::string(suffix), {&record, 1});
    const std::vector<std::string> ranks = ListRanks(owners);
    return !ranks.empty() && ranks.back().starts_with(rank) && HighestOwner(ranks) == owner;
  };
  return leads_with(kClaim, previous) && leads_with(kOwner, rank + std::string(kOwner));
}

}  // namespace

Owner Owner::ForFolder(const std::string& folder, const std::string& catalog_path,
                       std::string database_id) {
  return {std::move(database_id), FolderIdentity(folder, catalog_path), HostName(), folder};
}

std::string FolderIdentity(const std::string& folder, const std::string& catalog_path) {
  return FileIdentity(folder) + '/' + FileIdentity(catalog_path);
}

std::string CurrentOwnerName(const Store& owners) { return HighestOwner(ListRanks(owners)); }

Owner ReadOwner(const Store& owners, const std::string& name) {
  std::vector<uint8_t> bytes(owners.Size(name));
  owners.Read(name, 0, bytes);
  SmallRecord record = DecodeRecord(bytes, {"database_id", "folder_identity", "host", "path"},
                                    owners.Describe(name));
  return {record["database_id"], record["folder_identity"], record["host"], record["path"]};
}

uint64_t GenerationOf(const std::string& owner_name) {
  return std::stoull(owner_name.substr(0, kGenerationDigits));
}

std::optional<std::string> TakeOwnership(Store& owners, const std::string& previous,
                                         const Owner& owner) {
  const std::vector<uint8_t> record = EncodeRecord({{"database_id", owner.database_id},
                                                    {"folder_identity", owner.folder_identity},
                                                    {"host", owner.host},
                                                    {"path", owner.path}});
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<std::string> ranks = ListRanks(owners);
    if (HighestOwner(ranks) != previous) break;
    const FileId id = FileId::Random();
    const uint64_t generation = ranks.empty() ? 1 : GenerationOf(ranks.back()) + 1;
    const std::string rank = fmt::format("{:0{}}-{}", generation, kGenerationDigits, id.Hex());
    const bool has_won = Contend(owners, rank, previous, record);
    if (!has_won) owners.Remove(rank + std::string(kOwner));
    owners.Remove(rank + std::string(kClaim));
    if (has_won) return rank + std::string(kOwner);
    std::this_thread::sleep_for(std::chrono::milliseconds(id.bytes[0]));
  }
  return std::nullopt;
}

}  // namespace drumlin
