#include "storage/spill/spill_space.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/error.h"
#include "storage/db_folder.h"
#include "storage/encryption/cipher.h"
#include "storage/file_id.h"
#include "storage/partition/frame.h"
#include "storage/posix_file.h"
#include "storage/spill/remote_spill.h"
#include "storage/system_temporary_folder.h"

namespace drumlin {

struct SpillArea::State {
  explicit State(SpillOptions given) : options(std::move(given)) {}

  bool TakeLocal(uint64_t bytes) {
    const uint64_t limit = options.local_limit_bytes.value_or(UINT64_MAX);
    uint64_t held = local_bytes;
    while (bytes <= limit - held) {
      if (local_bytes.compare_exchange_weak(held, held + bytes)) return true;
    }
    return false;
  }

  const SpillOptions options;
  std::atomic<uint64_t> local_bytes = 0;
};

namespace {

// Set in the offset of an extent that is in the remote stream.
constexpr uint64_t kRemoteBit = uint64_t{1} << 63;
// A file looks at the disk's free room each time that it grows past a multiple of this.
constexpr uint64_t kBytesPerDiskCheck = uint64_t{4} << 20;
// Objects in memory are outside the budget, so they keep to a small share of the limit.
constexpr uint64_t kLimitPerBufferedByte = 32;
constexpr uint64_t kMostBuffers = 8;

double Mebibytes(uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

std::string ChooseFolder(const std::string& db) {
  return DbFolder(db).IsWritable() ? db : SystemTemporaryFolder();
}

PosixFile OpenUnnamed(const std::string& folder) {
#ifdef O_TMPFILE
  try {
    return PosixFile::Open(folder, O_RDWR | O_TMPFILE | O_EXCL);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Not every file system has them. Any other cause makes the attempt below fail too.
  }
#endif
  const std::string path = folder + "/spill-" + FileId::Random().Hex();
  PosixFile file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL);
  RemoveFile(path);
  return file;
}

bool HasRoom(const std::string& folder, uint64_t bytes) {
  struct statvfs disk = {};
  return statvfs(folder.c_str(), &disk) != 0 || disk.f_bavail * disk.f_frsize >= bytes;
}

class Space final : public SpillSpace {
 public:
  explicit Space(std::shared_ptr<SpillArea::State> area) : area_(std::move(area)) {}

  std::unique_ptr<SpillFile> NewFile() override;
  SpilledBytes written() const override { return {.local = local_, .remote = remote_}; }

  SpillArea::State& area() const { return *area_; }
  void CountLocal(uint64_t bytes) { local_ += bytes; }
  void CountRemote(uint64_t bytes) { remote_ += bytes; }

  // Null if the DB has no store.
  RemoteSpill* Remote() {
    const std::lock_guard lock(mutex_);
    const SpillOptions& options = area_->options;
    if (!has_looked_ && options.open_remote) {
      if (std::shared_ptr<Store> store = options.open_remote()) {
        const uint64_t buffers =
            options.memory_limit_bytes / kLimitPerBufferedByte / options.object_bytes;
        stream_ = std::make_unique<RemoteSpill>(std::move(store), DbFolder(options.folder).leases(),
                                                options.object_bytes,
                                                std::clamp<uint64_t>(buffers, 1, kMostBuffers));
      }
      has_looked_ = true;
    }
    return stream_.get();
  }

 private:
  const std::shared_ptr<SpillArea::State> area_;
  std::atomic<uint64_t> local_ = 0;
  std::atomic<uint64_t> remote_ = 0;
  std::mutex mutex_;
  bool has_looked_ = false;
  std::unique_ptr<RemoteSpill> stream_;
};

class File final : public SpillFile {
 public:
  explicit File(Space& space) : space_(space) {}

  ~File() override {
    local_.reset();
    space_.area().local_bytes -= local_end_;
    if (!holdings_.empty()) remote_.load()->Release(holdings_);
  }

  Extent Write(std::span<const uint8_t> bytes) override {
    return {Put(bytes), bytes.size(), Checksum(bytes)};
  }

  void Read(const Extent& extent, std::span<uint8_t> out) const override {
    Get(extent.offset, out, [&] { return Checksum(out) == extent.checksum; });
  }

  // Gives their offset.
  uint64_t Put(std::span<const uint8_t> bytes) {
    const std::optional<uint64_t> offset = WriteLocally(bytes);
    return offset ? *offset : kRemoteBit | WriteRemotely(bytes);
  }

  template <typename IsSound>
  void Get(uint64_t offset, std::span<uint8_t> out, IsSound is_sound) const {
    if ((offset & kRemoteBit) != 0) {
      remote_.load()->Read(offset & ~kRemoteBit, out);
      if (is_sound()) return;
      Fail(ErrorKind::kIo,
           "a temporary object in the store of {} did not read back as it was written",
           space_.area().options.folder);
    }
    if (local_->ReadAt(offset, out) != out.size() || !is_sound()) {
      Fail(ErrorKind::kIo, "a temporary file in {} did not read back as it was written", folder_);
    }
  }

