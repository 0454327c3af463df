// A temporary database behind the C API. Each test also fails if anything is printed meanwhile.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "drumlin/drumlin.h"
#include "tests/capi/counting_stream.h"

namespace drumlin {

inline testing::AssertionResult Gives(drumlin_status got, drumlin_status expected,
                                      const std::string& part_of_message) {
  if (got == DRUMLIN_OK) return testing::AssertionResult(expected == DRUMLIN_OK) << "it succeeded";
  const std::string message = drumlin_last_error_message();
  const bool mentions = message.find(part_of_message) != std::string::npos;
  return testing::AssertionResult(got == expected && mentions)
         << drumlin_status_name(got) << ": " << message;
}

#define EXPECT_OK(call) EXPECT_TRUE(Gives(call, DRUMLIN_OK, ""))
#define ASSERT_OK(call) ASSERT_TRUE(Gives(call, DRUMLIN_OK, ""))
#define EXPECT_MISUSE(call, part) EXPECT_TRUE(Gives(call, DRUMLIN_ERROR_USAGE, part))

// The rows not yet read, as "1,a;2,NULL", or the message of the error.
inline std::string TextOf(drumlin_result result) {
  size_t columns = 0;
  drumlin_status status = drumlin_result_column_count(result, &columns);
  std::string rows;
  int has_row = 0;
  while (status == DRUMLIN_OK && (status = drumlin_result_next_row(result, &has_row), has_row)) {
    for (size_t column = 0; column < columns; ++column) {
      const char* text = nullptr;
      size_t size = 0;
      status |= drumlin_result_text(result, column, &text, &size);
      if (!rows.empty()) rows += column > 0 ? ',' : ';';
      rows += text == nullptr ? "NULL" : std::string(text, size);
    }
  }
  return status == DRUMLIN_OK ? rows : drumlin_last_error_message();
}

// Takes what a function gave for drumlin_free.
inline std::string Taken(char* text) {
  const std::string copy = text == nullptr ? "" : text;
  drumlin_free(text);
  return copy;
}

class CApiTest : public testing::Test {
 protected:
  CApiTest() {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const drumlin_open_options options = {.struct_size = sizeof options, .threads = 2};
    EXPECT_OK(drumlin_open((folder / "db").c_str(), &options, &database));
    EXPECT_OK(drumlin_connect(database, nullptr, &connection));
  }

  ~CApiTest() override {
    drumlin_connection_close(connection);
    drumlin_database_close(database);
    std::filesystem::remove_all(folder);
    const std::string errors = testing::internal::GetCapturedStderr();
    const std::string printed = testing::internal::GetCapturedStdout() + errors;
    EXPECT_TRUE(printed.empty()) << printed;
  }

  drumlin_result Query(const char* sql, const std::vector<drumlin_parameter>& parameters = {}) {
    drumlin_result result;
    EXPECT_OK(drumlin_query(connection, sql, parameters.data(), parameters.size(), &result));
    return result;
  }

  std::string Sql(const char* sql, const std::vector<drumlin_parameter>& parameters = {}) {
    const drumlin_result result = Query(sql, parameters);
    std::string rows = TextOf(result);
    drumlin_result_close(result);
    return rows;
  }

  drumlin_status Execute(const char* sql, const std::vector<drumlin_parameter>& parameters = {}) {
    return drumlin_execute(connection, sql, parameters.data(), parameters.size(), nullptr);
  }

  // The table t, whose column i counts from 0, in partitions of 1,000 rows.
  void MakeNumbers(int partitions = 10) {
    CountingStream counts = {.batches = partitions, .batch_rows = 1000};
    ArrowArrayStream stream = OpenCountingStream(&counts);
    const drumlin_load_options options = {.struct_size = sizeof options, .partition_rows = 1000};
    EXPECT_OK(drumlin_load_stream(connection, "t", &stream, &options, nullptr));
  }

  void Reconnect(drumlin_connect_options options) {
    options.struct_size = sizeof options;
    EXPECT_OK(drumlin_connection_close(connection));
    EXPECT_OK(drumlin_connect(database, &options, &connection));
  }

  static std::filesystem::path MakeFolder() {
    std::string pattern = testing::TempDir() + "drumlin-capi-XXXXXX";
    return mkdtemp(pattern.data());
  }

  const std::filesystem::path folder = MakeFolder();
  drumlin_database database{};
  drumlin_connection connection{};
};

}  // namespace drumlin
