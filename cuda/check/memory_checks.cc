// That answers hold however the data reaches a device: in batches, from its cache, in little
// memory, and from several threads.
#include <atomic>
#include <thread>

#include "cuda/check/checks.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

// Few keys, scattered keys, and a value.
Table MakeData(Trial& trial, const std::vector<uint32_t>& rows) {
  Random& random = trial.random();
  const ColumnSpec scattered{{}, [&](uint64_t) { return Integer(random.Below(900) << 30); }};
  return MakeTable(rows, {Uniform(random, 0, 5), scattered,
                          Uniform(random, -1'000'000, 1'000'000, {Encoding::kPlain})});
}

// One that has no key, a dense one, a hashed one, and top rows. Each reads every column.
std::vector<Program> ProgramsOver(const Table& table) {
  std::vector<Program> programs;
  for (uint32_t kind = 0; kind < 4; ++kind) {
    ProgramBuilder build(table);
    const NodeId inputs[] = {build.Input(0), build.Input(1), build.Input(2)};
    const NodeId value =
        build.Apply(Op::kAdd, {build.Apply(Op::kAdd, {inputs[0], inputs[1]}), inputs[2]});
    if (kind == 1 || kind == 2) build.GroupBy(inputs[kind - 1]);
    if (kind == 3) {
      build.program().top_rows = {value, {.count = 20}};
    } else {
      build.ReduceEveryWay(value);
    }
    programs.push_back(build.program());
  }
  return programs;
}

void RequireRight(Trial& trial, const std::string& label, const Oracle& oracle, Pass& pass) {
  const std::optional<std::string> error = oracle.FindError(pass.Collect());
  trial.Require(!error, label + " (" + pass.Method() + "): " + error.value_or(""));
}

// Whichever allocation of an Add fails, none of its batch may have been counted.
void FailEachAllocation(Trial& trial, const Program& program, const Table& table) {
  // The allocations to let pass before one fails; negative for all.
  const auto countdown = std::make_shared<std::atomic<int>>(-1);
  const auto device = trial.OpenAnother({.before_step = [countdown](Step step) {
    if (step == Step::kAllocation && (*countdown)-- == 0) {
      throw Failure(Failure::Kind::kOutOfMemory, "an allocation that the check refused");
    }
  }});
  const Oracle oracle = Consult(program, table);
  const std::vector<Partition> partitions = PartitionsOf(table);
  for (int spared = 0;; ++spared) {
    const auto pass = device->Start(program, device->NewCache(device->memory_bytes()));
    *countdown = spared;
    AddShrinking(*pass, {partitions.begin(), partitions.begin() + 2});
    AddShrinking(*pass, {partitions.begin() + 2, partitions.end()});
    const bool refused = countdown->exchange(-1) < 0;
    RequireRight(trial, "after allocation " + std::to_string(spared + 1) + " failed", oracle,
                 *pass);
    if (refused) continue;
    trial.Require(spared > 0, "no allocation was refused");
    return;
  }
}

}  // namespace

void CheckBatches(Trial& trial) {
  const Table table = MakeData(trial, std::vector<uint32_t>(trial.BySize(9, 20, 90), 1500));
  const Table part(table.begin() + 2, table.begin() + 5);
  Device& device = trial.device();
  for (const Program& program : ProgramsOver(table)) {
    for (const size_t size : {1, 4, 100}) {
      trial.Expect("batches of " + std::to_string(size), program, table,
                   {.partitions_per_batch = size});
    }
    const auto cache = device.NewCache(device.memory_bytes());
    // One that is dropped with work under way must not harm the next.
    AddAll(*device.Start(program, cache), PartitionsOf(table), 1);
    const auto pass = device.Start(program, cache);
    RequireRight(trial, "no batch", Oracle(program), *pass);
    for (const Table* added : {&table, &part}) {
      pass->Add({});
      AddAll(*pass, PartitionsOf(*added), 3);
      RequireRight(trial, "a pass that is used again", Consult(program, *added), *pass);
    }
  }
}

