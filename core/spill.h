// Room on disk for what a statement cannot hold in memory. Safe from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace drumlin {

// Its room is given back when it is destroyed, or after its process has died. Failures are kIo.
class SpillFile {
 public:
  struct Extent {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t checksum = 0;
  };

  virtual ~SpillFile() = default;

  virtual Extent Write(std::span<const uint8_t> bytes) = 0;
  // Gives back the whole of one Write, any number of times. `out` has `extent.bytes`.
  virtual void Read(const Extent& extent, std::span<uint8_t> out) const = 0;
};

struct SpilledBytes {
  uint64_t local = 0;
  uint64_t remote = 0;
};

// One statement's. It outlives its files.
class SpillSpace {
 public:
  virtual ~SpillSpace() = default;

  // Costs nothing until its first write, and then a file descriptor: keep few.
  virtual std::unique_ptr<SpillFile> NewFile() = 0;
  // All that its files have been given.
  virtual SpilledBytes written() const = 0;
};

}  // namespace drumlin
