// docs/reference/development.md describes the environment variables that set the seeds and the
// length.

#include "tests/history/history.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace drumlin::history {
namespace {

class RandomHistory : public testing::TestWithParam<int> {};

TEST_P(RandomHistory, AgreesWithTheModel) {
  std::string folder = testing::TempDir() + "drumlin-history-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const int steps = Setting("DRUMLIN_STEPS", 500);
  {
    Subject subject(folder + "/db");
    try {
      History history(subject, GetParam());
      for (int step = 0; step < steps; ++step) history.Step();
      history.Finish();
    } catch (const std::exception& failure) {
      FAIL() << SaveLog(subject.log(), folder + "/log.sql") << failure.what()
             << "\nThe database and the whole log are in " << folder
             << ". To repeat:\nDRUMLIN_SEED=" << GetParam() << " DRUMLIN_STEPS=" << steps
             << " DRUMLIN_HISTORIES=1 ./dev run history_test";
    }
  }
  std::filesystem::remove_all(folder);
}

const int kFirstSeed = Setting("DRUMLIN_SEED", 1);
INSTANTIATE_TEST_SUITE_P(Seeds, RandomHistory,
                         testing::Range(kFirstSeed, kFirstSeed + Setting("DRUMLIN_HISTORIES", 4)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace drumlin::history
