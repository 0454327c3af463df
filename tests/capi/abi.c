// Pins what compiled programs rely on, for 64-bit targets. It is strict C99, and fails by not
// compiling. A release may add lines and raise the size of a struct that has a struct_size.
#include "drumlin/drumlin.h"

#define JOIN(a, b) a##b
#define NAME(line) JOIN(pinned_at_line_, line)
#define PIN(condition) typedef char NAME(__LINE__)[(condition) ? 1 : -1]
#define FIELD(type, field, offset, size) \
  PIN(offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (size))

PIN(sizeof(drumlin_status) == 4);
PIN(sizeof(drumlin_database) == 8);
PIN(sizeof(drumlin_connection) == 8);
PIN(sizeof(drumlin_result) == 8);
PIN(sizeof(drumlin_plan) == 8);
PIN(sizeof(drumlin_table) == 8);
PIN(sizeof(drumlin_scan) == 8);

PIN(DRUMLIN_OK == 0);
PIN(DRUMLIN_ERROR_INTERNAL == 1);
PIN(DRUMLIN_ERROR_USAGE == 2);
PIN(DRUMLIN_ERROR_SYNTAX == 3);
PIN(DRUMLIN_ERROR_BINDING == 4);
PIN(DRUMLIN_ERROR_DATA == 5);
PIN(DRUMLIN_ERROR_IO == 6);
PIN(DRUMLIN_ERROR_CORRUPTION == 7);
PIN(DRUMLIN_ERROR_UNSUPPORTED == 8);
PIN(DRUMLIN_ERROR_CONFLICT == 9);
PIN(DRUMLIN_ERROR_OUT_OF_MEMORY == 10);
PIN(DRUMLIN_ERROR_CANCELLED == 11);

PIN(DRUMLIN_DEVICE_CPU == 0);
PIN(DRUMLIN_DEVICE_CUDA == 1);
PIN(DRUMLIN_DEVICE_CUDA_HOST == 2);
PIN(DRUMLIN_DEVICE_AUTO == 3);

PIN(DRUMLIN_LOAD_APPEND == 0);
PIN(DRUMLIN_LOAD_CREATE == 1);
PIN(DRUMLIN_LOAD_REPLACE == 2);

PIN(DRUMLIN_PARAMETER_NULL == 0);
PIN(DRUMLIN_PARAMETER_BOOLEAN == 1);
PIN(DRUMLIN_PARAMETER_INTEGER == 2);
PIN(DRUMLIN_PARAMETER_FLOAT == 3);
PIN(DRUMLIN_PARAMETER_DOUBLE == 4);
PIN(DRUMLIN_PARAMETER_DECIMAL == 5);
PIN(DRUMLIN_PARAMETER_TEXT == 6);
PIN(DRUMLIN_PARAMETER_BINARY == 7);
PIN(DRUMLIN_PARAMETER_DATE == 8);
PIN(DRUMLIN_PARAMETER_TIME_NS == 9);
PIN(DRUMLIN_PARAMETER_TIMESTAMP_US == 10);
PIN(DRUMLIN_PARAMETER_TIMESTAMP_NS == 11);
PIN(DRUMLIN_PARAMETER_TIMESTAMP_TZ_US == 12);
PIN(DRUMLIN_PARAMETER_TIMESTAMP_TZ_NS == 13);

PIN(DRUMLIN_FAMILY_NULL == 0);
PIN(DRUMLIN_FAMILY_BOOLEAN == 1);
PIN(DRUMLIN_FAMILY_INTEGER == 2);
PIN(DRUMLIN_FAMILY_DECIMAL == 3);
PIN(DRUMLIN_FAMILY_FLOATING == 4);
PIN(DRUMLIN_FAMILY_DATE == 5);
PIN(DRUMLIN_FAMILY_TIME == 6);
PIN(DRUMLIN_FAMILY_TIMESTAMP == 7);
PIN(DRUMLIN_FAMILY_VARCHAR == 8);
PIN(DRUMLIN_FAMILY_BINARY == 9);

