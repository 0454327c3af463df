// Makes each allocation of a call fail in turn. It replaces the whole test program's operator new.
#include <functional>
#include <new>

#include "tests/capi/fixture.h"

namespace {

// This thread's allocation of that number, from 1, fails. 0: none does.
thread_local size_t allocations_to_failure = 0;

}  // namespace

// A sanitizer's own would not go through the other, and free() could not take its memory.
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  const bool fails = allocations_to_failure == 1;
  if (allocations_to_failure > 0) --allocations_to_failure;
  return fails ? nullptr : std::malloc(size);
}
void* operator new(size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace drumlin {
namespace {

// `work` gives the first status of its calls that is not DRUMLIN_OK.
void FailEachAllocation(const std::function<drumlin_status()>& work) {
  ASSERT_OK(work());
  size_t failures = 0;
  for (size_t number = 1;; ++number) {
    allocations_to_failure = number;
    const drumlin_status status = work();
    if (std::exchange(allocations_to_failure, 0) > 0) {
      ASSERT_OK(status);
      break;
    }
    if (status == DRUMLIN_OK) continue;
    ++failures;
    ASSERT_TRUE(Gives(status, DRUMLIN_ERROR_OUT_OF_MEMORY, "memory")) << "allocation " << number;
  }
  EXPECT_GT(failures, 0);
}

drumlin_status ReadAndClose(drumlin_result result) {
  drumlin_status status = DRUMLIN_OK;
  for (int has_row = 1; has_row != 0;) status = drumlin_result_next_row(result, &has_row);
  drumlin_result_close(result);
  return status;
}

TEST_F(CApiTest, AFailedAllocationInOpeningIsAStatus) {
  MakeNumbers(1);
  const std::string path = folder / "db";
  FailEachAllocation([&] {
    drumlin_database other;
    drumlin_connection session;
    drumlin_status status = drumlin_open(path.c_str(), nullptr, &other);
    if (status != DRUMLIN_OK) return status;
    status = drumlin_connect(other, nullptr, &session);
    if (status == DRUMLIN_OK) drumlin_connection_close(session);
    drumlin_database_close(other);
    return status;
  });
}

TEST_F(CApiTest, AFailedAllocationInAQueryIsAStatus) {
  MakeNumbers(1);
  ASSERT_OK(Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE"));
  const drumlin_parameter bound = drumlin_integer(3);
  FailEachAllocation([&] {
    drumlin_result result;
    const drumlin_status status =
        drumlin_query(connection, "SELECT i FROM t WHERE i < ?", &bound, 1, &result);
    return status != DRUMLIN_OK ? status : ReadAndClose(result);
  });
  EXPECT_EQ(Sql("SELECT i FROM t WHERE i < 3"), "0;1;2");
}

TEST_F(CApiTest, AFailedAllocationInAScanIsAStatus) {
  MakeNumbers(1);
  const drumlin_scan_options options = {.struct_size = sizeof options, .filter = "i < 3"};
  FailEachAllocation([&] {
    drumlin_table table;
    drumlin_scan scan;
    drumlin_result result;
    drumlin_status status = drumlin_open_table(connection, "t", nullptr, &table);
    if (status != DRUMLIN_OK) return status;
    status = drumlin_table_scan(table, &options, &scan);
    drumlin_table_close(table);
    if (status != DRUMLIN_OK) return status;
    status = drumlin_scan_read_split(scan, 0, &result);
    drumlin_scan_close(scan);
    return status != DRUMLIN_OK ? status : ReadAndClose(result);
  });
}

}  // namespace
}  // namespace drumlin
