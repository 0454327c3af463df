#include "storage/catalog/page_checksums.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "storage/catalog/schema.h"

namespace drumlin {
namespace {

// From SQLite's file format.
constexpr int kFileHeaderBytes = 100;
constexpr int kUserVersionOffset = 60;
constexpr int kLogHeaderBytes = 32;
constexpr int kFrameHeaderBytes = 24;  // It begins with the page's number.

constexpr int kStampOffset = kCatalogPageBytes - kPageStampBytes;

// SQLite sums a frame of its log before the page comes here, and drops a frame whose sum is wrong.
// That sum is linear in the page's 32-bit words, so `balance` undoes what `checksum` adds to it.
struct Stamp {
  std::array<uint32_t, 2> Weight() const {
    return {2 * checksum[0] + checksum[1], checksum[0] + checksum[1]};
  }

  std::array<uint32_t, 2> checksum;
  std::array<uint32_t, 2> balance;
};
static_assert(sizeof(Stamp) == kPageStampBytes);

uint64_t ChecksumOf(const uint8_t* page, uint32_t number) {
  return XXH3_64bits_withSeed(page, kStampOffset, number);
}

void StampPage(uint8_t* page, uint32_t number) {
  Stamp stamp{};
  std::memcpy(&stamp, page + kStampOffset, sizeof stamp);
  const std::array<uint32_t, 2> before = stamp.Weight();
  const uint64_t checksum = ChecksumOf(page, number);
  std::memcpy(stamp.checksum.data(), &checksum, sizeof checksum);
  const std::array<uint32_t, 2> after = stamp.Weight();
  for (size_t i = 0; i < stamp.balance.size(); ++i) stamp.balance[i] += before[i] - after[i];
  std::memcpy(page + kStampOffset, &stamp, sizeof stamp);
}

uint32_t BigEndian(const uint8_t* bytes) {
  uint32_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return __builtin_bswap32(number);
}

bool IsWhole(const uint8_t* page, uint32_t number) {
  const uint64_t checksum = ChecksumOf(page, number);
  if (std::memcmp(page + kStampOffset, &checksum, sizeof checksum) == 0) return true;
  // A newer format explains any difference, and is refused by name before a row is read.
  return number == 1 && BigEndian(page + kUserVersionOffset) > kCatalogFormatVersion;
}

struct PageFault {
  bool is_in_log = false;
  bool is_cut = false;
  uint32_t number = 0;
};

thread_local PageFault last_fault;

// The system's own file follows it in memory.
struct File {
  static File& Of(sqlite3_file* file) { return *reinterpret_cast<File*>(file); }
  sqlite3_file* inner() { return reinterpret_cast<sqlite3_file*>(this + 1); }
  int Read(void* out, int bytes, int64_t offset) {
    return inner()->pMethods->xRead(inner(), out, bytes, offset);
  }