void CheckCache(Trial& trial) {
  Table table = MakeData(trial, std::vector<uint32_t>(12, trial.BySize(3000, 9000, 50'000)));
  const std::vector<Program> programs = ProgramsOver(table);
  const ChunkId id = *table[0].partition.chunks[2].id;
  Plan plan{.cache = trial.device().NewCache(trial.device().memory_bytes())};
  const auto run = [&](const std::string& label, size_t program) {
    return trial.Expect(label, programs[program], table, plan).traffic;
  };

  const Traffic cold = run("a cold cache", 0);
  trial.Require(cold.copied_bytes > 0 && cold.resident_bytes == 0, "a new cache held chunks");
  trial.Require(plan.cache->Holds(id), "the cache did not keep a chunk");
  const Traffic warm = run("a warm cache", 1);
  trial.Require(warm.copied_bytes == 0 && warm.resident_bytes == cold.copied_bytes,
                "chunks in the cache were copied again");
  const uint64_t all_bytes = plan.cache->held_bytes();
  plan.cache->Clear();
  trial.Require(!plan.cache->Holds(id) && plan.cache->held_bytes() == 0, "Clear left chunks");
  trial.Require(run("a cleared cache", 2).resident_bytes == 0, "a cleared cache held chunks");

  for (const uint64_t limit : {all_bytes / 3, uint64_t{0}}) {
    plan.cache = trial.device().NewCache(limit);
    for (size_t program = 0; program < programs.size(); ++program) {
      trial.Require(run("a small cache", program).copied_bytes > 0, "a small cache held all");
      trial.Require(plan.cache->held_bytes() <= limit, "the cache passed its limit");
    }
  }

  plan.cache = trial.device().NewCache(trial.device().memory_bytes());
  for (Piece& piece : table) {
    for (HostChunk& chunk : piece.partition.chunks) chunk.id.reset();
  }
  run("chunks without ids", 1);
  trial.Require(plan.cache->held_bytes() == 0, "the cache kept a chunk that has no id");
}

void CheckOutOfMemory(Trial& trial) {
  constexpr uint64_t kLimit = 16 * kMebibyte;
  Table table = MakeData(trial, {32 * 1024});
  table[0].copies = 2 * kLimit / table[0].partition.chunks[2].bytes.size();
  const std::shared_ptr<Device> small = trial.OpenAnother({.memory_limit_bytes = kLimit});
  // It stays full from one program to the next, so their working memory must evict chunks.
  const auto cache = small->NewCache(kLimit);
  for (const Program& program : ProgramsOver(table)) {
    const auto pass = small->Start(program, cache);
    trial.Require(AddShrinking(*pass, PartitionsOf(table)).halvings > 0,
                  "a batch passed the memory limit");
    RequireRight(trial, "batches that were halved", Consult(program, table), *pass);
  }

  const Table few = MakeData(trial, {1100, 1100, 3000, 3000});
  for (const Program& program : ProgramsOver(few)) FailEachAllocation(trial, program, few);
}

void CheckConcurrency(Trial& trial) {
  const Table table = MakeData(trial, std::vector<uint32_t>(10, trial.BySize(1500, 4000, 20'000)));
  const std::vector<Program> programs = ProgramsOver(table);
  const uint64_t bytes = table.size() * table[0].partition.chunks[2].bytes.size();
  // The first cannot hold the table, so one pass evicts what another reads.
  for (const uint64_t limit : {bytes / 2, 4 * bytes}) {
    const Plan plan{.cache = trial.device().NewCache(limit)};
    std::vector<std::jthread> threads;
    threads.reserve(programs.size());
    for (size_t thread = 0; thread < programs.size(); ++thread) {
      threads.emplace_back([&, thread] {
        for (size_t round = 0; round < trial.BySize<size_t>(2, 6, 20); ++round) {
          trial.Expect("passes side by side", programs[(thread + round) % programs.size()], table,
                       plan);
          if (thread == 0) plan.cache->Clear();
        }
      });
    }
  }
}

}  // namespace drumlin::gpu::check
