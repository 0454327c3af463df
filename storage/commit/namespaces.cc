// The changes that make, clone, drop and undrop a database or a schema.
#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "storage/catalog/objects.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/version_writer.h"

namespace drumlin {
namespace {

// For how long one can be undropped even if none of its tables can.
constexpr int64_t kLeastUndropMicros = kDefaultRetentionDays * kMicrosPerDay;

[[noreturn]] void FailTaken(const NamespaceName& name) {
  Fail(ErrorKind::kBinding, "{} \"{}\" already exists", NounOf(KindOf(name)), DisplayName(name));
}

// A schema's database, or 0.
int64_t RequireParentId(SqliteConnection& sql, const NamespaceName& name) {
  return name.schema ? RequireNamespaceId(sql, {name.database}) : 0;
}

// What is directly in it and was dropped at `dropped_version`, or without one, is live.
std::vector<NamedObject> ListChildren(SqliteConnection& sql, const NamedObject& parent,
                                      std::optional<uint64_t> dropped_version = std::nullopt) {
  if (parent.kind < ObjectKind::kSchema) return {};
  SqliteRows rows = sql.Query(
      parent.kind == ObjectKind::kDatabase
          ? "SELECT 3, schema_id, name FROM schemas WHERE database_id = ? AND dropped_version IS ?"
          : R"(SELECT 0, table_id, name FROM tables WHERE schema_id = ?1 AND dropped_version IS ?2
               UNION ALL
               SELECT 1, view_id, name FROM views WHERE schema_id = ?1 AND dropped_version IS ?2
               UNION ALL
               SELECT 2, stream_id, name FROM streams
               WHERE schema_id = ?1 AND dropped_version IS ?2)",
      parent.id, dropped_version);
  std::vector<NamedObject> children;
  while (rows.Next()) {
    children.push_back({static_cast<ObjectKind>(rows.Integer(0)), rows.Integer(1), rows.Text(2)});
  }
  return children;
}

// Returns the number of tables, views and streams.
size_t DropWithContents(const VersionWriter& writer, const NamedObject& object) {
  size_t count = object.kind < ObjectKind::kSchema ? 1 : 0;
  for (const NamedObject& child : ListChildren(writer.sql, object)) {
    count += DropWithContents(writer, child);
  }
  writer.MarkDropped(object.kind, object.id);
  return count;
}

// Returns the number of tables.
size_t UndropWithContents(const VersionWriter& writer, const NamedObject& object, int64_t parent_id,
                          int64_t dropped_version) {
  const bool is_table = object.kind == ObjectKind::kTable;
  if (is_table && !CanUndrop(writer.sql, object.id, writer.now_micros)) return 0;
  writer.MarkUndropped(object, parent_id);
  size_t count = is_table ? 1 : 0;
  for (const NamedObject& child : ListChildren(writer.sql, object, dropped_version)) {
    count += UndropWithContents(writer, child, object.id, dropped_version);
  }
  return count;
}

int64_t InsertDatabase(const VersionWriter& writer, const std::string& name) {
  writer.sql.Run("INSERT INTO databases (name, folded_name, created_version) VALUES (?, ?, ?)",
                 name, FoldName(name), writer.version);
  return writer.sql.LastInsertedId();
}

int64_t InsertSchema(const VersionWriter& writer, int64_t database_id, const std::string& name) {
  writer.sql.Run(
      "INSERT INTO schemas (database_id, name, folded_name, created_version) VALUES (?, ?, ?, ?)",
      database_id, name, FoldName(name), writer.version);
  const int64_t id = writer.sql.LastInsertedId();
  writer.RecordName(ObjectKind::kSchema, id, database_id, name);
  return id;
}

// Fills a new database or schema with clones of what its source held.
class NamespaceCloner {
 public:
  // Comes before the new one is made, which may replace its source.
  NamespaceCloner(VersionWriter& writer, const CreateNamespaceChange& create);

  void Fill(int64_t clone_id);

 private:
  void CloneTablesAndViews(int64_t from_schema_id, int64_t schema_id);
  void CloneStreams(int64_t from_schema_id, int64_t schema_id);

