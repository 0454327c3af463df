// What a result tells, and its rows.
#include "capi/arguments.h"
#include "capi/objects.h"

namespace drumlin::capi {
extern "C" {

DRUMLIN_API drumlin_status drumlin_result_column_count(drumlin_result result, size_t* count) {
  return Call([&] {
    size_t& out = Cleared(count, "count");
    out = Held(result)->result().columns().size();
  });
}

DRUMLIN_API drumlin_status drumlin_result_column(drumlin_result result, size_t index,
                                                 drumlin_column* column) {
  return Call(
      [&] { Output(column, "column").Fill(ColumnAt(Held(result)->result().columns(), index)); });
}

DRUMLIN_API drumlin_status drumlin_result_schema(drumlin_result result, ArrowSchema* schema) {
  return Call([&] {
    Cleared(schema, "schema");
    Held(result)->result().ExportSchema(schema);
  });
}

DRUMLIN_API drumlin_status drumlin_result_statement_id(drumlin_result result, const char** id) {
  return Call([&] {
    const char*& out = Cleared(id, "id");
    out = Held(result)->result().statement_id().c_str();
  });
}

DRUMLIN_API drumlin_status drumlin_result_rows_changed(drumlin_result result, int64_t* rows) {
  return Call([&] {
    *NotNull(rows, "rows") = -1;
    if (const auto changed = Held(result)->result().rows_changed()) *rows = *changed;
  });
}

DRUMLIN_API drumlin_status drumlin_result_stream(drumlin_result result, ArrowArrayStream* stream) {
  return Call([&] {
    Cleared(stream, "stream");
    Held(result)->ExportStream(stream);
  });
}

DRUMLIN_API drumlin_status drumlin_result_next_row(drumlin_result result, int* has_row) {
  return Call([&] {
    int& out = Cleared(has_row, "has_row");
    out = Held(result)->NextRow();
  });
}

DRUMLIN_API drumlin_status drumlin_result_text(drumlin_result result, size_t column,
                                               const char** text, size_t* size) {
  return Call([&] {
    if (size != nullptr) *size = 0;
    Cleared(text, "text");
    const std::string_view value = Held(result)->Text(column);
    *text = value.data();
    if (size != nullptr) *size = value.size();
  });
}

DRUMLIN_API drumlin_status drumlin_result_profile(drumlin_result result, drumlin_profile* profile) {
  return Call([&] { Output(profile, "profile").Fill(CountsOf(Held(result)->Profile())); });
}

DRUMLIN_API drumlin_status drumlin_result_worker_profile(drumlin_result result, size_t index,
                                                         drumlin_worker_profile* worker) {
  return Call([&] {
    const Output out(worker, "worker");
    const Held<drumlin_result> reader(result);
    const StatementProfile profile = reader->Profile();
    const WorkerProfile& found = ItemAt(profile.workers, index, "worker");
    out.Fill({.address = reader->Lend(found.address),
              .bytes_scanned = found.bytes_scanned,
              .bytes_from_cache = found.bytes_from_cache,
              .tasks = found.tasks,
              .tasks_stolen = found.tasks_stolen,
              .bytes_stolen = found.bytes_stolen});
  });
}

DRUMLIN_API drumlin_status drumlin_result_profile_json(drumlin_result result, char** json) {
  return Call([&] {
    char*& out = Cleared(json, "json");
    out = OwnedCopy(ToJson(Held(result)->Profile()));
  });
}

DRUMLIN_API drumlin_status drumlin_result_cancel(drumlin_result result) {
  return Call([&] { CancelHandle(result); });
}

DRUMLIN_API drumlin_status drumlin_result_close(drumlin_result result) {
  return Call([&] { CloseHandle(result); });
}

}  // extern "C"
}  // namespace drumlin::capi
