// Loads from streams and files.
#include "capi/arguments.h"
#include "capi/objects.h"
#include "capi/spellings.h"

namespace drumlin::capi {
namespace {

CsvOptions ReadCsvOptions(const drumlin_load_options& options) {
  if (options.csv_delimiter < 0 || options.csv_delimiter > 0x7f) {
    Misuse("csv_delimiter is {}, which is no ASCII character", options.csv_delimiter);
  }
  return {.delimiter = UnlessZero(static_cast<char>(options.csv_delimiter)),
          .header = options.csv_no_header == 0,
          .skip_rows = UnlessZero(options.csv_skip_rows),
          .null_texts = ReadStrings(options.csv_null, options.csv_null_count, "csv_null"),
          .encoding = ReadEncoding(options.csv_encoding, "csv_encoding"),
          .date_order = ReadDateOrder(options.csv_date_order, "csv_date_order"),
          .decimal_mark = ReadDecimalMark(options.csv_decimal_mark, "csv_decimal_mark"),
          .all_text = options.csv_all_text != 0,
          .keep_empty_rows = options.csv_keep_empty_rows != 0};
}

LoadSettings ReadLoadSettings(const drumlin_load_options* given) {
  const drumlin_load_options options = ReadOptions(given);
  if (options.mode < DRUMLIN_LOAD_APPEND || options.mode > DRUMLIN_LOAD_REPLACE) {
    Misuse("the mode is {}, which is no DRUMLIN_LOAD constant", options.mode);
  }
  return {.replace = options.mode == DRUMLIN_LOAD_REPLACE,
          .append = options.mode != DRUMLIN_LOAD_CREATE,
          .skip_loaded = options.skip_loaded != 0,
          .partition_rows = UnlessZero(options.partition_rows),
          .compression = UnlessNull(options.compression),
          .cluster_by = UnlessNull(options.cluster_by),
          .csv = ReadCsvOptions(options),
          .folder_columns = options.no_folder_columns == 0};
}

// `report` is checked first, so that nothing can fail after the commit.
template <typename Load>
void LoadAndReport(drumlin_load_report* report, Load load) {
  drumlin_load_report unwanted = {.struct_size = sizeof unwanted};
  const Output out(report != nullptr ? report : &unwanted, "report");
  const LoadReport loaded = load();
  drumlin_load_report counts = {.rows = loaded.rows,
                                .partitions = loaded.partitions,
                                .stored_bytes = loaded.stored_bytes,
                                .files_loaded = loaded.files_loaded.size(),
                                .files_skipped = loaded.files_skipped.size(),
                                .created = loaded.created};
  loaded.statement_id.copy(counts.statement_id, sizeof counts.statement_id - 1);
  out.Fill(counts);
}

}  // namespace

extern "C" {

DRUMLIN_API drumlin_status drumlin_load_stream(drumlin_connection connection, const char* table,
                                               ArrowArrayStream* stream,
                                               const drumlin_load_options* options,
                                               drumlin_load_report* report) {
  return Call([&] {
    const auto release = [](ArrowArrayStream* left) {
      if (left->release != nullptr) left->release(left);
    };
    const std::unique_ptr<ArrowArrayStream, decltype(release)> unless_taken(stream, release);
    LoadAndReport(report, [&] {
      return ConnectionTurn(connection)
          ->LoadStream(NotNull(table, "table"), NotNull(stream, "stream"),
                       ReadLoadSettings(options));
    });
  });
}

DRUMLIN_API drumlin_status drumlin_load_files(drumlin_connection connection, const char* table,
                                              const char* const* paths, size_t path_count,
                                              const drumlin_load_options* options,
                                              drumlin_load_report* report) {
  return Call([&] {
    LoadAndReport(report, [&] {
      return ConnectionTurn(connection)
          ->LoadFiles(NotNull(table, "table"), ReadStrings(paths, path_count, "paths"),
                      ReadLoadSettings(options));
    });
  });
}

}  // extern "C"
}  // namespace drumlin::capi
