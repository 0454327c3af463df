// A connection to an SQLite file, whose failures are Errors that name the file.
// One thread at a time.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace drumlin {

class Keyring;
class SqliteConnection;

// The result of a query. Its text cannot run again on the connection while this lives.
class SqliteRows {
 public:
  SqliteRows(const SqliteRows&) = delete;
  SqliteRows& operator=(const SqliteRows&) = delete;
  ~SqliteRows();

  // Moves to the next row, if there is one.
  bool Next();

  bool IsNull(int column) const;
  int64_t Integer(int column) const;
  uint64_t Count(int column) const { return static_cast<uint64_t>(Integer(column)); }
  std::string Text(int column) const;
  // Valid until Next.
  std::span<const uint8_t> Blob(int column) const;

 private:
  friend class SqliteConnection;
  SqliteRows(const SqliteConnection& connection, sqlite3_stmt* statement)
      : connection_(connection), statement_(statement) {}

  template <typename T>
  std::vector<T> Collect(T (SqliteRows::*get)(int) const) {
    std::vector<T> values;
    while (Next()) values.push_back((this->*get)(0));
    return values;
  }

  const SqliteConnection& connection_;
  sqlite3_stmt* statement_;
};

enum class SqliteAccess : uint8_t {
  kReadWrite,
  kReadOnly,
  // These two take no lock and make no side file.
  kImmutable,   // Ignores a write-ahead log.
  kPrivateLog,  // Reads the log through an index of its own, in memory.
  kMemory,      // A new, empty database. The path only names it in messages.
  kCopy,        // A copy of the file in memory, which needs no room on the file's disk.
};

class SqliteConnection {
 public:
  // The file must exist. `path` is absolute.
  SqliteConnection(std::string path, SqliteAccess access);

  const std::string& path() const { return path_; }
  SqliteAccess access() const { return access_; }
  bool in_transaction() const;

  // Those of the catalog that it reads. They must outlive it, and may be null for a plain one.
  Keyring* keys() const { return keys_; }
  void set_keys(Keyring* keys) { keys_ = keys; }

  // Otherwise the last connection to close moves the write-ahead log into the file.
  void KeepLogOnClose() noexcept;

  // Any number of statements, with no parameters.
  void RunScript(const std::string& sql);

  // One statement, which stays prepared. `sql` is a literal, and `parameters` fill its ?s.
  template <typename... Parameters>
  SqliteRows Query(std::string_view sql, const Parameters&... parameters) {
    sqlite3_stmt* statement = Prepare(sql);
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, parameters), ...);
    return {*this, statement};
  }

  template <typename... Parameters>
  void Run(std::string_view sql, const Parameters&... parameters) {
    Query(sql, parameters...).Next();
  }

  // The first column of the first row, if there is a row.
  template <typename... Parameters>
  std::optional<int64_t> Integer(std::string_view sql, const Parameters&... parameters) {
    SqliteRows rows = Query(sql, parameters...);
    return rows.Next() ? std::optional(rows.Integer(0)) : std::nullopt;
  }

  // The first column of every row.
  template <typename... Parameters>
  std::vector<int64_t> Integers(std::string_view sql, const Parameters&... parameters) {
    return Query(sql, parameters...).Collect(&SqliteRows::Integer);
  }
  template <typename... Parameters>
  std::vector<std::string> Texts(std::string_view sql, const Parameters&... parameters) {
    return Query(sql, parameters...).Collect(&SqliteRows::Text);
  }

  int64_t LastInsertedId() const;
  // Inserted, updated or deleted since the connection was opened.
  int64_t RowsChanged() const;

 private:
  friend class SqliteRows;
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void CopyFile();
  void Check(int code) const;
  sqlite3_stmt* Prepare(std::string_view sql);

  void BindInteger(sqlite3_stmt* statement, int index, std::optional<int64_t> value);
  void Bind(sqlite3_stmt* statement, int index, std::string_view text);
  void Bind(sqlite3_stmt* statement, int index, std::span<const uint8_t> blob);
  void Bind(sqlite3_stmt* statement, int index, std::integral auto value) {
    BindInteger(statement, index, static_cast<int64_t>(value));
  }
  void Bind(sqlite3_stmt* statement, int index, std::optional<uint64_t> value) {
    BindInteger(statement, index, value);
  }

  std::string path_;
  SqliteAccess access_;
  Keyring* keys_ = nullptr;
  std::unique_ptr<sqlite3, Close> connection_;
  std::unordered_map<std::string_view, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace drumlin
