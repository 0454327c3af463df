#include "storage/maintenance/leftovers.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/file_generation.h"
#include "storage/catalog/records.h"
#include "storage/catalog/remote_store.h"
#include "storage/id_names.h"
#include "storage/partition/frame.h"
#include "storage/replication/incoming_files.h"
#include "storage/wire.h"
#include "storage/write/lease.h"
#include "storage/write/write_tag.h"

namespace drumlin {
namespace {

bool IsLeaseName(std::string_view name) {
  return std::ranges::count(kLeaseSuffixes, AfterId(name)) > 0;
}

// A copy under another name fails this, as does anything that cannot be read.
bool RecordsOwnName(const Store& store, const std::string& name) {
  try {
    const uint64_t size = store.Size(name);
    if (size < kPartitionHeaderBytes + kPartitionTrailerBytes) return false;
    std::array<uint8_t, kPartitionHeaderBytes> head{};
    store.Read(name, 0, head);
    PartitionFrame::CheckHeader(head);
    std::array<uint8_t, kPartitionTrailerBytes> trailer{};
    store.Read(name, size - trailer.size(), trailer);
    const uint64_t tail_bytes = WireReader(trailer).Fixed<uint32_t>() + trailer.size();
    if (tail_bytes < sizeof(FileId) || head.size() + tail_bytes > size) return false;

    Buffer frame = Buffer::CopyOf(head);
    frame.Resize(head.size() + tail_bytes);
    const std::span<uint8_t> tail(frame.data() + head.size(), tail_bytes);
    store.Read(name, size - tail_bytes, tail);
    const FileId id = PartitionFrame::CheckStored(frame.bytes());
    if (id.PartitionName() != name) return false;
    // The key of a sealed one was lost with its row, or never had one.
    return PartitionFrame::IsSealed(head) ||
           PartitionFrame(id, std::move(frame)).file_bytes() == size;
  } catch (const Error& error) {
    // A store that has gone away says nothing about the file.
    if (error.kind() == ErrorKind::kIo && store.IsRemote()) throw;
    return false;
  }
}

}  // namespace

// The order matters. A write announces a file before it makes it, and gives up its lease only after
// its commit, so a listed file that is still wanted is in a living lease or else in the catalog.
Leftovers::Leftovers(const Storage& storage) {
  const std::string leases = storage.catalog().folder().leases();
  std::unordered_set<std::string> abandoned;
  for (const std::string& name : ListFolder(leases)) {
    if (!IsLeaseName(name)) continue;
    const std::string path = (leases + '/').append(name);
    std::optional<PosixFile> lease = PosixFile::OpenIfPresent(path, O_RDONLY);
    if (!lease || lease->IsLockedElsewhere()) continue;
    dead_lease_bytes_[path] = lease->Status().st_size;
    if (name.ends_with(kWriterSuffix)) abandoned.merge(AnnouncedFiles(*lease));
  }

  const Store& store = storage.store();
  const std::vector<std::string> stored = store.List();
  std::unordered_set<std::string> wanted = FilesBeingWritten(leases);
  if (const auto transaction = storage.catalog().BeginRead()) {
    SqliteConnection& sql = transaction->sql();
    for (SqliteRows rows = sql.Query("SELECT name FROM files"); rows.Next();) {
      wanted.insert(ReadFileId(sql, rows.Blob(0)).PartitionName());
    }
    for (const RetiredFile& file : ReadRetiredFiles(sql)) wanted.insert(file.name.PartitionName());
    for (std::string& name : ReadStrandedFiles(sql, storage.clock().NowMicros())) {
      wanted.insert(std::move(name));
    }
    for (IncomingFile& file : ReadIncomingFiles(sql, storage.clock().NowMicros())) {
      (file.is_spared ? wanted : abandoned).insert(std::move(file.name));
    }
  }

  for (const std::string& name : stored) {
    if (IsAnnounced(wanted, name)) continue;
    const bool is_ours =
        FileId::IsPartitionName(name) &&
        (abandoned.contains(name) || WriteTag::OfName(name) || RecordsOwnName(store, name));
    (is_ours ? orphans_ : foreign_).push_back(name);
  }
  if (orphans_.empty() && foreign_.empty()) return;
  // A write that failed meanwhile has taken its files with it.
  std::vector<std::string> still_stored = store.List();
  std::ranges::sort(still_stored);
  const auto is_gone = [&](const std::string& name) {
    return !std::ranges::binary_search(still_stored, name);
  };
  std::erase_if(orphans_, is_gone);
  std::erase_if(foreign_, is_gone);
}

// A lease is made before it is locked, so a new one can look dead. Removing it under its lock makes
// its maker notice, and make another.
void Leftovers::RemoveDeadLeases() const {
  for (const auto& [path, bytes] : dead_lease_bytes_) {
    std::optional<PosixFile> lease = PosixFile::OpenIfPresent(path, O_RDONLY);
    if (lease && lease->TryLock(LockMode::kExclusive) &&
        std::cmp_equal(lease->Status().st_size, bytes)) {
      RemoveFile(path);
    }
  }
}

}  // namespace drumlin
