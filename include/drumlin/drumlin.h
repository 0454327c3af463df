// Drumlin's stable C API, for C99 and C++.
//
// Errors. A call returns DRUMLIN_OK, or a status that drumlin_last_error_message explains. A call
// that fails gives zero handles and NULL strings. It has changed no table, unless the system's own
// memory ran out just after a commit. A NULL pointer is an error unless the argument is called
// optional. The library never prints, throws or exits.
//
// Handles are checked ids, passed by value. One that is zero, closed or of another kind gives
// DRUMLIN_ERROR_USAGE. Close each once, in any order: each keeps alive what it needs. A close does
// not stop a call that another thread has begun.
//
// Threads. Any thread may use any handle. A connection runs one call at a time, and a result has
// one reader at a time: a second gets DRUMLIN_ERROR_USAGE. The cancel functions never wait, and a
// signal handler may call them on a handle that stays open meanwhile.
//
// Strings are UTF-8 and end with a zero byte. Those passed in are not kept after the call. A
// `const char*` that comes out is lent until its handle is closed, unless its function says
// otherwise. A `char*` that comes out is the caller's, to pass to drumlin_free. The caller also
// releases each ArrowSchema, ArrowArray and ArrowArrayStream that comes out.
//
// Structs that begin with `struct_size` may grow at their end. Set that field to the struct's
// sizeof, also where the library fills in the rest. In options, zero or NULL is each default:
//
//   drumlin_open_options options = {.struct_size = sizeof options, .threads = 4};
//
// Later versions add functions, fields and constants. They change and remove none.
#ifndef DRUMLIN_DRUMLIN_H_
#define DRUMLIN_DRUMLIN_H_

// NOLINTBEGIN: this is C.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "drumlin/arrow_c.h"
#include "drumlin/export.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- The library

// It rises with each release that adds to this header.
#define DRUMLIN_C_API_VERSION 1

typedef int32_t drumlin_status;
enum {
  DRUMLIN_OK = 0,
  DRUMLIN_ERROR_INTERNAL = 1,     // A bug in Drumlin.
  DRUMLIN_ERROR_USAGE = 2,        // A wrong argument, option or handle, or use after fork().
  DRUMLIN_ERROR_SYNTAX = 3,       // SQL that does not parse.
  DRUMLIN_ERROR_BINDING = 4,      // An unknown name, or types that do not fit together.
  DRUMLIN_ERROR_DATA = 5,         // A bad value or input: overflow, a failed cast, a ragged row.
  DRUMLIN_ERROR_IO = 6,           // The operating system refused a read or a write.
  DRUMLIN_ERROR_CORRUPTION = 7,   // One of the database's own files is damaged.
  DRUMLIN_ERROR_UNSUPPORTED = 8,  // Valid, but beyond what this version does.
  DRUMLIN_ERROR_CONFLICT = 9,     // Another writer changed or holds what the statement needs.
  DRUMLIN_ERROR_OUT_OF_MEMORY = 10,
  DRUMLIN_ERROR_CANCELLED = 11
};

// Such as "0.1.0". The text is static.
DRUMLIN_API const char* drumlin_version(void);
// The DRUMLIN_C_API_VERSION of the library that is loaded.
DRUMLIN_API int32_t drumlin_c_api_version(void);

// Such as "DRUMLIN_ERROR_SYNTAX", or "unknown status". The text is static.
DRUMLIN_API const char* drumlin_status_name(drumlin_status status);
// Of this thread's latest call that failed, and valid until its next one fails. Empty before any.
DRUMLIN_API const char* drumlin_last_error_message(void);
// The byte offset in the SQL text that this error is about, or -1.
DRUMLIN_API int64_t drumlin_last_error_position(void);

// Does nothing with NULL.
DRUMLIN_API void drumlin_free(char* text);

