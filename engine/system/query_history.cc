#include "engine/system/query_history.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <utility>

#include "core/utf8.h"
#include "engine/system/log_framing.h"
#include "storage/catalog/side_file_seal.h"

namespace drumlin {
namespace {

constexpr std::string_view kLogSuffix = ".queries";

std::optional<SideFileSeal> SealOf(CatalogFile* catalog) {
  return SideFileSeal::For(catalog, "query history");
}

// In a sealed log, each record is the sealed body of another.
Buffer AsStored(Buffer record, const SideFileSeal& seal) {
  if (!seal.is_on()) return record;
  return WithLogHeader(seal.Seal(record.bytes()).bytes());
}

Buffer Unsealed(Buffer log, const SideFileSeal& seal) {
  if (!seal.is_on()) return log;
  Buffer plain;
  ForEachLogBody(log.bytes(), [&](std::span<const uint8_t> body) {
    if (const auto record = seal.Unseal(body)) plain.Append(record->data(), record->size());
  });
  return plain;
}

// Writers leave a log only when it is full, so all of them agree on the newest without a lock.
bool HasRoom(const PosixFile& log) {
  const struct stat status = log.Status();
  return status.st_nlink > 0 && std::cmp_less(status.st_size, QueryHistory::kLogBytes);
}

}  // namespace

std::string QueryHistory::LogPath(uint64_t number) const {
  return (logs_folder() + '/' + std::to_string(number)).append(kLogSuffix);
}

std::vector<uint64_t> QueryHistory::ListLogs() const {
  std::vector<uint64_t> numbers;
  for (const std::string& name : ListFolder(logs_folder())) {
    uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == std::to_string(number).append(kLogSuffix)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<std::string> QueryHistory::LogPaths() const {
  std::vector<std::string> paths;
  for (const uint64_t number : ListLogs()) paths.push_back(LogPath(number));
  return paths;
}

Buffer QueryHistory::ReadLog(uint64_t number) const {
  const std::optional<PosixFile> log = PosixFile::OpenIfPresent(LogPath(number), O_RDONLY);
  if (!log) return {};
  Buffer bytes(log->Status().st_size);
  bytes.Resize(log->ReadAt(0, {bytes.data(), bytes.size()}));
  return bytes;
}

void QueryHistory::OpenLogWithRoom() {
  log_.reset();
  // Only a DB that Drumlin has written to has leases/.
  if (access(folder_.leases().c_str(), W_OK) != 0) return;
  if (mkdir(logs_folder().c_str(), ACCESSPERMS) != 0 && errno != EEXIST) return;
  const std::vector<uint64_t> logs = ListLogs();
  uint64_t number = logs.empty() ? 0 : logs.back() - 1;
  do {
    log_.emplace(PosixFile::Open(LogPath(++number), O_WRONLY | O_CREAT | O_APPEND));
  } while (!HasRoom(*log_));
  for (const uint64_t old : logs) {
    if (old + kMaxLogs <= number) RemoveFile(LogPath(old));
  }
}

void QueryHistory::Begin(const StatementRecord& record) {
  const std::scoped_lock lock(mutex_);
  running_.push_back(&record);
}

void QueryHistory::End(const StatementRecord& record) noexcept {
  const std::scoped_lock lock(mutex_);
  std::erase(running_, &record);
  try {
    const std::optional<SideFileSeal> seal = SealOf(catalog_);
    if (!seal) return;
    if (!log_ || !HasRoom(*log_)) OpenLogWithRoom();
    if (!log_) return;
    const Buffer encoded = AsStored(EncodeRecord(record), *seal);
    const std::span<const uint8_t> bytes = encoded.bytes();
    log_->Append({&bytes, 1});
  } catch (const std::exception&) {
    log_.reset();
  }
}

void QueryHistory::ForEach(const std::function<void(StatementRecord&)>& visit) const {
  const std::optional<SideFileSeal> seal = SealOf(catalog_);
  if (!seal) return;
  for (const uint64_t number : ListLogs()) {
    DecodeRecords(Unsealed(ReadLog(number), *seal).bytes(), visit);
  }
}

// In place, so that what other processes append meanwhile is kept.
void QueryHistory::Reseal() const {
  const std::optional<SideFileSeal> seal = SealOf(catalog_);
  if (!seal || !seal->is_on()) return;
  for (const uint64_t number : ListLogs()) {
    std::optional<PosixFile> log = PosixFile::OpenIfPresent(LogPath(number), O_WRONLY);
    if (!log) continue;
    Buffer bytes = ReadLog(number);
    ForEachLogBody(bytes.bytes(), [&](std::span<const uint8_t> body) {
      std::optional<Buffer> record = seal->Unseal(body);
      if (!record) return;
      const size_t offset = body.data() - bytes.data() - kLogHeaderBytes;
      const Buffer fresh = AsStored(*std::move(record), *seal);
      std::ranges::copy(fresh.bytes(), bytes.data() + offset);
    });
    log->WriteAt(0, bytes.bytes());
    log->Sync();
  }
}

std::optional<QueryHistory::Start> QueryHistory::FindStart(std::string_view id) const {
  std::string wanted;
  AppendInCase(id, LetterCase::kLower, wanted);
  std::unique_lock lock(mutex_);
  for (const StatementRecord* record : running_) {
    if (record->id == wanted) return Start{record->start_micros};
  }
  lock.unlock();

  const std::optional<SideFileSeal> seal = SealOf(catalog_);
  if (!seal) return std::nullopt;
  std::optional<Start> start;
  for (std::vector<uint64_t> logs = ListLogs(); !start && !logs.empty(); logs.pop_back()) {
    const Buffer log = Unsealed(ReadLog(logs.back()), *seal);
    if (std::string_view(log.As<char>(), log.size()).find(wanted) == std::string::npos) continue;
    DecodeRecords(log.bytes(), [&](const StatementRecord& record) {
      if (record.id == wanted) start = {record.start_micros, record.seen_version};
    });
  }
  return start;
}

}  // namespace drumlin
