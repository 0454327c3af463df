#include <gmock/gmock.h>

#include <sstream>

#include "cuda/check/benchmark.h"
#include "cuda/check/checks.h"
#include "cuda/check/lineitem.h"
#include "cuda/check/trial.h"
#include "tests/cuda/engine_chunks.h"

namespace drumlin::gpu::check {
namespace {

using testing::HasSubstr;

// The oracle keeps the values, and the device gets the engine's bytes.
void ReencodeWithEngine(Table& table, std::optional<Encoding> forced) {
  for (Piece& piece : table) {
    for (size_t i = 0; i < piece.samples.size(); ++i) {
      const auto chunk = std::make_shared<Chunk>(EncodeWithEngine(*piece.samples[i], forced));
      piece.partition.chunks[i] = {std::nullopt, chunk->bytes(), chunk->Layout(), chunk};
    }
  }
}

TEST(SelfCheck, TheHostDeviceReadsWhatTheEngineEncodes) {
  using enum Encoding;
  const Settings settings{OpenHostDevice};
  const std::shared_ptr<Device> device = OpenHostDevice();
  Trial trial(settings, *device, 1);
  std::set<Encoding> met;
  for (const auto& [name, column] : EveryEncoding(trial.random())) {
    if (column.scheme.stored_as == StoredAs::kString) continue;
    Table table = MakeTable({2100, 33}, {RowNumbers(), column, WithNulls(column, trial.random())});
    ProgramBuilder build(table);
    build.GroupBy(build.Input(0));
    for (const uint32_t input : {1, 2}) build.Reduce(Reduction::kMin, build.Input(input));
    for (const std::optional<Encoding> forced :
         {std::optional<Encoding>{}, {column.scheme.encoding}, {kRunLength}}) {
      ReencodeWithEngine(table, forced);
      met.insert(table[0].partition.chunks[1].layout.encoding);
      trial.Expect(name, build.program(), table);
    }
  }
  EXPECT_THAT(trial.failures(), testing::IsEmpty());
  EXPECT_THAT(met, testing::ElementsAre(kConstant, kFrameOfReference, kRunLength, kDictionary,
                                        kScaledDouble, kPlain));
}

// Or the benchmark's shares of bandwidth would be of other bytes than a query's.
TEST(SelfCheck, LineitemIsEncodedAsTheEngineWouldEncodeIt) {
  for (const auto& sample : MakeLineitem(0, 8192, 1).samples) {
    const Chunk engines = EncodeWithEngine(*sample, std::nullopt);
    EXPECT_EQ(engines.encoding(), sample->chunk.layout.encoding);
    EXPECT_EQ(engines.bytes().size(), sample->chunk.bytes.size());
  }
}

// The host device, but the last bit of each integer aggregate's last group is wrong.
class WrongDevice final : public Device {
 public:
  std::string name() const override { return "a wrong device"; }
  uint64_t memory_bytes() const override { return real_->memory_bytes(); }
  Rates rates() const override { return real_->rates(); }
  std::shared_ptr<Cache> NewCache(uint64_t limit) override { return real_->NewCache(limit); }
  std::unique_ptr<Pass> Start(const Program& program, std::shared_ptr<Cache> cache) override {
    return std::make_unique<WrongPass>(real_->Start(program, cache));
  }

 private:
  class WrongPass final : public Pass {
   public:
    explicit WrongPass(std::unique_ptr<Pass> real) : real_(std::move(real)) {}
    Traffic Add(const Batch& batch) override { return real_->Add(batch); }
    std::string Method() const override { return real_->Method(); }
    Result Collect(const std::optional<TopGroups>& only) override {
      Result result = real_->Collect(only);
      for (States& states : result.groups.aggregates) {
        if (!states.integers.empty()) states.integers.back() ^= 1;
      }
      return result;
    }

   private:
    std::unique_ptr<Pass> real_;
  };

  std::shared_ptr<Device> real_ = OpenHostDevice();
};

Settings OnWrongDevice(const std::string& only) {
  return {[](const DeviceOptions&) { return std::make_shared<WrongDevice>(); }, Size::kQuick, 7,
          only};
}

TEST(SelfCheck, ReportsAWrongAnswerAndHowToRepeatIt) {
  std::ostringstream out;
  EXPECT_FALSE(RunChecks(OnWrongDevice("wide-sums"), out));
  EXPECT_THAT(out.str(), HasSubstr("sums of 15 bits (one group"));
  EXPECT_THAT(out.str(), HasSubstr("#0 = input 1: 32765 to 32767"));
  EXPECT_THAT(out.str(), HasSubstr("--only wide-sums --seed 7"));
  EXPECT_THROW(RunChecks(OnWrongDevice("sums"), out), std::invalid_argument);
}

TEST(SelfCheck, TheBenchmarkTimesOnlyRightAnswers) {
  std::ostringstream wrong;
  EXPECT_FALSE(RunBenchmark(OnWrongDevice("q6"), wrong));
  EXPECT_THAT(wrong.str(), HasSubstr("q6 FAILED: in group 0, aggregate 0 is"));
  EXPECT_THAT(wrong.str(), testing::Not(HasSubstr("resident  ")));

  std::ostringstream right;
  EXPECT_TRUE(RunBenchmark({OpenHostDevice, Size::kQuick}, right)) << right.str();
  for (const char* words :
       {"q6: one group", "q1: per-block accumulators", "supplier: dense array",
        "two_keys: hash table", "top_rows: top rows", "this run is not judged"}) {
    EXPECT_THAT(right.str(), HasSubstr(words));
  }
}

}  // namespace
}  // namespace drumlin::gpu::check
