// The syntax trees of the statements that make, change, list and drop objects. Immutable once
// parsed. `or_replace` and `if_not_exists` are never both set.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "planner/syntax/query.h"

namespace drumlin::syntax {

// Every object's name is a TableName: of one part for a database, and up to two for a schema.
enum class ObjectKind : uint8_t { kTable, kView, kStream, kSchema, kDatabase };

enum class Persistence : uint8_t { kPermanent, kTransient, kTemporary };

// CLONE source [AT | BEFORE (...)]
struct CloneSource {
  TableName source;
  std::optional<TimePoint> point;
};

struct Days {
  int count = 0;  // From 0 to 90.
  size_t position = 0;
};

// Each is empty unless the statement sets it.
struct TableProperties {
  std::optional<uint64_t> partition_rows;  // At least 1.
  std::optional<Name> compression;         // AUTO, NONE, LZ4 or ZSTD, in capitals.
  std::optional<Days> retention_days;      // DATA_RETENTION_TIME_IN_DAYS.
  std::optional<Days> max_extension_days;  // MAX_DATA_EXTENSION_TIME_IN_DAYS.
};

enum class TableProperty : uint8_t {
  kPartitionRows,
  kCompression,
  kRetentionDays,
  kMaxExtensionDays
};

// What follows CLUSTER BY, as it was written.
struct KeyText {
  std::string text;
  size_t position = 0;
};

struct ColumnDefinition {
  Name name;
  std::optional<Type> type;  // Empty only with AS SELECT, which then gives the type.
  bool not_null = false;
};

// It has `like`, or `clone`, or else columns, a query or both.
struct CreateTable {
  TableName table;
  bool or_replace = false;
  bool if_not_exists = false;
  Persistence persistence = Persistence::kPermanent;
  std::vector<ColumnDefinition> columns;
  QueryPtr query;
  std::optional<TableName> like;
  std::optional<CloneSource> clone;
  std::optional<KeyText> cluster_by;
  TableProperties properties;
};

// CREATE DATABASE or SCHEMA.
struct CreateNamespace {
  ObjectKind kind = ObjectKind::kSchema;
  TableName name;
  bool or_replace = false;
  bool if_not_exists = false;
  bool transient = false;
  std::optional<CloneSource> clone;
};

struct CreateView {
  TableName name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::vector<Name> columns;  // Empty if the query names them.
  QueryPtr query;
  std::string text;  // Of the query, as it was written. ParseStatement gives `query` from it.
};

struct CreateStream {
  TableName name;
  bool or_replace = false;
  bool if_not_exists = false;
  TableName source;       // The table, or with `is_clone` the stream.
  bool is_clone = false;  // It then has none of what follows.
  std::optional<TimePoint> point;
  bool append_only = false;
  bool show_initial_rows = false;
};

// Of a session or a warehouse. The parser does not know which settings exist.
struct Setting {
  Name name;
  // A boolean, a number, NULL, or a VARCHAR for a string or a bare word. Empty for UNSET.
  std::optional<Value> value;
  size_t value_position = 0;
};

struct AddColumns {
  std::vector<ColumnDefinition> columns;  // Each has a type.
  bool if_not_exists = false;
};

struct DropColumns {
  std::vector<Name> columns;
  bool if_exists = false;
};

struct RenameColumn {
  Name column;
  Name new_name;
};

// It has a type, `not_null` or both.
struct ColumnAlteration {
  Name column;
  std::optional<Type> type;
  std::optional<bool> not_null;
};

struct AlterColumns {
  std::vector<ColumnAlteration> columns;
};

struct RenameTable {
  TableName new_name;
};

struct SwapTable {
  TableName other;
};

struct SetProperties {
  TableProperties properties;
};

struct UnsetProperties {
  std::vector<TableProperty> properties;
};

struct ClusterBy {
  KeyText key;
};

struct DropClusteringKey {};

// SUSPEND RECLUSTER or RESUME RECLUSTER.
struct SuspendRecluster {
  bool suspended = true;
};

// RECLUSTER [MAX_SIZE = bytes]
struct Recluster {
  std::optional<uint64_t> budget_bytes;
};

struct AlterTable {
  using Action = std::variant<AddColumns, DropColumns, RenameColumn, AlterColumns, RenameTable,
                              SwapTable, SetProperties, UnsetProperties, ClusterBy,
                              DropClusteringKey, SuspendRecluster, Recluster>;

  TableName table;
  bool if_exists = false;
  Action action;
};

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
  bool if_exists = false;
  bool restrict = false;  // A schema or database that is not empty is then an error.
};

// Of a table, a schema or a database.
struct Undrop {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
};

// Of a schema or a database. Without either word, one part names a database and two a schema.
struct Use {
  ObjectKind kind = ObjectKind::kDatabase;
  TableName name;
};

struct Show {
  // After IN. Without a keyword, a name is a schema's, but a database's in SHOW SCHEMAS.
  enum class Scope : uint8_t { kDefault, kAccount, kDatabase, kSchema };

  ObjectKind kind = ObjectKind::kTable;
  bool history = false;             // Also the dropped tables, schemas or databases.
  std::optional<std::string> like;  // A pattern that ignores case.
  Scope scope = Scope::kDefault;
  std::optional<TableName> scope_name;  // Empty for the session's database or schema.
};

// Of a table, a view or a stream.
struct Describe {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
};

}  // namespace drumlin::syntax
