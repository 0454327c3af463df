// Runs every sqllogictest file under every setting, and tests that the runner can fail.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "kernels/encoding.h"
#include "kernels/simd_target.h"
#include "tests/engine/test_cluster.h"
#include "tests/sql/logic_test.h"

namespace drumlin::logic_test {
namespace {

constexpr const char* kOwnCases = "tests/sql/cases";
constexpr const char* kSharedCases = "../shared/cases/sql";

struct Case {
  std::string name;
  std::string path;
  std::string setting;
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.path << " " << test.setting; }

std::vector<Case> CasesIn(const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, std::string>> settings = {
      {"defaults", ""},
      {"no_pruning", "USE_PRUNING = FALSE"},
      {"reused_results", std::string(kReuseResults)},
      {"tiny_memory", std::string(kTinyMemory)},
      {"one_row_partitions", "DEFAULT_PARTITION_ROWS = 1"}};
  for (const std::string_view name : kEncodingNames) {
    settings.emplace_back(name, "FORCE_ENCODING = '" + std::string(name) + "'");
  }
  std::vector<Case> cases;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(folder, absent)) {
    if (file.path().extension() != ".slt") continue;
    for (const auto& [name, setting] : settings) {
      cases.push_back({file.path().stem().string() + "_with_" + name, file.path(), setting});
    }
  }
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

std::vector<Record> RecordsOf(const std::string& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return Parse(text.str());
}

class SqlFileTest : public testing::TestWithParam<Case> {};

TEST_P(SqlFileTest, Passes) {
  const Case& test = GetParam();
  const std::vector<Record> records = RecordsOf(test.path);
  ASSERT_FALSE(records.empty());
  const auto run = [&] {
    for (const std::string& failure : logic_test::Run(records, test.setting).failures) {
      ADD_FAILURE() << test.path << ":" << failure << "\non " << SimdTargetName();
    }
  };
  if (test.setting.empty()) {
    ForEachSimdTarget(run);
  } else {
    run();
  }
}

std::string NameOf(const testing::TestParamInfo<Case>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Own, SqlFileTest, testing::ValuesIn(CasesIn(kOwnCases)), NameOf);
INSTANTIATE_TEST_SUITE_P(Shared, SqlFileTest, testing::ValuesIn(CasesIn(kSharedCases)), NameOf);

// Not every file has a query that a device can run, so each folder is counted whole.
void ExpectToPassOnTheHostDevice(const std::vector<Case>& cases, size_t least_offloaded) {
  std::map<std::string, size_t> offloaded;
  for (const Case& test : cases) {
    const Findings findings =
        logic_test::Run(RecordsOf(test.path), test.setting, Device::kCudaHost);
    for (const std::string& failure : findings.failures) {
      ADD_FAILURE() << test.path << ":" << failure << "\nwith " << test.setting;
    }
    offloaded[test.setting] += findings.offloaded;
  }
  for (const auto& [setting, count] : offloaded) EXPECT_GE(count, least_offloaded) << setting;
}

TEST(HostDeviceTest, PassesTheOwnFiles) { ExpectToPassOnTheHostDevice(CasesIn(kOwnCases), 50); }

TEST(HostDeviceTest, PassesTheSharedFiles) {
  if (CasesIn(kSharedCases).empty()) GTEST_SKIP() << kSharedCases << " is absent";
  ExpectToPassOnTheHostDevice(CasesIn(kSharedCases), 8);
}

// The encodings are left out, since workers read them as the client does.
void ExpectToPassOnACluster(const std::vector<Case>& cases, size_t least_distributed) {
  const auto cluster = std::make_shared<TestCluster>(
      TestClusterOptions{.twice = true, .shuffled = true, .misplaced = true});
  std::map<std::string, size_t> distributed;
  for (const Case& test : cases) {
    if (test.setting.starts_with("FORCE_ENCODING") || test.setting == kReuseResults) continue;
    const Findings findings =
        logic_test::Run(RecordsOf(test.path), test.setting, Device::kCpu, cluster);
    for (const std::string& failure : findings.failures) {
      ADD_FAILURE() << test.path << ":" << failure << "\nwith " << test.setting;
    }
    distributed[test.setting] += findings.distributed;
    cluster->TakeSubmitted();
  }
  for (const auto& [setting, count] : distributed) EXPECT_GE(count, least_distributed) << setting;
}

TEST(ClusterTest, PassesTheOwnFiles) { ExpectToPassOnACluster(CasesIn(kOwnCases), 250); }

TEST(ClusterTest, PassesTheSharedFiles) {
  if (CasesIn(kSharedCases).empty()) GTEST_SKIP() << kSharedCases << " is absent";
  ExpectToPassOnACluster(CasesIn(kSharedCases), 50);
}

TEST(RunnerTest, FindsTheFiles) {
  ASSERT_FALSE(CasesIn(kOwnCases).empty()) << "run this program from the project's root";
  if (CasesIn(kSharedCases).empty()) GTEST_SKIP() << kSharedCases << " is absent";
}

size_t CountFailures(const std::string& text, const std::string& setting = "") {
  return logic_test::Run(Parse(text), setting).failures.size();
}

TEST(RunnerTest, FailsOnAWrongAnswer) {
  const std::string query = "SELECT 1, 'a' UNION ALL SELECT 2, '' ORDER BY 1\n----\n";
  EXPECT_EQ(CountFailures("query IT\n" + query + "1\ta\n2\t(empty)"), 0);
  EXPECT_EQ(CountFailures("query IT rowsort\n" + query + "2\t(empty)\n1\ta"), 0);
  for (const char* rows : {"1\tb\n2\t(empty)", "2\t(empty)\n1\ta", "1\ta\n2\tNULL", "1\ta", "",
                           "1\ta\n2\t(empty)\n3\tc", "1.0\ta\n2\t(empty)"}) {
    EXPECT_EQ(CountFailures("query IT\n" + query + rows), 1) << rows;
  }
  EXPECT_EQ(CountFailures("query II\nSELECT 1\n----\n1"), 1);
}

TEST(RunnerTest, ToleratesOnlyRoundingInRealColumns) {
  EXPECT_EQ(CountFailures("query R\nSELECT 1 / 3\n----\n0.333333333333"), 0);
  for (const char* value : {"0.33333", "NULL", "inf", "NaN"}) {
    EXPECT_EQ(CountFailures(std::string("query R\nSELECT 1 / 3\n----\n") + value), 1) << value;
  }
  EXPECT_EQ(CountFailures("query T\nSELECT 1 / 3\n----\n0.333333333333"), 1);
}

TEST(RunnerTest, FailsOnAMissingOrWrongError) {
  EXPECT_EQ(CountFailures("statement error\nSELECT nowhere\n----\nnowhere"), 0);
  EXPECT_EQ(CountFailures("query error\nSELECT nowhere"), 0);
  EXPECT_EQ(CountFailures("statement error\nSELECT nowhere\n----\nanother message"), 1);
  EXPECT_EQ(CountFailures("statement error\nSELECT 1"), 1);
  EXPECT_EQ(CountFailures("statement ok\nSELECT nowhere"), 1);
}

TEST(RunnerTest, SkipsARecordForDefaultsUnderASetting) {
  const std::string text = "onlyif defaults\nquery I\nSELECT 1\n----\n2";
  EXPECT_EQ(CountFailures(text), 1);
  EXPECT_EQ(CountFailures(text, "USE_PRUNING = FALSE"), 0);
}

TEST(RunnerTest, RefusesAMalformedRecord) {
  for (const char* text : {"statement okay\nSELECT 1", "query I\nSELECT 1", "statement ok",
                           "query X\nSELECT 1\n----\n1", "statement ok\nSELECT 1\n----\n1"}) {
    EXPECT_THROW(Parse(text), std::runtime_error) << text;
  }
}

}  // namespace
}  // namespace drumlin::logic_test
