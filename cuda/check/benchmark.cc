#include "cuda/check/benchmark.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <sstream>

#include "cuda/check/lineitem.h"
#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

// Of the measured copy rate, for a cold run.
constexpr double kColdTarget = 0.8;
// Batches double from the first size to the second, as the engine's do.
constexpr uint64_t kFirstBatchBytes = uint64_t{16} << 20;
constexpr uint64_t kMaxBatchBytes = uint64_t{256} << 20;
// No query reads more of a row.
constexpr uint64_t kMostBytesPerRow = 8;

// The oracle reads `pieces` partitions. Each is then copied, so that the table is large.
struct Shape {
  uint32_t rows = 0;
  uint32_t pieces = 0;
  uint32_t copies = 0;
  int runs = 0;

  uint64_t distinct_rows() const { return uint64_t{rows} * pieces; }
  uint64_t all_rows() const { return distinct_rows() * copies; }
};

Shape ShapeFor(Size size, const Device& device) {
  if (size == Size::kQuick) return {20'000, 2, 2, 1};
  if (size == Size::kNormal) return {kLineitemPartitionRows, 2, 4, 3};
  Shape shape{kLineitemPartitionRows, 8, 128, 5};
  const uint64_t fitting = device.memory_bytes() / 3 / kMostBytesPerRow / shape.distinct_rows();
  shape.copies = std::clamp<uint64_t>(fitting, 1, shape.copies);
  return shape;
}

struct Workload {
  Query query;
  Oracle oracle;
  Table table;  // Without its samples, which are large.
};

std::vector<Workload> MakeWorkloads(const Settings& settings, const Shape& shape) {
  std::vector<Workload> workloads;
  std::string names;
  for (const Query& query : LineitemQueries(shape.all_rows(), shape.distinct_rows())) {
    names += (names.empty() ? "" : ", ") + query.name;
    if (!settings.only.empty() && settings.only != query.name) continue;
    workloads.push_back({query, Oracle(query.program), {}});
  }
  if (workloads.empty()) {
    throw std::invalid_argument("no query is named \"" + settings.only + "\"; there are " + names);
  }
  for (uint32_t number = 0; number < shape.pieces; ++number) {
    Piece all = MakeLineitem(number, shape.rows, settings.seed);
    all.copies = shape.copies;
    for (Workload& workload : workloads) {
      Piece& piece = workload.table.emplace_back(workload.query.prepare(all));
      workload.oracle.Add(piece);
      piece.samples.clear();
    }
  }
  return workloads;
}

// Each with bytes of its own, so that no cache of the host flatters a cold run.
std::vector<Partition> SeparateCopies(const Table& table) {
  std::vector<Partition> partitions = PartitionsOf(table);
  for (Partition& partition : partitions) {
    for (HostChunk& chunk : partition.chunks) {
      const auto bytes =
          std::make_shared<std::vector<uint8_t>>(chunk.bytes.begin(), chunk.bytes.end());
      chunk.bytes = *bytes;
      chunk.owner = bytes;
    }
  }
  return partitions;
}

std::vector<Batch> Cut(const std::vector<Partition>& partitions) {
  std::vector<Batch> batches(1);
  uint64_t limit = kFirstBatchBytes;
  uint64_t bytes = 0;
  for (const Partition& partition : partitions) {
    if (bytes >= limit) {
      batches.emplace_back();
      limit = std::min(2 * limit, kMaxBatchBytes);
      bytes = 0;
    }
    batches.back().push_back(partition);
    for (const HostChunk& chunk : partition.chunks) bytes += chunk.bytes.size();
  }
  return batches;
}

struct Timing {
  double seconds = 0;
  uint64_t bytes = 0;
  std::string method;

  double rate() const { return static_cast<double>(bytes) / seconds; }
};

// From Start to the end of Collect. Throws std::runtime_error for a wrong answer.
Timing TimeOnce(Device& device, const std::shared_ptr<Cache>& cache, const Workload& workload,
                const std::vector<Batch>& batches, bool cold) {
  if (cold) cache->Clear();
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Pass> pass = device.Start(workload.query.program, cache);
  Traffic total;
  for (const Batch& batch : batches) {
    const Traffic traffic = AddShrinking(*pass, batch).traffic;
    total.copied_bytes += traffic.copied_bytes;
    total.resident_bytes += traffic.resident_bytes;
  }
  const Result result = pass->Collect(workload.query.only);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (const auto error = workload.oracle.FindError(result, workload.query.only)) {
    throw std::runtime_error(*error);
  }
  if ((cold ? total.resident_bytes : total.copied_bytes) > 0) {
    throw std::runtime_error(cold ? "a cold run found chunks resident"
                                  : "the data did not stay resident");
  }
  return {took.count(), total.copied_bytes + total.resident_bytes, pass->Method()};
}

// After a run that loads the kernels and fills the pools.
Timing Median(int runs, const std::function<Timing()>& time_once) {
  time_once();
  std::vector<Timing> timings(runs);
  std::ranges::generate(timings, time_once);
  std::ranges::sort(timings, {}, &Timing::seconds);
  return timings[runs / 2];
}

std::string Fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string Gigabytes(double rate) { return rate > 0 ? Fixed(rate / 1e9, 1) + " GB/s" : "unknown"; }

// Rounded down, so that a miss never reads as its target.
std::string Percent(double share) { return std::to_string(static_cast<int>(share * 100)) + '%'; }

void PrintRow(const std::vector<std::string>& cells, std::ostream& out) {
  constexpr int kWidths[] = {9, 10, 8, 10, 9, 13, 12};
  std::ostringstream row;
  for (size_t i = 0; i < std::size(kWidths); ++i) {
    row << (i < 2 ? std::left : std::right) << std::setw(kWidths[i]) << cells[i];
  }
  const std::string text = row.str() + "  " + cells.back();
  out << text.substr(0, text.find_last_not_of(' ') + 1) << '\n' << std::flush;
}

class Report {
 public:
  Report(Device& device, Size size, std::ostream& out)
      : bandwidth_(device.MeasureBandwidth()),
        judges_(device.hardware().compute_capability > 0 && size == Size::kLarge),
        out_(out) {
    out_ << "Measuring " << device.name() << "\n\n"
         << "copy to the device    " << Gigabytes(bandwidth_.copy) << '\n'
         << "memory, measured      " << Gigabytes(bandwidth_.memory) << '\n'
         << "memory, nominal       " << Gigabytes(bandwidth_.nominal_memory) << '\n';
  }

  void Begin(const Shape& shape) {
    out_ << "lineitem              " << shape.all_rows() << " rows: " << shape.copies
         << " copies of " << shape.pieces << " partitions\n"
         << "times                 the median of " << shape.runs << "\n\n";
    PrintRow({"query", "data", "MB", "ms", "GB/s", "of measured", "of nominal", "target"}, out_);
  }

  void Add(const Query& query, const Timing& cold, const Timing& resident) {
    AddRow(query.name, "cold", cold, bandwidth_.copy, 0, query.target_share > 0 ? kColdTarget : 0);
    AddRow("", "resident", resident, bandwidth_.memory, bandwidth_.nominal_memory,
           query.target_share);
    methods_ += query.name + ": " + resident.method + '\n';
  }

  void End() {
    out_ << '\n'
         << methods_
         << "\nA cold run's share is of the copy rate, and a resident run's of memory bandwidth.\n"
         << (judges_
                 ? "The targets are for an H100, and are of the nominal rate where there is one.\n"
                 : "The targets are for an H100 at --size large, so this run is not judged.\n");
  }

 private:
  void AddRow(const std::string& name, const std::string& data, const Timing& timing,
              double measured, double nominal, double target) {
    const auto share = [&](double of) { return of > 0 ? Percent(timing.rate() / of) : ""; };
    std::string verdict = target > 0 ? Percent(target) : "";
    if (target > 0 && judges_) {
      verdict += timing.rate() >= target * (nominal > 0 ? nominal : measured) ? " met" : " MISSED";
    }
    PrintRow({name, data, Fixed(static_cast<double>(timing.bytes) / 1e6, 1),
              Fixed(timing.seconds * 1e3, 2), Fixed(timing.rate() / 1e9, 2), share(measured),
              share(nominal), verdict},
             out_);
  }

  Bandwidth bandwidth_;
  bool judges_;
  std::ostream& out_;
  std::string methods_;
};

}  // namespace

bool RunBenchmark(const Settings& settings, std::ostream& out) {
  const std::shared_ptr<Device> device = settings.open({});
  const Shape shape = ShapeFor(settings.size, *device);
  const std::vector<Workload> workloads = MakeWorkloads(settings, shape);
  Report report(*device, settings.size, out);
  report.Begin(shape);
  bool right = true;
  for (const Workload& workload : workloads) {
    const std::vector<Batch> batches = Cut(SeparateCopies(workload.table));
    const std::shared_ptr<Cache> cache = device->NewCache(device->memory_bytes());
    const auto measure = [&](bool cold) {
      return Median(shape.runs, [&] { return TimeOnce(*device, cache, workload, batches, cold); });
    };
    try {
      const Timing cold = measure(true);
      report.Add(workload.query, cold, measure(false));
    } catch (const std::runtime_error& error) {
      out << workload.query.name << " FAILED: " << error.what() << '\n';
      right = false;
    }
  }
  report.End();
  out << (right ? "Every answer was right.\n" : "Some queries FAILED.\n");
  return right;
}

}  // namespace drumlin::gpu::check