FIELD(drumlin_open_options, struct_size, 0, 8);
FIELD(drumlin_open_options, threads, 8, 8);
FIELD(drumlin_open_options, memory_limit_bytes, 16, 8);
FIELD(drumlin_open_options, warehouse, 24, 8);
FIELD(drumlin_open_options, device, 32, 8);
FIELD(drumlin_open_options, device_memory_limit_bytes, 40, 8);
FIELD(drumlin_open_options, key_file, 48, 8);
PIN(sizeof(drumlin_open_options) == 56);

FIELD(drumlin_connect_options, struct_size, 0, 8);
FIELD(drumlin_connect_options, on_progress, 8, 8);
FIELD(drumlin_connect_options, on_notice, 16, 8);
FIELD(drumlin_connect_options, user_data, 24, 8);
PIN(sizeof(drumlin_connect_options) == 32);

FIELD(drumlin_load_options, struct_size, 0, 8);
FIELD(drumlin_load_options, mode, 8, 4);
FIELD(drumlin_load_options, skip_loaded, 12, 4);
FIELD(drumlin_load_options, partition_rows, 16, 8);
FIELD(drumlin_load_options, compression, 24, 8);
FIELD(drumlin_load_options, cluster_by, 32, 8);
FIELD(drumlin_load_options, csv_delimiter, 40, 4);
FIELD(drumlin_load_options, csv_no_header, 44, 4);
FIELD(drumlin_load_options, csv_all_text, 48, 4);
FIELD(drumlin_load_options, csv_decimal_mark, 52, 4);
FIELD(drumlin_load_options, csv_encoding, 56, 8);
FIELD(drumlin_load_options, csv_date_order, 64, 8);
FIELD(drumlin_load_options, csv_skip_rows, 72, 8);
FIELD(drumlin_load_options, csv_null, 80, 8);
FIELD(drumlin_load_options, csv_null_count, 88, 8);
FIELD(drumlin_load_options, csv_keep_empty_rows, 96, 4);
FIELD(drumlin_load_options, no_folder_columns, 100, 4);
PIN(sizeof(drumlin_load_options) == 104);

FIELD(drumlin_load_report, struct_size, 0, 8);
FIELD(drumlin_load_report, rows, 8, 8);
FIELD(drumlin_load_report, partitions, 16, 8);
FIELD(drumlin_load_report, stored_bytes, 24, 8);
FIELD(drumlin_load_report, files_loaded, 32, 8);
FIELD(drumlin_load_report, files_skipped, 40, 8);
FIELD(drumlin_load_report, created, 48, 8);
FIELD(drumlin_load_report, statement_id, 56, 40);
PIN(sizeof(drumlin_load_report) == 96);

FIELD(drumlin_parameter, type, 0, 8);
FIELD(drumlin_parameter, name, 8, 8);
FIELD(drumlin_parameter, integer, 16, 8);
FIELD(drumlin_parameter, real, 24, 8);
FIELD(drumlin_parameter, data, 32, 8);
FIELD(drumlin_parameter, size, 40, 8);
PIN(sizeof(drumlin_parameter) == 48);

FIELD(drumlin_column, struct_size, 0, 8);
FIELD(drumlin_column, name, 8, 8);
FIELD(drumlin_column, type, 16, 8);
FIELD(drumlin_column, family, 24, 8);
PIN(sizeof(drumlin_column) == 32);

FIELD(drumlin_profile, struct_size, 0, 8);
FIELD(drumlin_profile, partitions_total, 8, 8);
FIELD(drumlin_profile, partitions_scanned, 16, 8);
FIELD(drumlin_profile, partitions_from_statistics, 24, 8);
FIELD(drumlin_profile, bytes_scanned, 32, 8);
FIELD(drumlin_profile, bytes_from_cache, 40, 8);
FIELD(drumlin_profile, bytes_spilled_to_local_storage, 48, 8);
FIELD(drumlin_profile, bytes_spilled_to_remote_storage, 56, 8);
FIELD(drumlin_profile, result_reused, 64, 8);
FIELD(drumlin_profile, elapsed_ms, 72, 8);
FIELD(drumlin_profile, worker_count, 80, 8);
PIN(sizeof(drumlin_profile) == 88);

