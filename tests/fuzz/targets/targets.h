// The readers that are fuzzed. Whatever the input, each must give a result or a clean Error.
// One thread.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace drumlin::fuzz {

struct Target {
  std::string_view name;
  // True if the reader took the input, and false if it refused it cleanly. Throws for all else.
  bool (*read)(std::string_view input);
  // Inputs to start from. The current folder must be the project's root.
  std::vector<std::string> (*seeds)();
};

std::span<const Target> Targets();

// A script, which is split and parsed.
bool ReadSql(std::string_view input);
std::vector<std::string> SqlSeeds();

// The same, and its queries run on two small tables.
bool ReadQuery(std::string_view input);
std::vector<std::string> QuerySeeds();

// A partition file, whose checksums are put right first so that the damage gets past them.
bool ReadPartition(std::string_view input);
std::vector<std::string> PartitionSeeds();

// A type's three bytes, and a chunk. With no offsets around it, a chunk can grow and shrink.
bool ReadChunk(std::string_view input);
std::vector<std::string> ChunkSeeds();

}  // namespace drumlin::fuzz
