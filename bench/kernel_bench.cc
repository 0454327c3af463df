// Each kernel's input bytes per second on one thread, beside the rate at which that thread can read
// memory. Kernels that read stored data stream through more of it than any cache holds. Those that
// work on decoded blocks run in the L1 cache, as they do in a query, and so can pass 100%.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "kernels/block_search.h"
#include "kernels/chunk.h"
#include "kernels/chunk_encoder.h"
#include "kernels/selection.h"
#include "kernels/simd/arithmetic.h"
#include "kernels/simd/packing.h"
#include "kernels/simd/reduction.h"
#include "kernels/simd_target.h"

namespace drumlin {
namespace {

constexpr size_t kStreamBytes = size_t{512} << 20;
constexpr size_t kCacheLineBytes = 64;
constexpr size_t kCachedCalls = 100'000;

struct Kernel {
  std::string name;
  size_t bytes;  // That one run reads.
  size_t rows;
  std::function<void()> run;
};

// Any bits are valid packed values.
const Buffer& Stream() {
  static const Buffer kNoise = [] {
    Buffer noise(kStreamBytes);
    std::generate_n(noise.As<uint64_t>(), kStreamBytes / sizeof(uint64_t), std::mt19937_64(1));
    return noise;
  }();
  return kNoise;
}

// `visit(block)` for each block of `width` bits in the stream.
template <typename Visitor>
Kernel Streaming(std::string name, int width, Visitor visit) {
  const size_t blocks = kStreamBytes / sizeof(uint32_t) / PackedWords(width);
  return {std::move(name), blocks * PackedWords(width) * sizeof(uint32_t), blocks * kBlockRows,
          [=] {
            const auto* words = Stream().As<uint32_t>();
            for (size_t block = 0; block < blocks; ++block)
              visit(words + block * PackedWords(width));
          }};
}

template <typename Call>
Kernel Cached(std::string name, size_t bytes_per_row, Call call) {
  const size_t rows = kCachedCalls * kBlockRows;
  return {std::move(name), rows * bytes_per_row, rows, [=] {
            for (size_t i = 0; i < kCachedCalls; ++i) call();
          }};
}

void AddPackedKernels(std::vector<Kernel>& kernels) {
  for (const int width : {3, 8, 12, 16, 24, 32}) {
    kernels.push_back(
        Streaming(fmt::format("filter_range/{}_bits", width), width, [=](auto* block) {
          Mask rows = kAllRows;
          KeepPackedInRange(block, width, 1, 5, rows);
        }));
  }
  kernels.push_back(Streaming("filter_set/4_bits", 4, [](auto* block) {
    Mask rows = kAllRows;
    KeepPackedInSet(block, 4, 0b10110, rows);
  }));
  for (const int width : {8, 16, 24}) {
    kernels.push_back(Streaming(fmt::format("unpack/{}_bits", width), width, [=](auto* block) {
      alignas(Buffer::kAlignment) uint32_t out[kBlockRows];
      UnpackBlock(block, width, 7, 1, out);
    }));
  }
}

void AddBlockKernels(std::vector<Kernel>& kernels) {
  alignas(Buffer::kAlignment) static uint64_t out[kBlockRows];
  static const Mask& kHalf = *Stream().As<Mask>();
  static const auto* const kA = Stream().As<int32_t>();
  static const auto* const kB = kA + 2 * kBlockRows;
  static const Vector kNarrow{kA, nullptr, Lane::kInt32, INT32_MIN, INT32_MAX};
  static const Vector kWide{kA, nullptr, Lane::kInt64};
  kernels.insert(
      kernels.end(),
      {Cached("pack/32_bits", 4,
              [] { PackBlock(kNarrow.As<uint32_t>(), 32, reinterpret_cast<uint32_t*>(out)); }),
       Cached("compare/int32", 8,
              [] {
                Mask rows = kAllRows;
                KeepComparing(CompareOp::kLess, Lane::kInt32, kA, kB, kBlockRows, rows);
              }),
       Cached("compact/int32", 4, [] { Compact(kHalf, kA, 4, kBlockRows, out); }),
       Cached("blend/int32", 4, [] { CopyRows(kHalf, kA, 4, kBlockRows, out); }),
       Cached("look_up/int32", 4,
              [] { LookUp(kNarrow.As<uint32_t>(), kB, 4, 999, kBlockRows, out); }),
       Cached("add/int32", 8,
              [] { Calculate(ArithmeticOp::kAdd, Lane::kInt32, kA, kB, kBlockRows, out); }),
       Cached("multiply/int32_to_int64", 8,
              [] { MultiplyWidening(kA, kB, kBlockRows, reinterpret_cast<int64_t*>(out)); }),
       Cached("to_double/int32", 4,
              [] { DivideAsDouble(kNarrow, 100, kBlockRows, reinterpret_cast<double*>(out)); }),
       Cached("sum/int32", 4, [] { SumIntegers(kNarrow, kHalf, kBlockRows); }),
       Cached("sum/int64", 8, [] { SumIntegers(kWide, kHalf, kBlockRows); }),
       Cached("max/int32", 4, [] { FindExtreme(kNarrow, true, kHalf, kBlockRows); })});
}

void AddTextKernels(std::vector<Kernel>& kernels) {
  static constexpr size_t kRows = 500 * kBlockRows;
  const char* words[] = {"glacier ", "moraine ", "the ",   "gravel ", "under ",   "ridge ",
                         "esker ",   "slowly ",  "till, ", "kettle ", "outwash ", "erratic "};
  std::mt19937_64 random(2);
  const auto column = std::make_shared<Column>(Type::Varchar());
  size_t bytes = 0;
  for (size_t row = 0; row < kRows; ++row) {
    std::string text;
    for (uint64_t count = 2 + random() % 8; count > 0; --count)
      text += words[random() % std::size(words)];
    column->Append<std::string_view>(text);
    bytes += text.size();
  }
  const auto encoded = [&](Encoding encoding) {
    return std::make_shared<Chunk>(Type::Varchar(), EncodeChunk(*column, encoding).bytes);
  };
  const auto search = [](const Chunk& chunk) {
    const std::string pieces[] = {"", "kettle esker", ""};
    const std::unique_ptr<BlockSearch> searcher = chunk.Search(pieces);
    for (size_t block = 0; block < kRows / kBlockRows; ++block) {
      Mask rows = kAllRows;
      searcher->Keep(block, rows);
    }
  };
  const auto decode = [](const Chunk& chunk) {
    Selection all;
    all.Reset(kAllRows, kBlockRows);
    VectorBuffer room;
    for (size_t block = 0; block < kRows / kBlockRows; ++block) chunk.Decode(block, all, room);
  };
  const auto symbols = encoded(Encoding::kSymbolTable);
  const auto plain = encoded(Encoding::kPlain);
  // Their bytes are those of the text, not of its codes.
  kernels.insert(kernels.end(), {{"text/encode", bytes, kRows,
                                  [=] { EncodeChunk(*column, Encoding::kSymbolTable); }},
                                 {"text/decode", bytes, kRows, [=] { decode(*symbols); }},
                                 {"text/search_plain", bytes, kRows, [=] { search(*plain); }},
                                 {"text/search_symbols", bytes, kRows, [=] { search(*symbols); }}});
}

// One load for each cache line, from several places at once and with prefetch: the most that a
// thread can pull from memory, with no work to do on it.
void ReadEveryLine() {
  constexpr size_t kPlaces = 4;
  constexpr size_t kPlaceBytes = kStreamBytes / kPlaces;
  constexpr size_t kAheadBytes = 2048;
  const uint8_t* bytes = Stream().data();
  uint64_t sum = 0;
  for (size_t at = 0; at < kPlaceBytes; at += kCacheLineBytes) {
    for (size_t place = 0; place < kPlaces; ++place) {
      __builtin_prefetch(bytes + place * kPlaceBytes + at + kAheadBytes);
      sum += bytes[place * kPlaceBytes + at];
    }
  }
  benchmark::DoNotOptimize(sum);
}

double SecondsOf(const Kernel& kernel) {
  const auto start = std::chrono::steady_clock::now();
  kernel.run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Every run of a kernel follows one of `memory`, so that both see the same neighbours' noise.
void Measure(benchmark::State& state, const Kernel& kernel, const Kernel& memory) {
  double seconds = 0;
  double memory_seconds = 0;
  while (state.KeepRunning()) {
    memory_seconds += SecondsOf(memory);
    const double elapsed = SecondsOf(kernel);
    state.SetIterationTime(elapsed);
    seconds += elapsed;
  }
  const auto runs = static_cast<double>(state.iterations());
  const double rate = runs * static_cast<double>(kernel.bytes) / seconds / 1e9;
  const double memory_rate = runs * static_cast<double>(memory.bytes) / memory_seconds / 1e9;
  state.SetLabel(fmt::format("{:6.1f} GB/s  {:4.0f}% of memory's {:.1f} GB/s  {:6.3f} ns a row",
                             rate, 100 * rate / memory_rate, memory_rate,
                             1e9 * seconds / runs / static_cast<double>(kernel.rows)));
}

int Run() {
  const Kernel memory{"memory/read", kStreamBytes, kStreamBytes / kCacheLineBytes, ReadEveryLine};
  std::vector<Kernel> kernels{memory};
  AddPackedKernels(kernels);
  AddBlockKernels(kernels);
  AddTextKernels(kernels);
  for (const Kernel& kernel : kernels) {
    benchmark::RegisterBenchmark(kernel.name,
                                 [&](benchmark::State& state) { Measure(state, kernel, memory); })
        ->UseManualTime()
        ->Iterations(8)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::AddCustomContext("simd_target", std::string(SimdTargetName()));
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace
}  // namespace drumlin

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  return benchmark::ReportUnrecognizedArguments(argc, argv) ? 2 : drumlin::Run();
}
