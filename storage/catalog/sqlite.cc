#include "storage/catalog/sqlite.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "storage/catalog/catalog_errors.h"
#include "storage/catalog/page_checksums.h"

namespace drumlin {
namespace {

// A commit holds the lock for milliseconds, so a longer wait means that its process is stuck.
constexpr int kBusyTimeoutSeconds = 60;
constexpr int kPrimaryCodeMask = 0xFF;

std::string Uri(std::string_view path, SqliteAccess access) {
  std::string uri = "file://";
  for (const char c : path) {
    uri += c == '%' ? "%25" : c == '?' ? "%3F" : c == '#' ? "%23" : std::string(1, c);
  }
  uri += "?vfs=";
  uri += access == SqliteAccess::kPrivateLog ? ChecksummedVfsWithoutLocks() : ChecksummedVfs();
  if (access == SqliteAccess::kImmutable) uri += "&immutable=1";
  if (access == SqliteAccess::kMemory || access == SqliteAccess::kCopy) uri += "&mode=memory";
  return uri;
}

}  // namespace

SqliteRows::~SqliteRows() { sqlite3_reset(statement_); }

bool SqliteRows::Next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.Check(code);
  return code == SQLITE_ROW;
}

bool SqliteRows::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

int64_t SqliteRows::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string SqliteRows::Text(int column) const {
  const std::span<const uint8_t> bytes = Blob(column);
  return {bytes.begin(), bytes.end()};
}

std::span<const uint8_t> SqliteRows::Blob(int column) const {
  const auto* bytes = static_cast<const uint8_t*>(sqlite3_column_blob(statement_, column));
  if (bytes == nullptr && sqlite3_errcode(sqlite3_db_handle(statement_)) == SQLITE_NOMEM) {
    connection_.Check(SQLITE_NOMEM);
  }
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void SqliteConnection::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

void SqliteConnection::Close::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

SqliteConnection::SqliteConnection(std::string path, SqliteAccess access)
    : path_(std::move(path)), access_(access) {
  const bool writes = access == SqliteAccess::kReadWrite || access == SqliteAccess::kMemory ||
                      access == SqliteAccess::kCopy;
  const int mode = writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(Uri(path_, access).c_str(), &connection,
                                   mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(code);
  Check(sqlite3_extended_result_codes(connection, 1));
  if (access == SqliteAccess::kReadWrite) {
    // It counts only where the file is empty.
    int reserved_bytes = kPageStampBytes;
    Check(sqlite3_file_control(connection, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved_bytes));
  }
  Check(sqlite3_busy_timeout(connection, kBusyTimeoutSeconds * 1000));
  if (access == SqliteAccess::kPrivateLog) {
    KeepLogOnClose();
    RunScript("PRAGMA locking_mode = EXCLUSIVE");
  }
  if (access == SqliteAccess::kCopy) CopyFile();
}

void SqliteConnection::CopyFile() {
  SqliteConnection file(path_, SqliteAccess::kReadWrite);
  // With the file to itself, SQLite keeps the log's index in memory.
  file.RunScript("PRAGMA locking_mode = EXCLUSIVE; BEGIN; PRAGMA user_version");
  sqlite3_backup* const copy =
      sqlite3_backup_init(connection_.get(), "main", file.connection_.get(), "main");
  if (copy == nullptr) Check(sqlite3_errcode(connection_.get()));
  sqlite3_backup_step(copy, /*nPage=*/-1);
  Check(sqlite3_backup_finish(copy));
}

bool SqliteConnection::in_transaction() const {
  return sqlite3_get_autocommit(connection_.get()) == 0;
}

void SqliteConnection::KeepLogOnClose() noexcept {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void SqliteConnection::RunScript(const std::string& sql) {
  Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int64_t SqliteConnection::LastInsertedId() const {
  return sqlite3_last_insert_rowid(connection_.get());
}

int64_t SqliteConnection::RowsChanged() const { return sqlite3_total_changes64(connection_.get()); }

void SqliteConnection::Check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_IOERR_DATA) throw Error(ErrorKind::kCorruption, DescribePageFault(path_));
  std::string reason = sqlite3_errmsg(connection_.get());
  switch (code & kPrimaryCodeMask) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
      Fail(ErrorKind::kConflict, "another process has kept {} locked for too long", path_);
    case SQLITE_NOMEM:
      Fail(ErrorKind::kOutOfMemory, "out of memory while using {}", path_);
    case SQLITE_FULL:
      throw NoRoom("cannot write " + path_ + ": " + std::generic_category().message(ENOSPC),
                   /*refused_write=*/true);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (const int number = sqlite3_system_errno(connection_.get())) {
        reason += " (" + std::generic_category().message(number) + ")";
        if (number == ENOSPC || number == EDQUOT) {
          throw NoRoom("cannot use " + path_ + ": " + reason, /*refused_write=*/false);
        }
      }
      [[fallthrough]];
    case SQLITE_PERM:
    case SQLITE_READONLY:
      Fail(ErrorKind::kIo, "cannot use {}: {}", path_, reason);
    default:
      // The statements are fixed, so a missing table or a broken constraint is the file's fault.
      Fail(ErrorKind::kCorruption, "{} is damaged: {}", path_, reason);
  }
}

sqlite3_stmt* SqliteConnection::Prepare(std::string_view sql) {
  std::unique_ptr<sqlite3_stmt, Close>& prepared = statements_[sql];
  if (prepared == nullptr) {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                             &statement, nullptr));
    prepared.reset(statement);
  }
  return prepared.get();
}

void SqliteConnection::BindInteger(sqlite3_stmt* statement, int index,
                                   std::optional<int64_t> value) {
  Check(value ? sqlite3_bind_int64(statement, index, *value) : sqlite3_bind_null(statement, index));
}

void SqliteConnection::Bind(sqlite3_stmt* statement, int index, std::string_view text) {
  // A null pointer would bind NULL.
  Check(sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                            SQLITE_TRANSIENT, SQLITE_UTF8));
}

void SqliteConnection::Bind(sqlite3_stmt* statement, int index, std::span<const uint8_t> blob) {
  Check(sqlite3_bind_blob64(statement, index, blob.data(), blob.size(), SQLITE_TRANSIENT));
}

}  // namespace drumlin
