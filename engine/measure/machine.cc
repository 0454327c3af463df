#include "engine/measure/machine.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <fstream>
#include <thread>

#include "engine/machine_memory.h"
#include "engine/warehouses/process_device.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

std::string SystemName() {
  utsname names{};
  if (uname(&names) != 0) return {};
  return fmt::format("{} {} {}", names.sysname, names.release, names.machine);
}

std::string CpuName() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return {};
}

}  // namespace

Machine DescribeMachine(uint64_t threads, Device device) {
  return {.system = SystemName(),
          .cpu = CpuName(),
          .cores = std::thread::hardware_concurrency(),
          .memory_bytes = UsableMemoryBytes(),
          .threads = threads,
          .simd_target = std::string(SimdTargetName()),
          .device = std::string(NameOf(device))};
}

}  // namespace drumlin