// In a child of fork() whose parent has opened a database, every call but a close fails. This ends
// the library's threads, so that the next child can open databases of its own. It fails while a
// handle or stream is open, or another thread lives that has used one. A program that uses oneTBB
// itself must call it outside its arenas, with no task pending.
DRUMLIN_API drumlin_status drumlin_prepare_for_fork(void);

// ---- Handles

// clang-format off
typedef struct drumlin_database { uint64_t id; } drumlin_database;
typedef struct drumlin_connection { uint64_t id; } drumlin_connection;
typedef struct drumlin_result { uint64_t id; } drumlin_result;
typedef struct drumlin_plan { uint64_t id; } drumlin_plan;
typedef struct drumlin_table { uint64_t id; } drumlin_table;
typedef struct drumlin_scan { uint64_t id; } drumlin_scan;
// clang-format on

// ---- Databases and connections

enum {
  DRUMLIN_DEVICE_CPU = 0,
  DRUMLIN_DEVICE_CUDA = 1,       // Opening fails if there is no GPU.
  DRUMLIN_DEVICE_CUDA_HOST = 2,  // The GPU's code on the CPU, for tests.
  DRUMLIN_DEVICE_AUTO = 3
};

typedef struct drumlin_open_options {
  size_t struct_size;
  uint64_t threads;             // Default: one for each core that the process may use.
  uint64_t memory_limit_bytes;  // For cached data and running statements. Default: 75% of all.
  const char* warehouse;        // The one that connections start on.
  int64_t device;               // A DRUMLIN_DEVICE constant.
  uint64_t device_memory_limit_bytes;
  const char* key_file;  // Of 32 random bytes. It opens, or creates, an encrypted database.
} drumlin_open_options;

// `path` is a folder, which the first write makes. `options` is optional.
DRUMLIN_API drumlin_status drumlin_open(const char* path, const drumlin_open_options* options,
                                        drumlin_database* database);
// An empty database, whose files are deleted with the last handle or stream that uses it.
DRUMLIN_API drumlin_status drumlin_open_temporary(const drumlin_open_options* options,
                                                  drumlin_database* database);
// The limits that are in force.
DRUMLIN_API drumlin_status drumlin_database_limits(drumlin_database database, uint64_t* threads,
                                                   uint64_t* memory_limit_bytes);
DRUMLIN_API drumlin_status drumlin_database_close(drumlin_database database);

// Callbacks run on any thread, one call at a time. They may call the cancel functions; any other
// call on a handle fails there.
// `rows` have been written or scanned so far. `fraction` is from 0 to 1, or -1 where unknown.
typedef void (*drumlin_progress_callback)(void* user_data, uint64_t rows, double fraction);
// Tells of something that is no error. `message` is lent for the call.
typedef void (*drumlin_notice_callback)(void* user_data, const char* message);

typedef struct drumlin_connect_options {
  size_t struct_size;
  drumlin_progress_callback on_progress;
  drumlin_notice_callback on_notice;
  void* user_data;  // In use until the connection is closed and its last call has returned.
} drumlin_connect_options;

// A session, with its own transaction, settings and temporary tables. `options` is optional.
DRUMLIN_API drumlin_status drumlin_connect(drumlin_database database,
                                           const drumlin_connect_options* options,
                                           drumlin_connection* connection);
// Gives 1 between BEGIN and the end of that transaction, and otherwise 0.
DRUMLIN_API drumlin_status drumlin_connection_in_transaction(drumlin_connection connection,
                                                             int* in_transaction);
// Later calls run on a cluster's workers, or here again if `socket` is -1. It is a stream socket
// whose other end `python -m drumlin.dask` serves, and is good for one such call. This waits until
// the cluster is ready, and keeps a duplicate of the socket.
DRUMLIN_API drumlin_status drumlin_connection_use_cluster(drumlin_connection connection,
                                                          int socket);
