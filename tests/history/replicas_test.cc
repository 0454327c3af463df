// Three folders take turns as the primary of a seeded history. After each refresh, whatever the
// secondary answers must be what the primary answers. docs/reference/development.md gives the
// settings.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "tests/history/subject.h"

namespace drumlin::history {
namespace {

constexpr size_t kSites = 3;

// {0} and {1} are tables, {2} is a stream, {3} a number and {4} a point in the past.
constexpr std::pair<const char*, int> kStatements[] = {
    {"CREATE TABLE {0} PARTITION_ROWS = 2 AS SELECT {3} AS k, 0 AS v", 4},
    {"CREATE OR REPLACE TRANSIENT TABLE {0} (k INT, v INT) PARTITION_ROWS = 3", 1},
    {"CREATE OR REPLACE TABLE {0} CLONE {1}", 2},
    {"CREATE TABLE {0} CLONE {1} {4}", 2},
    {"INSERT INTO {0} (k, v) VALUES ({3}, 0), ({3} + 1, 1), (-{3}, 2)", 16},
    {"UPDATE {0} SET v = v + 1 WHERE k % 3 = {3} % 3", 8},
    {"DELETE FROM {0} WHERE k % 4 = {3} % 4", 6},
    {"TRUNCATE TABLE {0}", 1},
    {"DROP TABLE {0}", 2},
    {"UNDROP TABLE {0}", 3},
    {"ALTER TABLE {0} RENAME TO {1}", 2},
    {"ALTER TABLE {0} SWAP WITH {1}", 1},
    {"ALTER TABLE {0} ALTER COLUMN v SET DATA TYPE BIGINT", 1},
    {"ALTER TABLE {0} ADD COLUMN extra INT", 1},
    {"ALTER TABLE {0} DROP COLUMN extra", 1},
    {"ALTER TABLE {0} SET DATA_RETENTION_TIME_IN_DAYS = 0", 1},
    {"ALTER TABLE {0} SET DATA_RETENTION_TIME_IN_DAYS = 3", 1},
    {"ALTER TABLE {0} CLUSTER BY (k)", 2},
    {"CREATE OR REPLACE STREAM {2} ON TABLE {0}", 2},
    {"CREATE STREAM {2} ON TABLE {0} {4}", 2},
    {"CREATE OR REPLACE STREAM {2} ON TABLE {0} APPEND_ONLY = TRUE", 2},
    {"CREATE STREAM {2} ON TABLE {0} {4} APPEND_ONLY = TRUE", 1},
    {"INSERT INTO {0} (k, v) SELECT k, v FROM {2} LIMIT 1", 3},
    {"DROP STREAM {2}", 1},
    {"CREATE DATABASE IF NOT EXISTS d", 2},
    {"CREATE OR REPLACE DATABASE d CLONE main", 1},
};

bool Mentions(const std::exception& error, std::string_view text) {
  return std::string_view(error.what()).find(text) != std::string_view::npos;
}

class Replicas {
 public:
  // With `uses_groups`, a refresh may cover only one of the two databases.
  Replicas(std::string folder, uint64_t seed, bool uses_groups)
      : folder_(std::move(folder)), random_(seed), uses_groups_(uses_groups) {
    for (size_t site = 0; site < kSites; ++site) Open(site);
    Try(primary_, "CREATE DATABASE d");
  }

  void Step();
  void Finish();
  const Lines& log() const { return log_; }
  int comparisons() const { return comparisons_; }

 private:
  int64_t Below(int64_t n) { return std::uniform_int_distribution<int64_t>(0, n - 1)(random_); }
  std::string Path(size_t site) const { return fmt::format("{}/{}", folder_, site); }
  size_t AnySecondary() { return (primary_ + 1 + Below(kSites - 1)) % kSites; }
  std::string AnyName(char prefix) {
    const char* database = Below(3) == 0 ? "d" : "main";
    return fmt::format("{}.public.{}{}", database, prefix, Below(3));
  }

