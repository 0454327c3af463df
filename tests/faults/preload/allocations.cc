// Counts the allocations of a process, and makes some of Drumlin's and SQLite's fail. Those of
// other libraries are spared: Arrow, for one, ends the process when a small one fails.
#include <dlfcn.h>
#include <execinfo.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <span>
#include <string_view>

// As in injection.py. Allocations count from 0.
struct AllocationPlan {
  int64_t fail_from;
  int64_t most_faults;
  int64_t allocations;  // Those so far.
  int64_t faults;       // Those of them that failed.
};

namespace {

// They allocate for whoever calls them.
constexpr std::array<std::string_view, 3> kGoBetweens = {"/libdrumlin_faults.", "/libstdc++.",
                                                         "/libfmt."};

std::atomic<AllocationPlan*> plan = nullptr;
sqlite3_mem_methods sqlite_methods;
thread_local std::array<void*, 24> last_fault;
thread_local int last_fault_depth = 0;

std::string_view LibraryAt(const void* address) {
  Dl_info found = {};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

bool IsDrumlins() {
  std::array<void*, 16> frames{};
  for (const void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    const std::string_view library = LibraryAt(frame);
    const auto is = [&](std::string_view name) { return library.find(name) != library.npos; };
    if (std::ranges::none_of(kGoBetweens, is)) return is("/libdrumlin.");
  }
  return false;
}

bool Fails(bool is_sqlites = false) {
  AllocationPlan* const now = plan;
  if (now == nullptr || std::atomic_ref(now->allocations)++ < now->fail_from) return false;
  const std::atomic_ref faults(now->faults);
  if (faults >= now->most_faults || !(is_sqlites || IsDrumlins())) return false;
  ++faults;
  last_fault_depth = backtrace(last_fault.data(), last_fault.size());
  return true;
}

[[noreturn]] void ShowLastFaultAndAbort() {
  std::fputs("std::terminate was called. This thread's last allocation to fail was at:\n", stderr);
  backtrace_symbols_fd(last_fault.data(), last_fault_depth, STDERR_FILENO);
  std::abort();
}

}  // namespace

void* operator new(size_t size) {
  void* const memory = Fails() ? nullptr : std::malloc(std::max<size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

extern "C" {

// Call it before SQLite's first use. Gives SQLite's status.
int PrepareAllocations() {
  std::set_terminate(ShowLastFaultAndAbort);
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_methods);
  sqlite3_mem_methods methods = sqlite_methods;
  methods.xMalloc = [](int size) {
    return Fails(/*is_sqlites=*/true) ? nullptr : sqlite_methods.xMalloc(size);
  };
  methods.xRealloc = [](void* memory, int size) {
    return Fails(/*is_sqlites=*/true) ? nullptr : sqlite_methods.xRealloc(memory, size);
  };
  return sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}

// The plan is the caller's, and null ends the watch.
void WatchAllocations(AllocationPlan* its_plan) { plan = its_plan; }

// Where a Buffer gets its memory.
void* OnAllocateAligned(size_t size, size_t alignment) __asm__("mi_malloc_aligned");
void* OnAllocateAligned(size_t size, size_t alignment) {
  // Python loads a module's libraries privately, so the real one is sought among the caller's.
  static auto* const kReal = reinterpret_cast<void* (*)(size_t, size_t)>(
      dlsym(dlopen(LibraryAt(__builtin_return_address(0)).data(), RTLD_LAZY | RTLD_NOLOAD),
            "mi_malloc_aligned"));
  return Fails() ? nullptr : kReal(size, alignment);
}

}  // extern "C"