// The running call, and the reading of each open result, fail soon. Later calls do not.
DRUMLIN_API drumlin_status drumlin_connection_cancel(drumlin_connection connection);
// Rolls back an open transaction, and drops the session's temporary tables.
DRUMLIN_API drumlin_status drumlin_connection_close(drumlin_connection connection);

// ---- Loading

enum {
  DRUMLIN_LOAD_APPEND = 0,  // By column name. Makes the table if there is none.
  DRUMLIN_LOAD_CREATE = 1,  // It is an error that the table exists.
  DRUMLIN_LOAD_REPLACE = 2
};

typedef struct drumlin_load_options {
  size_t struct_size;
  int32_t mode;         // A DRUMLIN_LOAD constant.
  int32_t skip_loaded;  // Passes over files whose content the table has loaded before.
  uint64_t partition_rows;
  const char* compression;  // "AUTO", "NONE", "LZ4" or "ZSTD".
  const char* cluster_by;   // What CLUSTER BY takes. The rows are sorted by it.

  // By default, each of these is detected in each file.
  int32_t csv_delimiter;  // An ASCII character.
  int32_t csv_no_header;
  int32_t csv_all_text;         // Infers no type but VARCHAR.
  int32_t csv_decimal_mark;     // '.' or ','.
  const char* csv_encoding;     // "utf-8", "utf-16le", "utf-16be" or "windows-1252".
  const char* csv_date_order;   // "dmy" or "mdy".
  uint64_t csv_skip_rows;       // Lines before the header.
  const char* const* csv_null;  // Unquoted fields that are NULL, as empty ones are.
  size_t csv_null_count;
  int32_t csv_keep_empty_rows;  // A row of delimiters alone is a row of NULLs.

  int32_t no_folder_columns;  // A folder's name, such as year=2026, gives its files no column.
} drumlin_load_options;

typedef struct drumlin_load_report {
  size_t struct_size;
  uint64_t rows;
  uint64_t partitions;
  uint64_t stored_bytes;
  uint64_t files_loaded;
  uint64_t files_skipped;
  int64_t created;  // 1 if the load made the table.
  char statement_id[40];
} drumlin_load_report;

// Loads record batches in one commit. It takes `stream` over and releases it once, also when it
// fails, and may call it from any one thread at a time. `options` and `report` are optional.
DRUMLIN_API drumlin_status drumlin_load_stream(drumlin_connection connection, const char* table,
                                               struct ArrowArrayStream* stream,
                                               const drumlin_load_options* options,
                                               drumlin_load_report* report);
// The same for Parquet, CSV and Arrow IPC files, folders of them and globs.
DRUMLIN_API drumlin_status drumlin_load_files(drumlin_connection connection, const char* table,
                                              const char* const* paths, size_t path_count,
                                              const drumlin_load_options* options,
                                              drumlin_load_report* report);

// ---- Parameters

// Each names the field of drumlin_parameter that holds the value.
enum {
  DRUMLIN_PARAMETER_NULL = 0,
  DRUMLIN_PARAMETER_BOOLEAN = 1,        // integer: 0 is false.
  DRUMLIN_PARAMETER_INTEGER = 2,        // integer
  DRUMLIN_PARAMETER_FLOAT = 3,          // real, which is rounded to 32 bits.
  DRUMLIN_PARAMETER_DOUBLE = 4,         // real
  DRUMLIN_PARAMETER_DECIMAL = 5,        // data: digits such as "-12.50", which also give the scale.
  DRUMLIN_PARAMETER_TEXT = 6,           // data
  DRUMLIN_PARAMETER_BINARY = 7,         // data
  DRUMLIN_PARAMETER_DATE = 8,           // integer: days since 1970-01-01.
  DRUMLIN_PARAMETER_TIME_NS = 9,        // integer: nanoseconds since midnight.
  DRUMLIN_PARAMETER_TIMESTAMP_US = 10,  // integer: micro- or nanoseconds since 1970-01-01 UTC.
  DRUMLIN_PARAMETER_TIMESTAMP_NS = 11,
  DRUMLIN_PARAMETER_TIMESTAMP_TZ_US = 12,
  DRUMLIN_PARAMETER_TIMESTAMP_TZ_NS = 13
};