  void Open(size_t site);
  // Empty where the statement is refused.
  std::optional<Lines> Try(size_t site, const std::string& sql);
  void Change(size_t site);
  void Maintain(size_t site);
  void Refresh(size_t site, const std::string& databases);
  void CompareDatabase(size_t site, const std::string& database);
  void CompareTable(size_t site, const std::string& database, const std::string& name);
  // The secondary must answer if `is_owed`, and may otherwise refuse.
  void Compare(size_t site, const std::string& query, bool is_owed);
  void FailOver();

  const std::string folder_;
  std::mt19937_64 random_;
  const bool uses_groups_;
  std::atomic<int64_t> clock_ = 20'000 * kDay;
  // They stay open, so that whatever they have loaded or cached has every chance to go stale.
  std::array<std::optional<Connection>, kSites> sites_;
  std::array<bool, kSites> is_promotable_ = {};
  size_t primary_ = 0;
  int serial_ = 0;
  int comparisons_ = 0;
  Lines log_;
};

void Replicas::Open(size_t site) {
  sites_[site].reset();
  std::filesystem::remove_all(Path(site));
  sites_[site] =
      Database(Path(site), {.threads = 1, .clock = [this] { return clock_.load(); }}).Connect();
  is_promotable_[site] = false;
}

std::optional<Lines> Replicas::Try(size_t site, const std::string& sql) {
  try {
    Result result = sites_[site]->Execute(sql);
    return ReadLines(result);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBinding || Mentions(error, "read-only secondary")) return {};
    log_.push_back(fmt::format("{}: {}", site, sql));
    throw;
  }
}

void Replicas::Change(size_t site) {
  std::vector<int> weights;
  for (const auto& [text, weight] : kStatements) weights.push_back(weight);
  const char* text =
      kStatements[std::discrete_distribution(weights.begin(), weights.end())(random_)].first;
  const std::array names = {AnyName('t'), AnyName('t'), AnyName('s')};
  const std::string sql = fmt::format(fmt::runtime(text), names[0], names[1], names[2], ++serial_,
                                      fmt::format("AT(OFFSET => -{})", Below(40)));
  if (Try(site, sql)) log_.push_back(fmt::format("{}: {}", site, sql));
}

void Replicas::Maintain(size_t site) {
  if (!Database::ExistsAt(Path(site))) return;
  log_.push_back(fmt::format("{}: maintain", site));
  sites_[site]->Maintain();
  for (const auto& problem : sites_[site]->Check().problems) Require(false, problem.message);
}

void Replicas::Step() {
  clock_ += kSecond;
  const int64_t choice = Below(100);
  if (choice < 72) return Change(primary_);
  if (choice < 78) {
    // A former primary that has not heard of the failover.
    if (const size_t site = AnySecondary(); Database::ExistsAt(Path(site))) Change(site);
  } else if (choice < 86) {
    Maintain(Below(kSites));
  } else if (choice < 88) {
    clock_ += (Below(3) == 0 ? 9 * kDay : kDay / 2);
    log_.push_back(fmt::format("the clock is at {}", clock_.load()));
  } else if (choice < 97) {
    const size_t site = AnySecondary();
    Refresh(site, std::array{"", "main", "d", "main, d"}[uses_groups_ ? Below(4) : 0]);
  } else {
    FailOver();
  }
}

// Every other folder is then behind in its epoch, or it could not be failed back to.
void Replicas::FailOver() {
  const size_t site = AnySecondary();
  if (!is_promotable_[site]) return;
  log_.push_back(fmt::format("{}: promote", site));
  sites_[site]->Promote();
  is_promotable_ = {};
  primary_ = site;
}

void Replicas::Refresh(size_t site, const std::string& databases) {
  log_.push_back(fmt::format("{}: refresh {} with '{}'", primary_, site, databases));
  if (uses_groups_) {
    Try(primary_, "CREATE DATABASE IF NOT EXISTS d");
    Try(primary_, databases.empty()
                      ? "DROP FAILOVER GROUP IF EXISTS g"
                      : fmt::format("CREATE OR REPLACE FAILOVER GROUP g TARGET = '{}' "
                                    "ALLOWED_DATABASES = {}",
                                    Path(site), databases));
  }
  try {
    sites_[primary_]->Replicate(Path(site), {.discard_diverged = true});
  } catch (const Error& error) {
    if (!uses_groups_ || !Mentions(error, "was never replicated")) throw;
    log_.push_back(fmt::format("{}: start afresh, as {}", site, error.what()));
    return Open(site);
  }
  is_promotable_[site] = true;
  if (databases != "d") CompareDatabase(site, "main");
  if (databases != "main") CompareDatabase(site, "d");
}

void Replicas::CompareDatabase(size_t site, const std::string& database) {
  const std::string tables = "SELECT table_name FROM " + database +
                             ".information_schema.tables WHERE table_type <> 'VIEW'";
  if (!uses_groups_) Compare(site, tables, true);
  for (const std::string& name : Try(primary_, tables).value_or(Lines())) {
    CompareTable(site, database, name);
  }
  for (int stream = 0; stream < 3; ++stream) {
    // Under a group, its table may lie in the other database.
    Compare(site, fmt::format("SELECT * FROM {}.public.s{}", database, stream), !uses_groups_);
  }
}

void Replicas::CompareTable(size_t site, const std::string& database, const std::string& name) {
  const std::string table = fmt::format("SELECT * FROM {}.public.{}", database, name);
  Compare(site, table, true);
  const std::string versions = fmt::format(
      "SELECT version FROM {}.information_schema.table_versions WHERE table_name = '{}'", database,
      name);
  const Lines kept = Try(site, versions).value_or(Lines());
  Require(!kept.empty(), "a version of " + name);
  for (const std::string& version : kept) {
    const std::string query = fmt::format("{} AT(VERSION => {})", table, version);
    Require(Try(site, query).has_value(), "an answer to " + query);
  }
  const Lines known = Try(primary_, versions).value_or(Lines());
  for (const char* changes :
       {"", "", " CHANGES(INFORMATION => DEFAULT)", " CHANGES(INFORMATION => APPEND_ONLY)"}) {
    const Lines& from = Below(2) == 0 ? kept : known;
    Compare(site,
            fmt::format("{}{} AT(VERSION => {})", table, changes, from[Below(std::ssize(from))]),
            false);
  }
}

void Replicas::Compare(size_t site, const std::string& query, bool is_owed) {
  const std::optional<Lines> expected = Try(primary_, query);
  const std::optional<Lines> actual = Try(site, query);
  log_.push_back(fmt::format("{}: {}", site, query));
  Require(actual || !expected || !is_owed, "an answer");
  if (actual && expected) {
    RequireSame(*actual, *expected);
    ++comparisons_;
  }
  log_.pop_back();
}

void Replicas::Finish() {
  if (uses_groups_) return;
  Try(primary_, "DROP DATABASE IF EXISTS d");
  for (int table = 0; table < 3; ++table)
    Try(primary_, fmt::format("DROP TABLE main.public.t{}", table));
  for (size_t site = 0; site < kSites; ++site) {
    if (site != primary_) Refresh(site, "");
  }
  clock_ += 30 * kDay;
  for (size_t site = 0; site < kSites; ++site) {
    Maintain(site);
    Require(std::filesystem::is_empty(Path(site) + "/data"), "no file to outlive every table");
  }
}

class RandomReplicas : public testing::TestWithParam<int> {};

TEST_P(RandomReplicas, AgreeWithTheirPrimary) {
  std::string folder = testing::TempDir() + "drumlin-replicas-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  {
    Replicas replicas(folder, GetParam(), GetParam() % 2 == 0);
    try {
      for (int step = Setting("DRUMLIN_STEPS", 400); step > 0; --step) replicas.Step();
      replicas.Finish();
    } catch (const std::exception& failure) {
      FAIL() << SaveLog(replicas.log(), folder + "/log.sql") << failure.what()
             << "\nThe databases and the whole log are in " << folder;
    }
    EXPECT_GT(replicas.comparisons(), 0);
  }
  std::filesystem::remove_all(folder);
}

const int kFirstSeed = Setting("DRUMLIN_SEED", 1);
INSTANTIATE_TEST_SUITE_P(Seeds, RandomReplicas,
                         testing::Range(kFirstSeed, kFirstSeed + Setting("DRUMLIN_HISTORIES", 2)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace drumlin::history
