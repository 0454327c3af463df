// Where tasks go, what the profile says of that, and what a worker makes of a task that it cannot
// run.
#include <future>
#include <random>

#include "storage/encryption/key_file.h"
#include "storage/partition/frame.h"
#include "tests/cluster/cluster_fixture.h"

namespace drumlin {
namespace {

using testing::HasSubstr;
using testing::Not;

using ClusterWorkersTest = ClusterFixture;

constexpr const char* kScan = "SELECT SUM(i % 11) FROM t";

TEST_F(ClusterWorkersTest, AResizeMovesOnlyTheNewWorkersShare) {
  MakeTables(40'000, 100);
  Remote(kScan);
  EXPECT_EQ(profile.bytes_from_cache, 0);
  Remote(kScan);
  EXPECT_EQ(profile.bytes_from_cache, profile.bytes_scanned);

  cluster->Resize(4);
  ExpectSameRows(kScan);
  ASSERT_EQ(profile.workers.size(), 4);
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(profile.workers[i].bytes_from_cache, profile.workers[i].bytes_scanned);
  }
  EXPECT_EQ(profile.workers[3].bytes_from_cache, 0);
  // Names are random, and this is six standard deviations for 400 files.
  EXPECT_NEAR(profile.percentage_scanned_from_cache, 75, 13);

  cluster->Resize(3);
  Remote(kScan);
  EXPECT_EQ(profile.bytes_from_cache, profile.bytes_scanned);
}

TEST_F(ClusterWorkersTest, GivesEachWorkerSeveralTasksAndTellsOfStolenOnes) {
  MakeTables(60'000, 200);
  Use({.workers = 2});
  Remote(kScan);
  ASSERT_EQ(profile.workers.size(), 2);
  for (const WorkerProfile& worker : profile.workers) {
    EXPECT_EQ(worker.tasks, 4);
    EXPECT_EQ(worker.tasks_stolen + worker.bytes_stolen, 0);
  }
  Use({.workers = 2, .misplaced = true});
  Remote(kScan);
  EXPECT_EQ(SumOverWorkers(&WorkerProfile::tasks_stolen), 8);
  EXPECT_EQ(SumOverWorkers(&WorkerProfile::bytes_stolen), profile.bytes_scanned);
  EXPECT_THAT(ToJson(profile), HasSubstr(R"("workers":[{"address":"test://0","bytes_scanned":)"));

  Remote("SELECT name FROM t WHERE i = 5");
  EXPECT_EQ(profile.workers.size(), 2);
  EXPECT_EQ(SumOverWorkers(&WorkerProfile::tasks), 1);
}

TEST_F(ClusterWorkersTest, OneWorkerRunsTheTasksOfSeveralStatementsAtOnce) {
  MakeTables(20'000);
  const std::string sql =
      "SELECT HASH_AGG(*) FROM (SELECT name, SUM(i) FROM t JOIN d ON few = id GROUP BY name)";
  const std::string expected = Sql(sql);
  for (const size_t threads : {1, 2}) {
    Use({.workers = 1, .worker = {.threads = threads}});
    const auto ask = [&] {
      Connection own = database.Connect();
      own.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
      own.UseCluster(cluster);
      Result result = own.Execute(sql);
      return RowsOf(result);
    };
    std::vector<std::future<std::string>> answers(4);
    for (auto& answer : answers) answer = std::async(std::launch::async, ask);
    for (auto& answer : answers) EXPECT_EQ(answer.get(), expected);
    EXPECT_GE(cluster->TakeSubmitted().size(), answers.size());
  }
}

// It has no worker, and no task ever ends.
class IdleCluster final : public Cluster {
 public:
  std::vector<ClusterWorker> Workers() override { return {}; }
  std::unique_ptr<ClusterJob> Submit(std::vector<ClusterTask> given) override {
    tasks = std::move(given);
    return std::make_unique<Endless>(*this);
  }

  std::function<void()> on_take;
  std::vector<ClusterTask> tasks;
  bool called_off = false;

 private:
  struct Endless final : ClusterJob {
    explicit Endless(IdleCluster& owner) : cluster(owner) {}
    ~Endless() override { cluster.called_off = true; }
    std::optional<std::vector<std::string>> Take(size_t /*task*/, int /*timeout_ms*/) override {
      cluster.on_take();
      return std::nullopt;
    }
    IdleCluster& cluster;
  };
};

TEST_F(ClusterWorkersTest, WaitsForAWorkerUntilItIsCancelled) {
  MakeTables(3000);
  const auto idle = std::make_shared<IdleCluster>();
  int polls = 0;
  idle->on_take = [&] {
    if (++polls == 3) remote.Cancel();
  };
  std::string notice;
  remote.OnNotice([&](std::string_view text) { notice = text; });
  remote.UseCluster(idle);
  EXPECT_TRUE(Throws([&] { Remote(kScan); }, ErrorKind::kCancelled, "cancelled"));
  EXPECT_EQ(polls, 3);
  EXPECT_TRUE(idle->called_off);
  EXPECT_THAT(notice, HasSubstr("no worker"));
  EXPECT_EQ(idle->tasks.at(0).preferred_worker, "");

  const std::atomic<bool> cancelled = true;
  EXPECT_TRUE(Throws([&] { Worker({}).Run(idle->tasks[0].work, {}, &cancelled); },
                     ErrorKind::kCancelled, "cancelled"));
}

TEST_F(ClusterWorkersTest, NamesAFolderThatAWorkerCannotSeeAndAFileThatIsMissing) {
  MakeTables(3000);
  Remote(kScan);
  const std::string work = tasks[0].work;
  const auto run = [&] { Worker({.address = "far"}).Run(work, {}); };
  std::filesystem::rename(path + "/data", path + "/away");
  EXPECT_TRUE(Throws(run, ErrorKind::kIo, "on worker far: it cannot see " + path + "/data"));
  std::filesystem::create_directory(path + "/data");
  EXPECT_TRUE(Throws(run, ErrorKind::kCorruption, "is missing"));
}

// With the checksum that its other bytes call for.
std::string Mended(std::string message) {
  const size_t length = message.size() - sizeof(uint64_t);
  const uint64_t checksum = Checksum({reinterpret_cast<const uint8_t*>(message.data()), length});
  std::memcpy(message.data() + length, &checksum, sizeof checksum);
  return message;
}

TEST_F(ClusterWorkersTest, RefusesTheTaskOfAnotherVersion) {
  MakeTables(3000);
  Remote(kScan);
  // The format's number, and the first digit of the library's.
  for (const size_t place : {8, 13}) {
    std::string work = tasks[0].work;
    ++work[place];
    EXPECT_TRUE(Throws([&] { Worker({}).Run(Mended(work), {}); }, ErrorKind::kUnsupported,
                       "install the same version on both"));
  }
}

TEST_F(ClusterWorkersTest, AnyChangeToATaskIsAnErrorOrAnAnswerAndNeverACrash) {
  MakeTables(200, 200);
  Worker worker({.threads = 1, .memory_limit_bytes = 64 << 20});
  std::mt19937 random(1);
  size_t refused = 0;
  for (const char* sql :
       {"SELECT label, COUNT(DISTINCT name), MEDIAN(amount), HLL(i) FROM t JOIN d ON few = id "
        "WHERE i IN (1, 5, 90) OR name LIKE 'n1%' GROUP BY label",
        "SELECT IFF(half IS NULL, amount + 1, 2), SUBSTR(name, 2) FROM t ORDER BY 2 LIMIT 3"}) {
    Remote(sql);
    std::vector<std::vector<std::string>> outcomes;
    for (const ClusterTask& task : tasks) {
      // A job's tasks are numbered from its first, which is this one or the broadcast before it.
      if (task.inputs.empty()) outcomes.clear();
      std::vector<std::string> messages = {task.work};
      for (const auto [from, part] : task.inputs) messages.push_back(outcomes.at(from).at(part));
      const auto run = [&](const std::vector<std::string>& given) {
        return worker.Run(given[0], {given.begin() + 1, given.end()});
      };
      outcomes.push_back(run(messages));
      for (int trial = 0; trial < 500; ++trial) {
        std::vector<std::string> changed = messages;
        std::string& message = changed[random() % changed.size()];
        if (trial % 10 == 0) {
          message.resize(sizeof(uint64_t) + random() % (message.size() - sizeof(uint64_t)));
        } else {
          message[random() % message.size()] ^= static_cast<char>(1 << random() % 8);
        }
        EXPECT_TRUE(Throws([&] { run(changed); }, ErrorKind::kCorruption, "malformed"));
        message = Mended(message);
        try {
          run(changed);
        } catch (const Error&) {
          ++refused;
        }
      }
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_TRUE(Throws([&] { worker.Run("", {}); }, ErrorKind::kCorruption, "malformed"));
}

class SealedClusterTest : public ClusterFixture {
 protected:
  SealedClusterTest() {
    WriteKeyFile(key_file);
    const Database sealed(folder / "sealed", {.threads = 2, .key_file = key_file});
    connection = sealed.Connect();
    remote = sealed.Connect();
    remote.Execute("ALTER SESSION SET USE_CACHED_RESULT = FALSE");
    Sql("CREATE TABLE t (secret_column VARCHAR)");
    Sql("INSERT INTO t VALUES ('secret value'), ('other')");
  }

  const std::string key_file = folder / "key";
  const std::string query = "SELECT * FROM t WHERE secret_column LIKE 'secret%'";
};

TEST_F(SealedClusterTest, NoTaskOrPartShowsAValueOrAName) {
  Use({.worker = {.key_file = key_file}, .twice = true});
  EXPECT_EQ(Remote(query), "secret value");
  ASSERT_EQ(tasks.size(), 1);
  EXPECT_THAT(tasks[0].work, Not(HasSubstr("secret")));
  Worker worker({.key_file = key_file});
  EXPECT_THAT(worker.Run(tasks[0].work, {}).at(0), Not(HasSubstr("secret")));

  std::string changed = tasks[0].work;
  changed[changed.size() / 2] ^= 1;
  EXPECT_TRUE(Throws([&] { worker.Run(Mended(changed), {}); }, ErrorKind::kCorruption,
                     "not sealed under its job's key"));
}

TEST_F(SealedClusterTest, AWorkerNeedsTheKeyAndReadsItsFileAgain) {
  Use({});
  EXPECT_TRUE(Throws([&] { Remote(query); }, ErrorKind::kIo, "was given no key file"));
  const std::string own = folder / "workers.key";
  Use({.worker = {.key_file = own}});
  EXPECT_TRUE(Throws([&] { Remote(query); }, ErrorKind::kIo, "read the key file"));
  WriteKeyFile(own);
  EXPECT_TRUE(Throws([&] { Remote(query); }, ErrorKind::kIo, own + " holds the wrong key"));
  std::filesystem::copy_file(key_file, own, std::filesystem::copy_options::overwrite_existing);
  EXPECT_EQ(Remote(query), "secret value");
}

}  // namespace
}  // namespace drumlin
