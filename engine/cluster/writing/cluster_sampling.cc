#include "engine/cluster/writing/cluster_sampling.h"

#include <filesystem>
#include <numeric>

#include "engine/cluster/job.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/writing/task_fields.h"
#include "io/parquet/parquet_table.h"
#include "storage/partition/frame.h"
#include "storage/url_scheme.h"

namespace drumlin {
namespace {

// Few, since each share brings edge rows of its own, most of which the client drops.
constexpr size_t kSharesPerWorker = 2;

void PutPlan(const SamplePlan& plan, Buffer& out) {
  PutList(plan.columns, out);
  PutFixed(plan.size, out);
  PutVarint(plan.table_rows, out);
  PutVarint(plan.axes.size(), out);
  for (const ValueAxis& axis : plan.axes) axis.Put(out);
}

SamplePlan ReadPlan(WireReader& in) {
  SamplePlan plan{ReadList<size_t>(in), in.Fixed<SampleSize>(), in.Varint()};
  for (size_t left = ReadCount(in); left > 0; --left) plan.axes.emplace_back(in);
  return plan;
}

// It differs for other files, as far as their footers tell.
uint64_t DigestOf(const TableSnapshot& files) {
  Buffer bytes;
  PutSchema(files.schema(), bytes);
  for (size_t partition = 0; partition < files.zones().size(); ++partition) {
    PutVarint(files.zones().row_counts[partition], bytes);
    for (size_t column = 0; column < files.schema().size(); ++column) {
      PutVarint(files.ChunkBytes(partition, column), bytes);
    }
  }
  return Checksum(bytes.bytes());
}

std::shared_ptr<const TableSnapshot> OpenInPlace(const ParquetSource& source, uint64_t digest,
                                                 const TaskContext& task) {
  const std::string& path = source.path;
  std::shared_ptr<const TableSnapshot> files;
  try {
    files = ParquetTable::Open(path, "", source.folder_columns);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo) throw;
    Fail(ErrorKind::kIo, "it cannot see {} ({})", path, error.what());
  }
  if (DigestOf(*files) != digest) {
    Fail(ErrorKind::kData,
         "{}: it changed while it was being read, or worker {} has other files there", path,
         task.worker);
  }
  return files;
}

class ClusterSampling final : public SampleReaders {
 public:
  ClusterSampling(ClusterUse& cluster, ParquetSource parquet)
      : cluster_(cluster), parquet_(std::move(parquet)) {}

  size_t SharesWanted() override { return kSharesPerWorker * cluster_.workers().size(); }
  void Draw(const TableSnapshot& table, std::span<const TableStretch> stretches,
            const SamplePlan& plan, const std::function<void(SampleShare)>& take) override;

 private:
  ClusterUse& cluster_;
  const ParquetSource parquet_;
};

void ClusterSampling::Draw(const TableSnapshot& table, std::span<const TableStretch> stretches,
                           const SamplePlan& plan, const std::function<void(SampleShare)>& take) {
  const uint64_t digest = parquet_.path.empty() ? 0 : DigestOf(table);
  JobBuilder builder(cluster_);
  for (TableStretch stretch : stretches) {
    Buffer body;
    PutPlan(plan, body);
    PutText(parquet_.path, body);
    if (parquet_.path.empty()) {
      std::vector<size_t> partitions(stretch.end_partition - stretch.first_partition);
      std::iota(partitions.begin(), partitions.end(), stretch.first_partition);
      PutTable(table, partitions, body);
      stretch.first_partition = 0;
      stretch.end_partition = partitions.size();
    } else {
      PutFixed(parquet_.folder_columns, body);
      PutFixed(digest, body);
    }
    PutFixed(stretch, body);
    builder.Add({.kind = TaskKind::kSampleTable, .label = "sample", .wanted = true}, body.bytes());
  }
  Job job = builder.Submit();
  for (size_t task = 0; task < stretches.size(); ++task) {
    const TaskResult result = job.Take(task);
    WireReader in(result.parts[0].bytes());
    take(ReadingTask([&] {
      return SampleShare{{ReadColumns(in), ReadList<uint64_t>(in), ReadList<uint8_t>(in)},
                         ReadList<EdgeEntry>(in)};
    }));
  }
}

}  // namespace

std::unique_ptr<SampleReaders> ReadersOn(ClusterUse* cluster, ParquetSource parquet) {
  if (cluster == nullptr) return nullptr;
  std::string& path = parquet.path;
  if (!path.empty() && !IsUrl(path)) path = std::filesystem::absolute(path);
  return std::make_unique<ClusterSampling>(*cluster, std::move(parquet));
}

std::vector<Buffer> RunSampleTable(TaskContext& task) {
  WireReader in(task.body);
  const SamplePlan plan = ReadingTask([&] { return ReadPlan(in); });
  const auto table = ReadingTask([&]() -> std::shared_ptr<const TableSnapshot> {
    const std::string path = ReadText(in);
    if (path.empty()) return ReadTable(in, task);
    const ParquetSource source{path, ReadFlag(in)};
    return OpenInPlace(source, in.Fixed<uint64_t>(), task);
  });
  const auto stretch = ReadingTask([&] { return in.Fixed<TableStretch>(); });
  const SampleShare share =
      DrawShare(*table, stretch, plan, {.memory = &task.memory, .cancelled = task.cancelled});
  Buffer out;
  PutColumns(share.sample.rows, out);
  PutList(share.sample.places, out);
  PutList(share.sample.is_uniform, out);
  PutList(share.edges, out);
  return OnePart(std::move(out));
}

}  // namespace drumlin
