// The changes that make a view or a stream, and advance a stream.
#include "core/error.h"
#include "core/names.h"
#include "storage/catalog/objects.h"
#include "storage/catalog/sealed_values.h"
#include "storage/catalog/timeline.h"
#include "storage/commit/version_writer.h"

namespace drumlin {

int64_t InsertView(VersionWriter& writer, const NameSlot& slot, const ViewDefinition& definition) {
  writer.sql.Run(R"(INSERT INTO views (schema_id, name, folded_name, created_version, query_text,
                                       context_database, context_schema)
                    VALUES (?, ?, ?, ?, ?, ?, ?))",
                 slot.schema_id, slot.name, FoldName(slot.name), writer.version,
                 SealText(writer.sql, "views.query_text", definition.query_text),
                 definition.context_database, definition.context_schema);
  const int64_t id = writer.sql.LastInsertedId();
  for (size_t i = 0; i < definition.column_names.size(); ++i) {
    writer.sql.Run("INSERT INTO view_columns (view_id, position, name) VALUES (?, ?, ?)", id, i,
                   definition.column_names[i]);
  }
  writer.RecordName(ObjectKind::kView, id, slot.schema_id, slot.name);
  return id;
}

int64_t InsertStream(VersionWriter& writer, const NameSlot& slot, TableVersion offset,
                     bool append_only) {
  writer.sql.Run(R"(INSERT INTO streams (schema_id, name, folded_name, created_version, table_id,
                                         append_only, offset_version, renewed_micros)
                    VALUES (?, ?, ?, ?, ?, ?, ?, ?))",
                 slot.schema_id, slot.name, FoldName(slot.name), writer.version, offset.table_id,
                 append_only, offset.version, writer.time_micros);
  const int64_t id = writer.sql.LastInsertedId();
  writer.RecordName(ObjectKind::kStream, id, slot.schema_id, slot.name);
  return id;
}

void Apply(const CreateViewChange& create, VersionWriter& writer) {
  if (const auto slot = writer.Claim(ObjectKind::kView, create.name, create.if_exists)) {
    InsertView(writer, *slot, create.definition);
  }
}

void Apply(const CreateStreamChange& create, VersionWriter& writer) {
  writer.RequireLiveTable(create.table_id);
  const auto slot = writer.Claim(ObjectKind::kStream, create.name, create.if_exists);
  if (!slot) return;
  if (create.offset) {
    RequireReadable(writer.sql, create.table_id, *create.offset, create.reach, writer.now_micros);
  }
  const int64_t offset = create.offset ? create.offset->version : writer.version;
  const int64_t id = InsertStream(writer, *slot, {create.table_id, offset}, create.append_only);
  if (create.shows_initial_rows) {
    writer.sql.Run("UPDATE streams SET shows_initial_rows = 1 WHERE stream_id = ?", id);
  }
}

void Apply(const AdvanceStreamChange& advance, VersionWriter& writer) {
  Invariant(advance.from_version <= advance.to_version && advance.to_version <= writer.version,
            "a stream advances to a version that exists");
  const StreamSummary stream = ReadStream(writer.sql, advance.stream_id, writer.now_micros);
  const auto refuse = [&](std::string_view reason) {
    Fail(ErrorKind::kConflict, "stream \"{}\" {} before this could commit",
         DisplayName(stream.name), reason);
  };
  if (writer.sql.Integer("SELECT dropped_version IS NULL FROM streams WHERE stream_id = ?",
                         stream.id) != 1) {
    refuse("was dropped or replaced");
  }
  if (stream.staleness != Staleness::kFresh) refuse("went stale");
  // Several statements of one transaction may read the stream, each from the same offset.
  const StreamSummary& before = writer.streams_before.try_emplace(stream.id, stream).first->second;
  // Whoever moved the offset past no change of rows, such as a reclustering, consumed nothing.
  const bool is_unconsumed =
      advance.from_version <= before.offset_version &&
      ReadSummary(writer.sql, stream.table_id, before.offset_version).rows_version <=
          advance.from_version;
  if (!is_unconsumed || (advance.takes_initial_rows && !before.shows_initial_rows)) {
    refuse("was consumed by another transaction");
  }
  writer.sql.Run(R"(UPDATE streams SET offset_version = max(offset_version, ?), renewed_micros = ?,
                      shows_initial_rows = shows_initial_rows AND NOT ?
                    WHERE stream_id = ?)",
                 advance.to_version, writer.time_micros, advance.takes_initial_rows, stream.id);
}

}  // namespace drumlin