  sqlite3_file base;
  bool is_log;
};

// Whether the range is exactly one page of the file, or that of one frame of the log.
bool IsPage(const File& file, int bytes, int64_t offset) {
  if (bytes != kCatalogPageBytes) return false;
  if (!file.is_log) return offset % kCatalogPageBytes == 0;
  return (offset - kLogHeaderBytes) % (kFrameHeaderBytes + kCatalogPageBytes) == kFrameHeaderBytes;
}

int FindNumber(File& file, int64_t page_offset, uint32_t& number) {
  if (!file.is_log) {
    number = static_cast<uint32_t>(page_offset / kCatalogPageBytes + 1);
    return SQLITE_OK;
  }
  std::array<uint8_t, sizeof number> stored{};
  const int code = file.Read(stored.data(), sizeof number, page_offset - kFrameHeaderBytes);
  number = BigEndian(stored.data());
  return code;
}

int ReadPage(File& file, uint8_t* page, int64_t offset) {
  uint32_t number = 0;
  int code = SQLITE_OK;
  // A connection reads page 1 before it has joined the log, so it may meet another's checkpoint.
  for (int attempt = 0; attempt < 2 && code == SQLITE_OK; ++attempt) {
    code = FindNumber(file, offset, number);
    if (code == SQLITE_OK) code = file.Read(page, kCatalogPageBytes, offset);
    if (code == SQLITE_OK && IsWhole(page, number)) return SQLITE_OK;
  }
  if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) return code;
  last_fault = {.is_in_log = file.is_log, .is_cut = code != SQLITE_OK, .number = number};
  return SQLITE_IOERR_DATA;
}

// Some releases read a long value straight from the file, and a damaged header may give any size.
int ReadThroughPages(File& file, uint8_t* out, int bytes, int64_t offset) {
  std::array<uint8_t, kCatalogPageBytes> page{};
  for (int done = 0; done < bytes;) {
    const int skipped = static_cast<int>((offset + done) % kCatalogPageBytes);
    const int code = ReadPage(file, page.data(), offset + done - skipped);
    if (code != SQLITE_OK) return code;
    const int count = std::min(bytes - done, kCatalogPageBytes - skipped);
    std::memcpy(out + done, page.data() + skipped, count);
    done += count;
  }
  return SQLITE_OK;
}

int Read(sqlite3_file* handle, void* out, int bytes, sqlite3_int64 offset) {
  File& file = File::Of(handle);
  if (IsPage(file, bytes, offset)) return ReadPage(file, static_cast<uint8_t*>(out), offset);
  // Whole frames have SQLite's own sums, and the header is read again with its page.
  if (file.is_log || offset + bytes <= kFileHeaderBytes) return file.Read(out, bytes, offset);
  return ReadThroughPages(file, static_cast<uint8_t*>(out), bytes, offset);
}

int Write(sqlite3_file* handle, const void* data, int bytes, sqlite3_int64 offset) {
  File& file = File::Of(handle);
  if (IsPage(file, bytes, offset)) {
    uint32_t number = 0;
    if (const int code = FindNumber(file, offset, number); code != SQLITE_OK) return code;
    // In SQLite's own buffer, since it may write the page again in two parts, to pad the log.
    StampPage(static_cast<uint8_t*>(const_cast<void*>(data)), number);
  }
  return file.inner()->pMethods->xWrite(file.inner(), data, bytes, offset);
}

template <auto kMethod, typename Result, typename... Arguments>
Result Forward(sqlite3_file* handle, Arguments... arguments) {
  sqlite3_file* inner = File::Of(handle).inner();
  return (inner->pMethods->*kMethod)(inner, arguments...);
}

// Version 2 adds shared memory. Version 3 would add mapped pages, which would pass Read by.
constexpr sqlite3_io_methods MethodsOfVersion(int version) {
  using Methods = sqlite3_io_methods;
  Methods methods = {};
  methods.iVersion = version;
  methods.xRead = Read;
  methods.xWrite = Write;
  methods.xClose = Forward<&Methods::xClose>;
  methods.xTruncate = Forward<&Methods::xTruncate>;
  methods.xSync = Forward<&Methods::xSync>;
  methods.xFileSize = Forward<&Methods::xFileSize>;
  methods.xLock = Forward<&Methods::xLock>;
  methods.xUnlock = Forward<&Methods::xUnlock>;
  methods.xCheckReservedLock = Forward<&Methods::xCheckReservedLock>;
  methods.xFileControl = Forward<&Methods::xFileControl>;
  methods.xSectorSize = Forward<&Methods::xSectorSize>;
  methods.xDeviceCharacteristics = Forward<&Methods::xDeviceCharacteristics>;
  methods.xShmMap = Forward<&Methods::xShmMap>;
  methods.xShmLock = Forward<&Methods::xShmLock>;
  methods.xShmBarrier = Forward<&Methods::xShmBarrier>;
  methods.xShmUnmap = Forward<&Methods::xShmUnmap>;
  return methods;
}

constexpr sqlite3_io_methods kMethods = MethodsOfVersion(1);
constexpr sqlite3_io_methods kMethodsWithSharedMemory = MethodsOfVersion(2);

// A copy of one of SQLite's own, but for how it opens files.
struct Vfs {
  Vfs(const char* name, const char* inner_name) : inner(sqlite3_vfs_find(inner_name)) {
    if (inner == nullptr) Fail(ErrorKind::kOutOfMemory, "out of memory while starting SQLite");
    base = *inner;
    base.zName = name;
    base.szOsFile += sizeof(File);
    base.xOpen = Open;
    sqlite3_vfs_register(&base, /*makeDflt=*/0);
  }

  static int Open(sqlite3_vfs* self, const char* name, sqlite3_file* handle, int flags,
                  int* out_flags) {
    sqlite3_vfs* system = reinterpret_cast<Vfs*>(self)->inner;
    if ((flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) {
      return system->xOpen(system, name, handle, flags, out_flags);
    }
    File& file = File::Of(handle);
    file = {.base = {nullptr}, .is_log = (flags & SQLITE_OPEN_WAL) != 0};
    const int code = system->xOpen(system, name, file.inner(), flags, out_flags);
    if (const sqlite3_io_methods* methods = file.inner()->pMethods) {
      const bool shares = methods->iVersion >= 2 && methods->xShmMap != nullptr;
      file.base.pMethods = shares ? &kMethodsWithSharedMemory : &kMethods;
    }
    return code;
  }

  sqlite3_vfs base = {};
  sqlite3_vfs* inner;
};

}  // namespace

const char* ChecksummedVfs() {
  static Vfs vfs("drumlin", "unix");
  return vfs.base.zName;
}

const char* ChecksummedVfsWithoutLocks() {
  static Vfs vfs("drumlin-none", "unix-none");
  return vfs.base.zName;
}

std::string DescribePageFault(const std::string& path) {
  const std::string file = last_fault.is_in_log ? path + "-wal" : path;
  if (last_fault.is_cut) return file + " is damaged: it is cut short";
  return fmt::format("{} is damaged: page {} fails its checksum", file, last_fault.number);
}

}  // namespace drumlin
