#include "engine/remote/ownership.h"

#include <gtest/gtest.h>

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>

namespace drumlin {
namespace {

struct Bucket {
  std::mutex mutex;
  std::map<std::string, std::vector<uint8_t>, std::less<>> objects;
};

// One contender's way to the bucket. It calls `before` ahead of each request of the protocol.
class Client final : public Store {
 public:
  explicit Client(
      Bucket& bucket, std::function<void()> before = [] {})
      : bucket_(bucket), before_(std::move(before)) {}

  std::string Describe(std::string_view name) const override { return std::string(name); }
  uint64_t Size(std::string_view name) const override {
    return bucket_.objects.at(std::string(name)).size();
  }
  void Read(std::string_view name, uint64_t /*offset*/, std::span<uint8_t> out) const override {
    std::ranges::copy(bucket_.objects.at(std::string(name)), out.begin());
  }
  std::vector<std::string> List() const override {
    const auto lock = Begin();
    std::vector<std::string> names;
    names.reserve(bucket_.objects.size());
    for (const auto& [name, bytes] : bucket_.objects) names.push_back(name);
    return names;
  }
  void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) override {
    const auto lock = Begin();
    bucket_.objects[std::string(name)].assign(parts[0].begin(), parts[0].end());
  }
  void Sync(std::span<const std::string> /*names*/) override {}
  void Remove(std::string_view name) override {
    const auto lock = Begin();
    bucket_.objects.erase(std::string(name));
  }

 private:
  std::unique_lock<std::mutex> Begin() const {
    before_();
    return std::unique_lock(bucket_.mutex);
  }

  Bucket& bucket_;
  std::function<void()> before_;
};

// What an unopposed contender sends.
constexpr int kRequests = 6;

bool Take(Client client, const std::string& path, const std::string& previous = "") {
  return TakeOwnership(client, previous, {.path = path}).has_value();
}

std::string OwnerOf(Bucket& bucket) {
  const Client client(bucket);
  return ReadOwner(client, CurrentOwnerName(client)).path;
}

TEST(OwnershipTest, OneWinsWhereverAnotherCutsIn) {
  for (int step = 0; step < kRequests; ++step) {
    Bucket bucket;
    int sent = 0;
    bool b_won = false;
    const auto cut_in = [&] {
      if (sent++ == step) b_won = Take(Client(bucket), "b");
    };
    const bool a_won = Take(Client(bucket, cut_in), "a");
    EXPECT_NE(a_won, b_won) << step;
    EXPECT_EQ(OwnerOf(bucket), a_won ? "a" : "b") << step;
    EXPECT_EQ(bucket.objects.size(), 1U) << step;
  }
}

TEST(OwnershipTest, ACrashAtAnyStepBlocksNoLaterTakeover) {
  for (int step = 0; step < kRequests; ++step) {
    Bucket bucket;
    int sent = 0;
    const auto crash = [&] {
      if (sent++ == step) throw std::runtime_error("crash");
    };
    EXPECT_THROW(Take(Client(bucket, crash), "a"), std::runtime_error);
    EXPECT_TRUE(Take(Client(bucket), "b", CurrentOwnerName(Client(bucket)))) << step;
    EXPECT_EQ(OwnerOf(bucket), "b") << step;
  }
}

// How many won a race of three, whose requests are delayed at random.
int Race(unsigned seed) {
  Bucket bucket;
  const auto contend = [&](unsigned who) {
    std::minstd_rand random(seed * 3 + who + 1);
    const auto pause = [&] {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
    };
    return Take(Client(bucket, pause), std::to_string(who));
  };
  std::future<bool> results[3];
  for (unsigned who = 0; who < 3; ++who)
    results[who] = std::async(std::launch::async, contend, who);
  for (const std::future<bool>& result : results) result.wait();
  int winners = 0;
  for (unsigned who = 0; who < 3; ++who) {
    if (!results[who].get()) continue;
    ++winners;
    EXPECT_EQ(OwnerOf(bucket), std::to_string(who)) << seed;
  }
  return winners;
}

TEST(OwnershipTest, ARaceHasOneWinner) {
  std::vector<std::future<int>> races(100);
  unsigned seed = 0;
  for (std::future<int>& race : races) race = std::async(std::launch::async, Race, ++seed);
  for (std::future<int>& race : races) EXPECT_EQ(race.get(), 1);
}

}  // namespace
}  // namespace drumlin
