#include "engine/cluster/writing/cluster_load.h"

#include <algorithm>
#include <numeric>

#include "engine/cluster/writing/cluster_rewrite.h"
#include "engine/cluster/writing/input_survey.h"
#include "engine/cluster/writing/key_sampling.h"
#include "engine/cluster/writing/portable_input.h"
#include "engine/cluster/writing/task_fields.h"
#include "engine/cluster/writing/task_memory.h"
#include "engine/partition_rows.h"
#include "engine/statement_run.h"
#include "io/file_portions.h"
#include "storage/snapshot/loaded_table.h"
#include "storage/write/partition_cutter.h"
#include "storage/write/staged_files.h"

namespace drumlin {
namespace {

// A share that is cut by size ends in a partition that is not full. So it has this many full ones
// at least, or the second number where there is a share for each worker anyway.
constexpr uint64_t kLeastPartitionsPerShare = 2;
constexpr uint64_t kUsualPartitionsPerShare = 4;
constexpr uint64_t kSharesPerWorker = 4;
// Bounds the work that a lost worker takes along.
constexpr uint64_t kMostShareBytes = uint64_t{1} << 30;

// The files as a table of their own, which lasts while `rows` do.
std::shared_ptr<const StoredTable> AsTable(StatementRun& run, const StagedRows& rows) {
  PartitionList list;
  for (const auto& [index, partition] : rows.files->partitions()) list.Add(partition);
  Storage& storage = run.storage();
  const std::shared_ptr<const Store> unowned(std::shared_ptr<void>(), &storage.store());
  return std::make_shared<const LoadedTable>(
      ChunkSource{.store = unowned, .cache = run.cache()},
      TableSummary{
          .rows = rows.rows, .partitions = rows.partitions, .stored_bytes = rows.stored_bytes},
      rows.files->columns(), std::move(list), nullptr);
}

}  // namespace

ClusterLoad::ClusterLoad(ClusterUse& cluster, std::span<const InputFile> files,
                         std::span<const LoadedFile> found, LoadOptions options)
    : cluster_(cluster), files_(files), found_(found), options_(std::move(options)) {
  for (const InputFile& file : files) total_bytes_ += file.size_bytes;
  described_ = DescribeOnCluster(cluster, files, found, options_, [&](size_t i, FileFormat format) {
    if (format != FileFormat::kCsv && format != FileFormat::kTsv) return;
    ReportProgress(surveyed_bytes_ += files[i].size_bytes / 2);
  });
  options_.target = FitSchema(files, described_, options_);
}

void ClusterLoad::ReportProgress(uint64_t done_bytes) const {
  if (options_.on_progress) options_.on_progress(done_bytes, total_bytes_);
}

WriteTerms ClusterLoad::TermsFor(TableDefinition definition) const {
  const SessionSettings& settings = cluster_.run().session().settings;
  if (!definition.options.partition_rows) {
    definition.options.partition_rows = settings.default_partition_rows;
  }
  return {.definition = std::move(definition), .forced_encoding = settings.force_encoding};
}

size_t ClusterLoad::CountShares(std::optional<uint64_t> partition_rows) const {
  uint64_t row_bytes = 0;
  for (const Field& field : schema()) row_bytes += NaturalBytes(field.type);
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (const SectionedFile& file : described_) {
    for (const FileSection& section : file.sections) {
      rows += section.rows;
      bytes += std::max(section.bytes, section.rows * row_bytes);
    }
  }
  const uint64_t partitions = partition_rows ? rows / *partition_rows : bytes / kPartitionBytes;
  const uint64_t workers = cluster_.workers().size();
  const uint64_t rounds =
      std::min(kSharesPerWorker, partitions / kUsualPartitionsPerShare / workers);
  return std::max({std::min(workers, partitions / kLeastPartitionsPerShare), rounds * workers,
                   bytes / kMostShareBytes + 1});
}

StagedRows ClusterLoad::WriteShares(const WriteTerms& terms, size_t count) {
  DelegatedWrite write(cluster_, terms);
  RequireOwnStore(cluster_);
  const std::vector<LoadShare> shares =
      CutIntoShares(described_, count, terms.definition.options.partition_rows.value_or(1));
  JobBuilder builder(cluster_);
  std::vector<size_t> tasks;
  for (const LoadShare& share : shares) {
    Buffer body;
    write.Put(body);
    PutLoadOptions(options_, body);
    PutVarint(share.first_row, body);
    PutVarint(share.rows, body);
    PutVarint(share.portions.size(), body);
    for (const FilePortion& portion : share.portions) {
      PutInputFile(files_[portion.file], found_[portion.file], body);
      PutFileColumns(described_[portion.file], body);
      PutFixed(portion.section, body);
      PutVarint(portion.skipped_rows, body);
      PutOptional(portion.taken_rows, body);
    }
    tasks.push_back(
        builder.Add({.kind = TaskKind::kLoadShare, .label = "load", .wanted = true}, body.bytes()));
  }
  const uint64_t all_rows = shares.back().first_row + shares.back().rows;
  const auto adopt = [&](size_t, const TaskResult& result) {
    WireReader in(result.parts[0].bytes());
    return write.Adopt(in);
  };
  uint64_t rows = 0;
  AdoptInOrder(builder.Submit(), tasks, adopt, [&](uint64_t more) {
    cluster_.run().ReportRows(rows += more);
    const UInt128 left_bytes = total_bytes_ - surveyed_bytes_;
    ReportProgress(rows == all_rows ? total_bytes_
                                    : surveyed_bytes_ + left_bytes * rows / all_rows);
  });
  return write.rows();
}

StagedRows ClusterLoad::Write(const TableDefinition& definition) {
  const WriteTerms terms = TermsFor(definition);
  return WriteShares(terms, CountShares(terms.definition.options.partition_rows));
}

// Bounds and ranks need a sample of all the rows. Partitions give one, and are quicker to read
// again than any input.
StagedRows ClusterLoad::WriteSorted(TableDefinition& definition, const ClusteringKey& key) {
  StatementRun& run = cluster_.run();
  WriteTerms terms = TermsFor(definition);
  terms.definition.Validate();
  const std::optional<uint64_t> partition_rows = terms.definition.options.partition_rows;
  const StagedRows unsorted =
      WriteShares({.definition = {definition.columns, {.compression = Compression::kNone}},
                   .is_durable = false},
                  CountShares(partition_rows));
  const auto table = unsorted.rows > 0 ? AsTable(run, unsorted) : nullptr;
  const ClusteringKey ranked =
      key.needs_ranks() && table != nullptr ? RankOnCluster(cluster_, *table, key) : key;
  terms.definition.clustering.key = std::make_shared<const StoredKey>(ranked.ToStored(definition));

  StagedRows sorted;
  if (table != nullptr) {
    const double row_bytes = NaturalRowBytes(*table, RowWidth::kSampled);
    PartitionSet all(unsorted.partitions);
    std::iota(all.begin(), all.end(), 0);
    uint64_t written = 0;
    const RewriteOrder order{.terms = terms, .row_bytes = row_bytes, .on_rows = [&](uint64_t rows) {
                               run.ReportFraction(unsorted.rows + (written += rows),
                                                  2 * unsorted.rows);
                             }};
    sorted = RewriteOnCluster(cluster_, *table, {&all, 1}, order).rows[0];
  }
  definition.clustering.key = terms.definition.clustering.key;
  return sorted;
}

std::vector<Buffer> RunLoadShare(TaskContext& task) {
  WireReader in(task.body);
  WriteShare share = ReadingTask([&] { return WriteShare(in, task); });
  TaskInputs inputs(task);
  LoadOptions options;
  LoadShare rows;
  std::vector<SectionedFile> described;
  ReadingTask([&] {
    options = ReadLoadOptions(in);
    rows = {.first_row = in.Varint(), .rows = in.Varint()};
    for (size_t i = 0, count = ReadCount(in); i < count; ++i) {
      inputs.Read(in);
      described.push_back(ReadFileColumns(in));
      rows.portions.push_back(
          {i, in.Fixed<FileSection>(), in.Varint(), ReadOptional<uint64_t>(in)});
    }
  });
  TaskMemory memory(task);
  options.memory_bytes = memory.limit_bytes();
  share.Write(*OpenPortions(inputs.files(), described, rows.portions, options), memory,
              rows.first_row);
  inputs.RequireUnchanged();
  if (share.rows() != rows.rows) {
    Fail(ErrorKind::kData, "{}{}: it changed during the load", inputs.files().front().path,
         inputs.files().size() > 1 ? " or a file after it" : "");
  }
  Buffer out;
  share.HandOver(out);
  std::vector<Buffer> parts = OnePart(std::move(out));
  share.Keep();
  return parts;
}

}  // namespace drumlin