 private:
  // Empty if there is no room for them.
  std::optional<uint64_t> WriteLocally(std::span<const uint8_t> bytes) {
    if (disk_is_full_ || !space_.area().TakeLocal(bytes.size())) return {};
    const uint64_t offset = local_end_.fetch_add(bytes.size());
    try {
      PosixFile& file = OpenLocal();
      if (offset == 0 || offset % kBytesPerDiskCheck + bytes.size() >= kBytesPerDiskCheck) {
        KeepSpareRoom(bytes.size());
      }
      file.WriteAt(offset, bytes);
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      disk_failure_ = fmt::format("its temporary file failed after {:.1f} MiB ({})",
                                  Mebibytes(offset), error.what());
      disk_is_full_ = true;
      return {};
    }
    space_.CountLocal(bytes.size());
    return offset;
  }

  PosixFile& OpenLocal() {
    const std::lock_guard lock(mutex_);
    if (!local_) {
      folder_ = ChooseFolder(space_.area().options.folder);
      local_.emplace(OpenUnnamed(folder_));
    }
    return *local_;
  }

  void KeepSpareRoom(uint64_t bytes) {
    const SpillOptions& options = space_.area().options;
    if (folder_ != options.folder || HasRoom(folder_, bytes + options.spare_disk_bytes)) return;
    if (space_.Remote() != nullptr) Fail(ErrorKind::kIo, "the disk of {} is nearly full", folder_);
  }

  uint64_t WriteRemotely(std::span<const uint8_t> bytes) {
    try {
      if (RemoteSpill* remote = space_.Remote()) {
        remote_ = remote;
        const uint64_t position = remote->Write(bytes, holdings_);
        space_.CountRemote(bytes.size());
        return position;
      }
    } catch (const Error& error) {
      FailForRoom(std::string(", and it cannot spill to the remote store: ") + error.what());
    }
    FailForRoom("");
  }

  [[noreturn]] void FailForRoom(std::string_view remote_failure) {
    const std::lock_guard lock(mutex_);
    if (disk_is_full_) {
      Fail(ErrorKind::kIo,
           "the statement does not fit in memory, and {}{}; make room on that disk, or raise the "
           "memory limit",
           disk_failure_, remote_failure);
    }
    Fail(ErrorKind::kIo,
         "the statement fits neither in memory nor in the local spill limit of {:.1f} MiB{}; raise "
         "--memory-limit or --local-spill-limit",
         Mebibytes(space_.area().options.local_limit_bytes.value_or(0)), remote_failure);
  }

  Space& space_;
  std::mutex mutex_;
  std::string folder_;
  std::optional<PosixFile> local_;
  std::atomic<uint64_t> local_end_ = 0;
  std::atomic<bool> disk_is_full_ = false;
  std::string disk_failure_;
  std::atomic<RemoteSpill*> remote_ = nullptr;
  RemoteSpill::Holdings holdings_;  // Guarded by `remote_`.
};

// Its key lives and dies with it. An extent's nonce is its number, which is kept only in memory, so
// bytes from another place in the file do not open.
class SealedFile final : public SpillFile {
 public:
  explicit SealedFile(Space& space) : file_(space) {}

  Extent Write(std::span<const uint8_t> bytes) override {
    const uint64_t number = extents_++;
    Buffer sealed(bytes.size() + kTagBytes);
    Numbered{key_, number}.Seal(bytes, sealed.data());
    return {file_.Put(sealed.bytes()), bytes.size(), number};
  }

  void Read(const Extent& extent, std::span<uint8_t> out) const override {
    Buffer sealed(extent.bytes + kTagBytes);
    file_.Get(extent.offset, {sealed.data(), sealed.size()},
              [&] { return Numbered{key_, extent.checksum}.Open(sealed.bytes(), out.data()); });
  }

 private:
  File file_;
  const SecretKey key_ = SecretKey::Random();
  std::atomic<uint64_t> extents_ = 0;
};

std::unique_ptr<SpillFile> Space::NewFile() {
  if (area_->options.sealed) return std::make_unique<SealedFile>(*this);
  return std::make_unique<File>(*this);
}

}  // namespace

SpillArea::SpillArea(SpillOptions options) : state_(std::make_shared<State>(std::move(options))) {}

std::unique_ptr<SpillSpace> SpillArea::NewSpace() const { return std::make_unique<Space>(state_); }

std::unique_ptr<SpillSpace> OpenSpillSpace(std::string folder) {
  return SpillArea({.folder = std::move(folder)}).NewSpace();
}

}  // namespace drumlin