FIELD(drumlin_worker_profile, struct_size, 0, 8);
FIELD(drumlin_worker_profile, address, 8, 8);
FIELD(drumlin_worker_profile, bytes_scanned, 16, 8);
FIELD(drumlin_worker_profile, bytes_from_cache, 24, 8);
FIELD(drumlin_worker_profile, tasks, 32, 8);
FIELD(drumlin_worker_profile, tasks_stolen, 40, 8);
FIELD(drumlin_worker_profile, bytes_stolen, 48, 8);
PIN(sizeof(drumlin_worker_profile) == 56);

FIELD(drumlin_planned_scan, struct_size, 0, 8);
FIELD(drumlin_planned_scan, table, 8, 8);
FIELD(drumlin_planned_scan, partitions_total, 16, 8);
FIELD(drumlin_planned_scan, partitions_scanned, 24, 8);
FIELD(drumlin_planned_scan, rows_total, 32, 8);
FIELD(drumlin_planned_scan, rows_scanned, 40, 8);
FIELD(drumlin_planned_scan, bytes_scanned, 48, 8);
FIELD(drumlin_planned_scan, predicate_count, 56, 8);
PIN(sizeof(drumlin_planned_scan) == 64);

FIELD(drumlin_table_info, struct_size, 0, 8);
FIELD(drumlin_table_info, name, 8, 8);
FIELD(drumlin_table_info, version, 16, 8);
FIELD(drumlin_table_info, rows, 24, 8);
FIELD(drumlin_table_info, partitions, 32, 8);
FIELD(drumlin_table_info, stored_bytes, 40, 8);
PIN(sizeof(drumlin_table_info) == 48);

FIELD(drumlin_scan_options, struct_size, 0, 8);
FIELD(drumlin_scan_options, columns, 8, 8);
FIELD(drumlin_scan_options, column_count, 16, 8);
FIELD(drumlin_scan_options, filter, 24, 8);
FIELD(drumlin_scan_options, parameters, 32, 8);
FIELD(drumlin_scan_options, parameter_count, 40, 8);
FIELD(drumlin_scan_options, group_by, 48, 8);
FIELD(drumlin_scan_options, group_by_count, 56, 8);
FIELD(drumlin_scan_options, aggregates, 64, 8);
FIELD(drumlin_scan_options, aggregate_count, 72, 8);
FIELD(drumlin_scan_options, has_limit, 80, 8);
FIELD(drumlin_scan_options, limit, 88, 8);
FIELD(drumlin_scan_options, splits, 96, 8);
FIELD(drumlin_scan_options, on_progress, 104, 8);
FIELD(drumlin_scan_options, user_data, 112, 8);
PIN(sizeof(drumlin_scan_options) == 120);

FIELD(drumlin_clustering_options, struct_size, 0, 8);
FIELD(drumlin_clustering_options, key, 8, 8);
FIELD(drumlin_clustering_options, filter, 16, 8);
FIELD(drumlin_clustering_options, exact, 24, 8);
PIN(sizeof(drumlin_clustering_options) == 32);

FIELD(drumlin_advice_options, struct_size, 0, 8);
FIELD(drumlin_advice_options, workload, 8, 8);
FIELD(drumlin_advice_options, try_keys, 16, 8);
FIELD(drumlin_advice_options, try_key_count, 24, 8);
FIELD(drumlin_advice_options, max_candidates, 32, 8);
FIELD(drumlin_advice_options, partition_rows, 40, 8);
FIELD(drumlin_advice_options, full_rows, 48, 8);
FIELD(drumlin_advice_options, sample_rows, 56, 8);
FIELD(drumlin_advice_options, verify, 64, 8);
FIELD(drumlin_advice_options, rows_per_day, 72, 8);
FIELD(drumlin_advice_options, loads_per_day, 80, 8);
FIELD(drumlin_advice_options, queries_per_day, 88, 8);
FIELD(drumlin_advice_options, date_order, 96, 8);
FIELD(drumlin_advice_options, decimal_mark, 104, 8);
PIN(sizeof(drumlin_advice_options) == 112);
