#include "storage/replication/file_copy.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include "core/error.h"
#include "storage/partition/partition_file.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

// Enough to keep a disk busy while checksums are computed, or to hide a store's round trips.
constexpr size_t kLocalCopiesAtOnce = 2;
constexpr size_t kRemoteCopiesAtOnce = 8;

// Reads the whole file into `bytes`. Throws kCorruption unless it is the one that `frame` is of.
void ReadVerified(const Store& store, const PartitionFrame& frame, Buffer& bytes) {
  const std::string name = frame.id().PartitionName();
  bytes.Resize(frame.file_bytes());
  const bool has_size = store.Size(name) == bytes.size();
  if (has_size) store.Read(name, 0, {bytes.data(), bytes.size()});
  const std::span<const uint8_t> file = bytes.bytes();
  if (!has_size || !std::ranges::equal(file.first(frame.head().size()), frame.head()) ||
      !std::ranges::equal(file.last(frame.tail().size()), frame.tail())) {
    VerifyPartitionFile(store, frame);  // For the exact reason.
    Fail(ErrorKind::kCorruption, "{} is damaged: it changed as it was read", store.Describe(name));
  }
  Blaming([&] { return store.Describe(name); },
          [&] {
            for (size_t i = 0; i < frame.entry_count(); ++i) {
              const FooterEntry entry = frame.Entry(i);
              if (Checksum(file.subspan(entry.offset, entry.stored_bytes)) == entry.checksum)
                continue;
              Fail(ErrorKind::kCorruption, "the chunk of column id {} fails its checksum",
                   entry.column_id);
            }
          });
}

bool IsWhole(const Store& store, const PartitionFrame& frame, Buffer& bytes) {
  try {
    ReadVerified(store, frame, bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption && error.kind() != ErrorKind::kUnsupported) throw;
    return false;
  }
}

// A system may drop what it has failed to sync, keep it in its cache all the same, and report the
// next sync as done. Only writing it again gets it to the disk. That is done in place, as a reader
// may have the file.
void WriteOverItself(const Store& store, const std::string& name, const Buffer& bytes) {
  if (!store.IsRemote()) PosixFile::Open(store.Describe(name), O_WRONLY).WriteAt(0, bytes.bytes());
}

Arrival CopyFile(const Store& from, Store& to, const PartitionFrame& frame, bool is_stored,
                 Buffer& bytes) {
  const std::string name = frame.id().PartitionName();
  if (is_stored) {
    if (IsWhole(to, frame, bytes)) {
      WriteOverItself(to, name, bytes);
      return Arrival::kFoundWhole;
    }
    to.Remove(name);
  }
  ReadVerified(from, frame, bytes);
  const std::span<const uint8_t> whole = bytes.bytes();
  to.Write(name, {&whole, 1});
  ReadVerified(to, frame, bytes);
  return Arrival::kCopied;
}

}  // namespace

void CopyPartitionFiles(const Store& from, Store& to, const PartitionRecords& files,
                        const std::unordered_set<std::string>& stored, MemoryBudget& memory,
                        const std::function<void(size_t, Arrival)>& on_file) {
  if (files.empty()) return;
  size_t largest_bytes = 0;
  for (const auto& file : files) largest_bytes = std::max(largest_bytes, file->frame.file_bytes());
  const size_t most = from.IsRemote() || to.IsRemote() ? kRemoteCopiesAtOnce : kLocalCopiesAtOnce;
  const size_t copiers =
      std::clamp<size_t>(memory.free_bytes() / 2 / largest_bytes, 1, std::min(most, files.size()));
  Reservation reservation(memory, "copying a partition file");
  reservation.Resize(copiers * largest_bytes);

  std::atomic<size_t> next = 0;
  std::mutex mutex;
  const auto copy = [&] {
    try {
      Buffer bytes(largest_bytes);
      for (size_t i = next++; i < files.size(); i = next++) {
        const PartitionFrame& frame = files[i]->frame;
        const Arrival arrival =
            CopyFile(from, to, frame, stored.contains(frame.id().PartitionName()), bytes);
        const std::scoped_lock lock(mutex);
        on_file(i, arrival);
      }
    } catch (...) {
      next = files.size();
      throw;
    }
  };
  // Not oneTBB's threads: these mostly wait, and queries need those.
  std::vector<std::future<void>> others;
  others.reserve(copiers);
  for (size_t i = 1; i < copiers; ++i) others.push_back(std::async(std::launch::async, copy));
  copy();
  for (std::future<void>& other : others) other.get();
}

}  // namespace drumlin