  VersionWriter& writer_;
  SqliteConnection& sql_;
  const CreateNamespaceChange& create_;
  const NamespaceName& source_;
  const int64_t source_id_;
  const int64_t version_;
  std::map<int64_t, int64_t> table_clones_;  // By the id of their source.
};

NamespaceCloner::NamespaceCloner(VersionWriter& writer, const CreateNamespaceChange& create)
    : writer_(writer),
      sql_(writer.sql),
      create_(create),
      source_(*create.clone_of),
      source_id_(RequireNamespaceId(sql_, source_)),
      version_(create.at ? create.at->version : writer.version - 1) {
  Invariant(KindOf(source_) == KindOf(create.name), "a clone is of its source's kind");
  const int64_t created =
      *sql_.Integer(source_.schema ? "SELECT created_version FROM schemas WHERE schema_id = ?"
                                   : "SELECT created_version FROM databases WHERE database_id = ?",
                    source_id_);
  const std::optional<CommitRecord> first = FindCommit(sql_, std::max<int64_t>(created, 1));
  if (create.at && first && version_ < first->version) {
    Fail(ErrorKind::kBinding,
         "Time Travel data is not available for {} \"{}\": that point is before it was created; "
         "the earliest valid one is TIMESTAMP => '{}', or VERSION => {}",
         NounOf(KindOf(source_)), DisplayName(source_), DescribeTime(first->time_micros),
         first->version);
  }
}

void NamespaceCloner::Fill(int64_t clone_id) {
  std::map<int64_t, int64_t> schema_clones;
  if (source_.schema) {
    schema_clones[source_id_] = clone_id;
  } else {
    for (const NamedObject& schema :
         ListChildrenAt(sql_, ObjectKind::kSchema, source_id_, version_)) {
      schema_clones[schema.id] = InsertSchema(writer_, clone_id, schema.name);
    }
  }
  for (const auto& [from, to] : schema_clones) CloneTablesAndViews(from, to);
  // A stream's table may be in another schema.
  for (const auto& [from, to] : schema_clones) CloneStreams(from, to);
}

void NamespaceCloner::CloneTablesAndViews(int64_t from_schema_id, int64_t schema_id) {
  for (const auto& table : ListChildrenAt(sql_, ObjectKind::kTable, from_schema_id, version_)) {
    if (create_.at) {
      RequireReadable(sql_, table.id, *create_.at, Reach::kRetention, writer_.now_micros);
    }
    table_clones_[table.id] = InsertClone(writer_, {schema_id, table.name}, {table.id, version_},
                                          ReadSummary(sql_, table.id).options);
  }
  for (const auto& view : ListChildrenAt(sql_, ObjectKind::kView, from_schema_id, version_)) {
    ViewDefinition definition = ReadView(sql_, view.id).definition;
    if (SameName(definition.context_database, source_.database) &&
        (!source_.schema || SameName(definition.context_schema, *source_.schema))) {
      definition.context_database = create_.name.database;
      definition.context_schema = create_.name.schema.value_or(definition.context_schema);
    }
    InsertView(writer_, {schema_id, view.name}, definition);
  }
}

void NamespaceCloner::CloneStreams(int64_t from_schema_id, int64_t schema_id) {
  for (const auto& named : ListChildrenAt(sql_, ObjectKind::kStream, from_schema_id, version_)) {
    const StreamSummary stream = ReadStream(sql_, named.id, writer_.now_micros);
    const auto clone = table_clones_.find(stream.table_id);
    const int64_t table_id = clone != table_clones_.end() ? clone->second : stream.table_id;
    InsertStream(writer_, {schema_id, named.name}, {table_id, writer_.version}, stream.append_only);
  }
}

}  // namespace

void Apply(const CreateNamespaceChange& create, VersionWriter& writer) {
  const NamespaceName& name = create.name;
  const ObjectKind kind = KindOf(name);
  const std::string& own_name = name.schema ? *name.schema : name.database;
  if (own_name.empty()) Fail(ErrorKind::kBinding, "a {}'s name cannot be empty", NounOf(kind));
  if (name.schema && SameName(own_name, "INFORMATION_SCHEMA")) {
    Fail(ErrorKind::kBinding, "the name \"{}\" is reserved for the system views", own_name);
  }
  const int64_t parent_id = RequireParentId(writer.sql, name);
  const std::optional<int64_t> old_id = FindNamespaceId(writer.sql, name);
  if (old_id && create.if_exists == IfTableExists::kKeep) return;
  if (old_id && create.if_exists != IfTableExists::kReplace) FailTaken(name);

  std::optional<NamespaceCloner> cloner;
  if (create.clone_of) cloner.emplace(writer, create);
  if (old_id) DropWithContents(writer, {kind, *old_id});
  const int64_t id =
      name.schema ? InsertSchema(writer, parent_id, own_name) : InsertDatabase(writer, own_name);
  if (cloner) {
    cloner->Fill(id);
  } else if (!name.schema) {
    InsertSchema(writer, id, QualifiedName().schema);
  }
}

void Apply(const DropNamespaceChange& drop, VersionWriter& writer) {
  if (drop.if_exists && !FindNamespaceId(writer.sql, drop.name)) return;
  const ObjectKind kind = KindOf(drop.name);
  const size_t contents =
      DropWithContents(writer, {kind, RequireNamespaceId(writer.sql, drop.name)});
  if (drop.restrict && contents > 0) {
    Fail(ErrorKind::kBinding, "cannot drop {} \"{}\" with RESTRICT: it is not empty", NounOf(kind),
         DisplayName(drop.name));
  }
}

void Apply(const UndropNamespaceChange& undrop, VersionWriter& writer) {
  const NamespaceName& name = undrop.name;
  const int64_t parent_id = RequireParentId(writer.sql, name);
  if (FindNamespaceId(writer.sql, name)) FailTaken(name);
  const auto refuse = [&](std::string_view reason) {
    Fail(ErrorKind::kBinding, "{} \"{}\" cannot be undropped: {}", NounOf(KindOf(name)),
         DisplayName(name), reason);
  };
  SqliteRows last = writer.sql.Query(
      R"(SELECT id, name, version, time_micros
         FROM (SELECT schema_id AS id, name, folded_name, dropped_version FROM schemas
               WHERE database_id = ?1 AND dropped_version > created_version
               UNION ALL
               SELECT database_id, name, folded_name, dropped_version FROM databases
               WHERE ?1 = 0 AND dropped_version > created_version)
           JOIN versions ON version = dropped_version
         WHERE folded_name = ?2 ORDER BY version DESC, id DESC LIMIT 1)",
      parent_id, FoldName(name.schema.value_or(name.database)));
  if (!last.Next()) refuse("none of that name was dropped");
  const NamedObject object = {KindOf(name), last.Integer(0), last.Text(1)};
  const bool is_recent = writer.now_micros - last.Integer(3) < kLeastUndropMicros;
  if (UndropWithContents(writer, object, parent_id, last.Integer(2)) == 0 && !is_recent) {
    refuse("its retention has passed");
  }
}

}  // namespace drumlin
