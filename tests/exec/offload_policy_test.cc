// The choices of `auto`, and the bounded records that go with them, without any device.
#include <gtest/gtest.h>

#include <algorithm>

#include "exec/offload/experience.h"
#include "exec/offload/placement_log.h"
#include "exec/offload/policy.h"

namespace drumlin {
namespace {

constexpr uint64_t kGigabyte = 1'000'000'000;

StageFacts Facts(Backlog backlog, double cpu, double copy, double kernel) {
  return {.backlog = backlog,
          .speeds = {cpu, {copy, kernel, 20e-6}},
          .is_cpu_measured = true,
          .device = DeviceState::kOpen,
          .can_stay = true};
}

TEST(OffloadPolicy, ASmallScanStaysOnTheCpuEvenIfResident) {
  const StageChoice choice = ChooseStage(Facts({.resident = 100'000}, 20e9, 25e9, 1000e9));
  EXPECT_EQ(choice.side, Side::kCpu);
  EXPECT_EQ(choice.missed_seconds, 0);
}

TEST(OffloadPolicy, SidesOfLikeSpeedShare) {
  EXPECT_EQ(ChooseStage(Facts({.cold = kGigabyte}, 20e9, 25e9, 1000e9)).side, Side::kBoth);
  EXPECT_EQ(ChooseStage(Facts({.resident = kGigabyte}, 20e9, 1e9, 30e9)).side, Side::kBoth);
}

TEST(OffloadPolicy, TheDeviceWorksAloneWhereThatSparesTheMerge) {
  StageFacts facts = Facts({.resident = kGigabyte}, 5e9, 25e9, 100e9);
  facts.shared_merge_seconds = 0.05;
  EXPECT_EQ(ChooseStage(facts).side, Side::kDevice);
  facts.shared_merge_seconds = facts.lone_merge_seconds = 0.5;
  EXPECT_EQ(ChooseStage(facts).side, Side::kCpu);
}

TEST(OffloadPolicy, ASlowCopyIsMadeOnceItsCostHasBeenLost) {
  StageFacts facts = Facts({.cold = kGigabyte}, 100e9, 5e9, 2000e9);
  int queries = 0;
  StageChoice choice;
  for (; queries < 100 && (choice = ChooseStage(facts)).side == Side::kCpu; ++queries) {
    facts.missed_seconds += choice.missed_seconds;
  }
  // The copy costs 190 ms more than the CPU, and each query loses a little over 9 ms without it.
  EXPECT_EQ(queries, 21);
  EXPECT_EQ(choice.side, Side::kDevice);
  EXPECT_NEAR(choice.missed_seconds, -0.19, 0.001);

  facts.can_stay = false;
  EXPECT_EQ(ChooseStage(facts).side, Side::kCpu);
}

TEST(OffloadPolicy, TheDeviceIsStartedOnlyForWorkThatRepaysIt) {
  StageFacts facts = Facts({.cold = kGigabyte}, 10e9, 0, 0);
  facts.device = DeviceState::kClosed;
  EXPECT_FALSE(ChooseStage(facts).opens_device);
  EXPECT_GT(ChooseStage(facts).missed_seconds, 0);

  facts.missed_seconds = 1;
  EXPECT_TRUE(ChooseStage(facts).opens_device);
  EXPECT_EQ(ChooseStage(facts).side, Side::kCpu);

  facts.missed_seconds = 0;
  facts.speeds.cpu = 0.1e9;
  EXPECT_TRUE(ChooseStage(facts).opens_device);
  EXPECT_EQ(ChooseStage(facts).side, Side::kCpuForNow);
}

TEST(OffloadPolicy, ALongScanMeasuresTheCpuBeforeItCopies) {
  StageFacts facts = Facts({.cold = 10 * kGigabyte}, 10e9, 25e9, 1000e9);
  facts.is_cpu_measured = false;
  EXPECT_EQ(ChooseStage(facts).side, Side::kCpuForNow);
  facts.backlog = {.resident = 10 * kGigabyte};
  EXPECT_NE(ChooseStage(facts).side, Side::kCpuForNow);
}

TEST(OffloadPolicy, ADeviceThatIsBusyUntilTheEndGetsNothing) {
  const Speeds speeds{10e9, {25e9, 1000e9, 20e-6}};
  EXPECT_GT(ChooseBatchBytes({.cold = kGigabyte}, speeds, 0.09), 0);
  EXPECT_EQ(ChooseBatchBytes({.cold = kGigabyte}, speeds, 0.1), 0);
}

// The device asks whenever it is free, and the CPU works meanwhile.
double SimulatedSeconds(Backlog left, const Speeds& believed, const Speeds& real) {
  double now = 0;
  while (const uint64_t bytes = ChooseBatchBytes(left, believed, 0)) {
    const Backlog batch = left.resident > 0 ? Backlog{.resident = std::min(bytes, left.resident)}
                                            : Backlog{.cold = bytes};
    const double seconds = DeviceSeconds(batch, real.device);
    left = {left.resident - batch.resident, left.cold - batch.cold};
    const auto by_cpu = static_cast<uint64_t>(seconds * real.cpu);
    const uint64_t cold = std::min(by_cpu, left.cold);
    left = {left.resident - std::min(by_cpu - cold, left.resident), left.cold - cold};
    now += seconds;
  }
  return now + static_cast<double>(left.total()) / real.cpu;
}

TEST(OffloadPolicy, BothSidesEndTogetherEvenIfTheRatesAreSomewhatWrong) {
  for (const double cpu : {2e9, 20e9, 80e9}) {
    for (const double error : {0.6, 1.0, 1.6}) {
      const Speeds real{cpu, {25e9, 500e9, 20e-6}};
      const Speeds believed{cpu, {25e9 * error, 500e9 * error, 20e-6}};
      const double resident_seconds = 2e9 / 500e9;
      const double best = resident_seconds + (8e9 - cpu * resident_seconds) / (cpu + 25e9);
      const double seconds = SimulatedSeconds({2 * kGigabyte, 8 * kGigabyte}, believed, real);
      EXPECT_NEAR(seconds, best, 0.02 * best) << cpu << " " << error;
    }
  }
}

TEST(OffloadPolicy, BatchesGrowButStayShortOnASlowDevice) {
  EXPECT_EQ(BatchLimitBytes(0, {.kernel = 1e12}), 16 << 20);
  EXPECT_EQ(BatchLimitBytes(1, {.kernel = 1e12}), 32 << 20);
  EXPECT_EQ(BatchLimitBytes(1000, {.kernel = 1e12}), 256 << 20);
  EXPECT_EQ(BatchLimitBytes(1000, {.kernel = 1e8}), 5'000'000);
}

TEST(PlacementLog, StaysBoundedAndKeepsItsTotals) {
  PlacementLog log;
  for (int i = 0; i < 100'000; ++i) {
    log.Add({i % 2 == 0 ? "cuda" : "cpu", "reason " + std::to_string(i % 1000), 1, 10, 3});
  }
  EXPECT_LE(log.entries().size(), PlacementLog::kMaxEntries + 2);
  Placement total;
  for (const Placement& entry : log.entries()) {
    if (entry.device != "cuda") continue;
    total.partitions += entry.partitions;
    total.bytes += entry.bytes;
    total.bytes_copied += entry.bytes_copied;
  }
  EXPECT_EQ(total.partitions, 50'000);
  EXPECT_EQ(total.bytes, 500'000);
  EXPECT_EQ(total.bytes_copied, 150'000);
}

TEST(Experience, ForgetsTheKindThatWasMetLongestAgo) {
  Experience experience;
  const auto meet = [&](uint64_t kind) {
    experience.Update(kind, [](Experience::Record& record) { record.cpu_rate = 5; });
  };
  for (uint64_t kind = 0; kind < Experience::kMaxKinds; ++kind) meet(kind);
  meet(0);
  meet(Experience::kMaxKinds);
  EXPECT_EQ(experience.Recall(0).cpu_rate, 5);
  EXPECT_EQ(experience.Recall(1).cpu_rate, 0);
}

}  // namespace
}  // namespace drumlin