// A value for a placeholder. It acts as a literal of its type, and never as SQL text. The struct
// lies in arrays, so it will not grow. An array's pointer may be NULL where its count is 0.
typedef struct drumlin_parameter {
  int64_t type;      // A DRUMLIN_PARAMETER constant.
  const char* name;  // For `:name`. NULL: the value for the next `?`, or for `:1`, `:2` and so on.
  int64_t integer;
  double real;
  const void* data;  // `size` bytes, which need no zero at their end.
  size_t size;
} drumlin_parameter;

// For any type that is held in `integer`.
static inline drumlin_parameter drumlin_typed_integer(int64_t type, int64_t value) {
  drumlin_parameter parameter = {type, NULL, value, 0, NULL, 0};
  return parameter;
}
// For any type that is held in `data`, which is not copied.
static inline drumlin_parameter drumlin_typed_data(int64_t type, const void* data, size_t size) {
  drumlin_parameter parameter = {type, NULL, 0, 0, data, size};
  return parameter;
}
static inline drumlin_parameter drumlin_null(void) {
  return drumlin_typed_integer(DRUMLIN_PARAMETER_NULL, 0);
}
static inline drumlin_parameter drumlin_integer(int64_t value) {
  return drumlin_typed_integer(DRUMLIN_PARAMETER_INTEGER, value);
}
static inline drumlin_parameter drumlin_double(double value) {
  drumlin_parameter parameter = {DRUMLIN_PARAMETER_DOUBLE, NULL, 0, value, NULL, 0};
  return parameter;
}
// For these two, a NULL pointer gives SQL's NULL.
static inline drumlin_parameter drumlin_text(const char* text) {
  return text ? drumlin_typed_data(DRUMLIN_PARAMETER_TEXT, text, strlen(text)) : drumlin_null();
}
static inline drumlin_parameter drumlin_decimal(const char* digits) {
  return digits ? drumlin_typed_data(DRUMLIN_PARAMETER_DECIMAL, digits, strlen(digits))
                : drumlin_null();
}
static inline drumlin_parameter drumlin_named(const char* name, drumlin_parameter parameter) {
  parameter.name = name;
  return parameter;
}

// ---- Statements

// Begins one statement. Outside a transaction, a change is committed when this returns. A query
// advances as its result is read, so reading may fail too.
DRUMLIN_API drumlin_status drumlin_query(drumlin_connection connection, const char* sql,
                                         const drumlin_parameter* parameters,
                                         size_t parameter_count, drumlin_result* result);
// Runs one statement to its end, and drops its rows. `rows_changed` is optional, and gets -1 unless
// the statement is one that changes rows.
DRUMLIN_API drumlin_status drumlin_execute(drumlin_connection connection, const char* sql,
                                           const drumlin_parameter* parameters,
                                           size_t parameter_count, int64_t* rows_changed);
// Runs an INSERT, UPDATE, DELETE or MERGE once for each set of parameters, all or none of them. The
// sets lie one after another in `parameters`. `rows_changed` is optional.
DRUMLIN_API drumlin_status drumlin_execute_many(drumlin_connection connection, const char* sql,
                                                const drumlin_parameter* parameters,
                                                size_t parameters_per_set, size_t set_count,
                                                int64_t* rows_changed);

// ---- Results

enum {
  DRUMLIN_FAMILY_NULL = 0,
  DRUMLIN_FAMILY_BOOLEAN = 1,
  DRUMLIN_FAMILY_INTEGER = 2,
  DRUMLIN_FAMILY_DECIMAL = 3,
  DRUMLIN_FAMILY_FLOATING = 4,
  DRUMLIN_FAMILY_DATE = 5,
  DRUMLIN_FAMILY_TIME = 6,
  DRUMLIN_FAMILY_TIMESTAMP = 7,
  DRUMLIN_FAMILY_VARCHAR = 8,
  DRUMLIN_FAMILY_BINARY = 9
};

