#include "engine/system/query_history.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <exception>
#include <utility>

#include "core/error.h"
#include "core/utf8.h"
#include "engine/system/history_files.h"
#include "engine/system/query_log.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

constexpr std::string_view kLogSuffix = ".queries";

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
  return ReadQueryLog(LogPath(number), catalog_).records;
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
    const std::optional<Buffer> stored = AsStored(record, catalog_);
    if (!stored) return;
    if (!log_ || !HasRoom(*log_)) OpenLogWithRoom();
    if (!log_) return;
    const std::span<const uint8_t> bytes = stored->bytes();
    log_->Append({&bytes, 1});
  } catch (const std::exception&) {
    log_.reset();
  }
}

void QueryHistory::ForEach(const std::function<void(StatementRecord&)>& visit) const {
  for (const uint64_t number : ListLogs()) {
    const Buffer log = ReadLog(number);
    BlamingLog(LogPath(number), [&] { DecodeRecords(log.bytes(), visit); });
  }
}

void QueryHistory::Reseal() const {
  for (const std::string& path : LogPaths()) ResealQueryLog(path, catalog_);
}

std::optional<QueryHistory::Start> QueryHistory::FindStart(std::string_view id) const {
  std::string wanted;
  AppendInCase(id, LetterCase::kLower, wanted);
  std::unique_lock lock(mutex_);
  for (const StatementRecord* record : running_) {
    if (record->id == wanted) return Start{record->start_micros};
  }
  lock.unlock();

  std::optional<Start> start;
  std::exception_ptr damage;
  for (std::vector<uint64_t> logs = ListLogs(); !start && !logs.empty(); logs.pop_back()) {
    try {
      const Buffer log = ReadLog(logs.back());
      if (AsText(log.bytes()).find(wanted) == std::string::npos) continue;
      BlamingLog(LogPath(logs.back()), [&] {
        DecodeRecords(log.bytes(), [&](const StatementRecord& record) {
          if (record.id == wanted) start = {record.start_micros, record.seen_version};
        });
      });
    } catch (const Error&) {
      damage = std::current_exception();  // The statement may yet be in another log.
    }
  }
  if (!start && damage) std::rethrow_exception(damage);
  return start;
}

}  // namespace drumlin
