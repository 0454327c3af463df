// The fuzz targets without libFuzzer: their seeds, and blind changes of those.
#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/targets/targets.h"

namespace drumlin::fuzz {
namespace {

constexpr int kChangedInputs = 2000;

std::string Changed(const std::vector<std::string>& seeds, std::mt19937_64& random) {
  std::string input = seeds[random() % seeds.size()];
  const std::string& other = seeds[random() % seeds.size()];
  const size_t place = random() % input.size();
  const std::string piece = other.substr(random() % other.size(), random() % 12);
  switch (random() % 4) {
    case 0:
      input[place] = static_cast<char>(input[place] ^ (1 << random() % 8));
      return input;
    case 1:
      return input.replace(place, piece.size(), piece);
    case 2:
      return input.insert(place, piece);
    default:
      return input.erase(place, piece.size());
  }
}

class Fuzzing : public testing::TestWithParam<Target> {};

TEST_P(Fuzzing, TakesSomeChangedSeedsAndRefusesOthers) {
  const std::vector<std::string> seeds = GetParam().seeds();
  std::mt19937_64 random(1);
  int taken = 0;
  for (int trial = 0; trial < kChangedInputs; ++trial) {
    const std::string input = Changed(seeds, random);
    ASSERT_NO_THROW(taken += static_cast<int>(GetParam().read(input)))
        << testing::PrintToString(input);
  }
  EXPECT_GT(taken, kChangedInputs / 20);
  EXPECT_LT(taken, kChangedInputs - kChangedInputs / 20);
}

INSTANTIATE_TEST_SUITE_P(, Fuzzing, testing::ValuesIn(Targets().begin(), Targets().end()),
                         [](const auto& info) { return std::string(info.param.name); });

TEST(Seeds, OfPartitionsAndChunksAreWhole) {
  for (const std::string& seed : PartitionSeeds()) EXPECT_TRUE(ReadPartition(seed));
  for (const std::string& seed : ChunkSeeds()) EXPECT_TRUE(ReadChunk(seed));
}

}  // namespace
}  // namespace drumlin::fuzz