typedef struct drumlin_column {
  size_t struct_size;
  const char* name;
  const char* type;  // The SQL spelling, such as "DECIMAL(15,2)".
  int64_t family;    // A DRUMLIN_FAMILY constant.
} drumlin_column;

// The work so far, which is all of it once the last row has been read.
typedef struct drumlin_profile {
  size_t struct_size;
  uint64_t partitions_total;
  uint64_t partitions_scanned;          // Those that pruning did not rule out.
  uint64_t partitions_from_statistics;  // Those of them that were answered unread.
  uint64_t bytes_scanned;               // As stored, whether or not a cache held them.
  uint64_t bytes_from_cache;
  uint64_t bytes_spilled_to_local_storage;
  uint64_t bytes_spilled_to_remote_storage;
  int64_t result_reused;  // 1 if the result cache answered.
  double elapsed_ms;
  size_t worker_count;  // 0 unless some of the work ran on a cluster.
} drumlin_profile;

// One worker's share. A task is stolen if it was meant for another worker.
typedef struct drumlin_worker_profile {
  size_t struct_size;
  const char* address;
  uint64_t bytes_scanned;
  uint64_t bytes_from_cache;
  uint64_t tasks;
  uint64_t tasks_stolen;
  uint64_t bytes_stolen;
} drumlin_worker_profile;

DRUMLIN_API drumlin_status drumlin_result_column_count(drumlin_result result, size_t* count);
// Every index in this API counts from 0.
DRUMLIN_API drumlin_status drumlin_result_column(drumlin_result result, size_t index,
                                                 drumlin_column* column);
DRUMLIN_API drumlin_status drumlin_result_schema(drumlin_result result, struct ArrowSchema* schema);
DRUMLIN_API drumlin_status drumlin_result_statement_id(drumlin_result result, const char** id);
// Inserted, updated and deleted together, or -1 unless the statement is one that changes rows.
DRUMLIN_API drumlin_status drumlin_result_rows_changed(drumlin_result result, int64_t* rows);

// Hands the rows over to a stream, once, and only if drumlin_result_next_row has not been called.
// The stream may outlive every handle. The result still gives its profile, and can cancel.
DRUMLIN_API drumlin_status drumlin_result_stream(drumlin_result result,
                                                 struct ArrowArrayStream* stream);

// For a program without an Arrow library: moves to the first or next row, and gives 0 at the end.
DRUMLIN_API drumlin_status drumlin_result_next_row(drumlin_result result, int* has_row);
// A value of that row as CAST to VARCHAR gives it, or NULL for SQL's NULL. It is lent until the
// next row. `size` is optional, and counts the bytes before the final zero: text may hold others.
DRUMLIN_API drumlin_status drumlin_result_text(drumlin_result result, size_t column,
                                               const char** text, size_t* size);

// These three fail while another thread is in a call that reads the rows.
DRUMLIN_API drumlin_status drumlin_result_profile(drumlin_result result, drumlin_profile* profile);
DRUMLIN_API drumlin_status drumlin_result_worker_profile(drumlin_result result, size_t index,
                                                         drumlin_worker_profile* worker);
// With each table and predicate, as `drumlin sql --format json` has it.
DRUMLIN_API drumlin_status drumlin_result_profile_json(drumlin_result result, char** json);

// From now on, fetching rows for this result or its stream fails.
DRUMLIN_API drumlin_status drumlin_result_cancel(drumlin_result result);
DRUMLIN_API drumlin_status drumlin_result_close(drumlin_result result);

// ---- Plans

