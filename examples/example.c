// Fills a table, queries it with a bound parameter, and scans it as an Arrow stream.
//
//   cc example.c $(pkg-config --cflags --libs drumlin) -o example
#include <drumlin/drumlin.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRows = 10000 };

static void check(drumlin_status status) {
  if (status == DRUMLIN_OK) return;
  fprintf(stderr, "%s: %s\n", drumlin_status_name(status), drumlin_last_error_message());
  exit(1);
}

static void fill(drumlin_connection connection) {
  static const char* const kCities[] = {"Lima", "Oslo", "Pune"};
  static drumlin_parameter rows[kRows * 3];
  for (int i = 0; i < kRows; ++i) {
    rows[3 * i] = drumlin_integer(i / 100);
    rows[3 * i + 1] = drumlin_text(kCities[i % 3]);
    rows[3 * i + 2] = drumlin_integer(i % 50);
  }
  check(drumlin_execute(
      connection, "CREATE TABLE sales (day INT, city TEXT, units BIGINT) PARTITION_ROWS = 1000",
      NULL, 0, NULL));
  check(
      drumlin_execute_many(connection, "INSERT INTO sales VALUES (?, ?, ?)", rows, 3, kRows, NULL));
}

static void query(drumlin_connection connection, drumlin_parameter first_day) {
  const char* sql = "SELECT city, SUM(units) FROM sales WHERE day >= ? GROUP BY city ORDER BY city";
  drumlin_result result;
  check(drumlin_query(connection, sql, &first_day, 1, &result));
  for (int has_row; check(drumlin_result_next_row(result, &has_row)), has_row;) {
    const char *city, *units;
    check(drumlin_result_text(result, 0, &city, NULL));
    check(drumlin_result_text(result, 1, &units, NULL));
    printf("%s: %s units\n", city, units);
  }
  drumlin_profile profile = {.struct_size = sizeof profile};
  check(drumlin_result_profile(result, &profile));
  printf("The query read %" PRIu64 " of %" PRIu64 " partitions.\n", profile.partitions_scanned,
         profile.partitions_total);
  check(drumlin_result_close(result));
}

static void scan(drumlin_connection connection, drumlin_parameter first_day) {
  const char* columns[] = {"units"};
  const drumlin_scan_options options = {.struct_size = sizeof options,
                                        .columns = columns,
                                        .column_count = 1,
                                        .filter = "day >= ?",
                                        .parameters = &first_day,
                                        .parameter_count = 1};
  drumlin_table table;
  drumlin_scan scan;
  drumlin_result result;
  struct ArrowArrayStream stream;
  check(drumlin_open_table(connection, "sales", NULL, &table));
  check(drumlin_table_scan(table, &options, &scan));
  check(drumlin_scan_read(scan, &result));
  check(drumlin_result_stream(result, &stream));
  // The stream keeps alive what it needs.
  check(drumlin_result_close(result));
  check(drumlin_scan_close(scan));
  check(drumlin_table_close(table));

  int64_t total = 0;
  for (struct ArrowArray batch;; batch.release(&batch)) {
    if (stream.get_next(&stream, &batch) != 0) {
      fprintf(stderr, "%s\n", stream.get_last_error(&stream));
      exit(1);
    }
    if (batch.release == NULL) break;
    const struct ArrowArray* units = batch.children[0];
    const int64_t* values = units->buffers[1];
    for (int64_t row = 0; row < units->length; ++row) total += values[units->offset + row];
  }
  stream.release(&stream);
  printf("The scan found %" PRId64 " units in all.\n", total);
}

int main(void) {
  const drumlin_open_options options = {.struct_size = sizeof options, .threads = 2};
  drumlin_database database;
  drumlin_connection connection;
  check(drumlin_open_temporary(&options, &database));
  check(drumlin_connect(database, NULL, &connection));

  fill(connection);
  query(connection, drumlin_integer(80));
  scan(connection, drumlin_integer(80));

  check(drumlin_connection_close(connection));
  check(drumlin_database_close(database));
  return 0;
}