// What one table's scan would read. A join or a top-k may skip more once it runs.
typedef struct drumlin_planned_scan {
  size_t struct_size;
  const char* table;
  uint64_t partitions_total;
  uint64_t partitions_scanned;  // Those that pruning does not rule out.
  uint64_t rows_total;
  uint64_t rows_scanned;   // In those partitions: the most that can match.
  uint64_t bytes_scanned;  // The most that is read of them, as stored.
  size_t predicate_count;
} drumlin_planned_scan;

// Binds and prunes a query, and does not run it. Only its subqueries may read rows.
DRUMLIN_API drumlin_status drumlin_plan_query(drumlin_connection connection, const char* sql,
                                              const drumlin_parameter* parameters,
                                              size_t parameter_count, drumlin_plan* plan);
// As EXPLAIN has it, in words that may change. Empty for a plan from drumlin_scan_plan.
DRUMLIN_API drumlin_status drumlin_plan_text(drumlin_plan plan, const char** text);
DRUMLIN_API drumlin_status drumlin_plan_column_count(drumlin_plan plan, size_t* count);
DRUMLIN_API drumlin_status drumlin_plan_column(drumlin_plan plan, size_t index,
                                               drumlin_column* column);
DRUMLIN_API drumlin_status drumlin_plan_scan_count(drumlin_plan plan, size_t* count);
DRUMLIN_API drumlin_status drumlin_plan_scan(drumlin_plan plan, size_t index,
                                             drumlin_planned_scan* scan);
// One term of a scan's filter. A partition that two terms rule out counts for both.
DRUMLIN_API drumlin_status drumlin_plan_predicate(drumlin_plan plan, size_t scan_index,
                                                  size_t index, const char** text,
                                                  uint64_t* partitions_pruned);
DRUMLIN_API drumlin_status drumlin_plan_close(drumlin_plan plan);

// ---- Pinned tables and their scans

typedef struct drumlin_table_info {
  size_t struct_size;
  const char* name;
  int64_t version;
  uint64_t rows;
  uint64_t partitions;
  uint64_t stored_bytes;
} drumlin_table_info;

// Pins a table as the connection sees it now: later changes, even DROP TABLE, do not show in it.
// `point` is optional, and picks a version from its history, such as "AT(OFFSET => -60)".
DRUMLIN_API drumlin_status drumlin_open_table(drumlin_connection connection, const char* name,
                                              const char* point, drumlin_table* table);
DRUMLIN_API drumlin_status drumlin_table_describe(drumlin_table table, drumlin_table_info* info);
DRUMLIN_API drumlin_status drumlin_table_column_count(drumlin_table table, size_t* count);
DRUMLIN_API drumlin_status drumlin_table_column(drumlin_table table, size_t index,
                                                drumlin_column* column);
DRUMLIN_API drumlin_status drumlin_table_schema(drumlin_table table, struct ArrowSchema* schema);
DRUMLIN_API drumlin_status drumlin_table_close(drumlin_table table);

typedef struct drumlin_scan_options {
  size_t struct_size;
  // Plain names, not SQL. NULL: all. Any other pointer with a count of 0 gives only counts of rows.
  const char* const* columns;
  size_t column_count;
  // A condition in SQL, without subqueries. It is applied exactly.
  const char* filter;
  const drumlin_parameter* parameters;  // For the filter's placeholders.
  size_t parameter_count;

  // In place of `columns`: the groups' expressions, and then aggregates such as "SUM(a * b) AS c".
  // Each split aggregates its own rows; see drumlin_scan_merge_function.
  const char* const* group_by;
  size_t group_by_count;
  const char* const* aggregates;
  size_t aggregate_count;

  // With `has_limit`, the most rows that the whole scan, or any one split, gives.
  int64_t has_limit;
  uint64_t limit;
  size_t splits;  // The most to make. Default: a few for each of the database's threads.
  // Told of the whole scan, over all splits.
  drumlin_progress_callback on_progress;
  void* user_data;  // In use until the scan, its results and their streams are all gone.
} drumlin_scan_options;

// Binds the filter and prunes by it. Nothing is read until a result is. `options` is optional.
DRUMLIN_API drumlin_status drumlin_table_scan(drumlin_table table,
                                              const drumlin_scan_options* options,
                                              drumlin_scan* scan);
DRUMLIN_API drumlin_status drumlin_scan_column_count(drumlin_scan scan, size_t* count);
DRUMLIN_API drumlin_status drumlin_scan_column(drumlin_scan scan, size_t index,
                                               drumlin_column* column);
DRUMLIN_API drumlin_status drumlin_scan_schema(drumlin_scan scan, struct ArrowSchema* schema);
// The SQL aggregate that merges the splits' results for one of `aggregates`: "SUM" for a COUNT.
DRUMLIN_API drumlin_status drumlin_scan_merge_function(drumlin_scan scan, size_t aggregate_index,
                                                       const char** function);
// A plan with this one scan.
DRUMLIN_API drumlin_status drumlin_scan_plan(drumlin_scan scan, drumlin_plan* plan);

// At least one. They share no row, are of about equal work, and are in the table's order.
DRUMLIN_API drumlin_status drumlin_scan_split_count(drumlin_scan scan, size_t* count);
// Its work is done by the thread that reads the result, and by no other. Splits can be read at
// once, in any order, and again.
DRUMLIN_API drumlin_status drumlin_scan_read_split(drumlin_scan scan, size_t index,
                                                   drumlin_result* result);
// All rows in the table's order, or the merged aggregates, on the database's threads.
DRUMLIN_API drumlin_status drumlin_scan_read(drumlin_scan scan, drumlin_result* result);

// Of all its results together, at any time.
DRUMLIN_API drumlin_status drumlin_scan_profile(drumlin_scan scan, drumlin_profile* profile);
DRUMLIN_API drumlin_status drumlin_scan_profile_json(drumlin_scan scan, char** json);

// From now on, reading any of its results fails.
DRUMLIN_API drumlin_status drumlin_scan_cancel(drumlin_scan scan);
DRUMLIN_API drumlin_status drumlin_scan_close(drumlin_scan scan);

// ---- Layout

typedef struct drumlin_clustering_options {
  size_t struct_size;
  const char* key;     // What CLUSTER BY takes. Default: the table's own.
  const char* filter;  // Only the partitions that this condition does not rule out are counted.
  int64_t exact;       // Reads the key's columns wherever statistics give only a loose range.
} drumlin_clustering_options;

// How a table's partitions overlap under a key, as `drumlin clustering --format json` has it.
// `options` is optional.
DRUMLIN_API drumlin_status drumlin_clustering_json(drumlin_connection connection, const char* table,
                                                   const drumlin_clustering_options* options,
                                                   char** json);

typedef struct drumlin_advice_options {
  size_t struct_size;
  const char* workload;         // The text of a workload file. Default: the table's query history.
  const char* const* try_keys;  // To rank beside those that follow from the workload.
  size_t try_key_count;
  uint64_t max_candidates;  // Default: 50.
  uint64_t partition_rows;  // Models partitions of this size in place of the table's own.
  uint64_t full_rows;       // Takes the table for a uniform extract of one with this many rows.
  uint64_t sample_rows;
  uint64_t verify;  // How many of the best keys to build and measure, on temporary copies.
  // For upkeep and payback. Default: as the table's versions and the workload's times show.
  double rows_per_day;
  double loads_per_day;
  double queries_per_day;
  // Of the workload's times and weights. Default: as its other values show.
  const char* date_order;  // "dmy" or "mdy".
  int64_t decimal_mark;    // '.' or ','.
} drumlin_advice_options;

// Ranks clustering keys for a workload, as `drumlin advise --format json` has it, and changes no
// table. `options` is optional.
DRUMLIN_API drumlin_status drumlin_advice_json(drumlin_connection connection, const char* table,
                                               const drumlin_advice_options* options, char** json);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // DRUMLIN_DRUMLIN_H_
