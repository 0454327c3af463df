#include "engine/cluster/writing/input_survey.h"

#include <algorithm>

#include "core/cancellation.h"
#include "engine/cluster/job.h"
#include "engine/cluster/writing/portable_input.h"
#include "engine/cluster/writing/task_fields.h"
#include "io/csv/csv_sections.h"
#include "io/file_portions.h"
#include "io/input_files.h"

namespace drumlin {
namespace {

// Enough that a slow worker's last task is a small part of the whole.
constexpr size_t kTasksPerWorker = 8;
// A smaller task would cost less than its scheduling.
constexpr uint64_t kLeastTaskBytes = uint64_t{64} << 10;
// A share of the load begins and ends by parsing up to one section twice.
constexpr uint64_t kMostTaskBytes = uint64_t{32} << 20;
// Opening a file takes about as long as reading this much.
constexpr uint64_t kBytesPerOpening = uint64_t{64} << 10;
constexpr size_t kMostSectionsPerFile = 4096;

// Neighbouring files. One that is larger than a task is alone.
struct FileGroup {
  size_t first = 0;
  size_t end = 0;
  size_t tasks = 1;  // That it would fill.
};

std::vector<FileGroup> GroupFiles(std::span<const InputFile> files, size_t workers) {
  uint64_t total = 0;
  for (const InputFile& file : files) total += file.size_bytes + kBytesPerOpening;
  const uint64_t task_bytes =
      std::clamp(total / workers / kTasksPerWorker, kLeastTaskBytes, kMostTaskBytes);
  std::vector<FileGroup> groups;
  uint64_t bytes = task_bytes;
  for (size_t i = 0; i < files.size(); ++i) {
    bytes += files[i].size_bytes + kBytesPerOpening;
    if (bytes > task_bytes) {
      groups.push_back(
          {.first = i, .tasks = std::max<size_t>(files[i].size_bytes / task_bytes, 1)});
      bytes = files[i].size_bytes + kBytesPerOpening;
    }
    groups.back().end = i + 1;
  }
  return groups;
}

void PutFiles(std::span<const InputFile> files, std::span<const LoadedFile> found, FileGroup group,
              Buffer& out) {
  PutVarint(group.end - group.first, out);
  for (size_t i = group.first; i < group.end; ++i) PutInputFile(files[i], found[i], out);
}

TaskInputs ReadFiles(WireReader& in, const TaskContext& task) {
  TaskInputs inputs(task);
  ReadingTask([&] {
    for (size_t left = ReadCount(in); left > 0; --left) inputs.Read(in);
    RequireWellFormed(!inputs.files().empty(), "it names no file");
  });
  return inputs;
}

bool MayBePlainText(const InputFile& file) {
  const FileKind kind = KindByExtension(file.path).value_or(FileKind());
  return (kind.format == FileFormat::kCsv || kind.format == FileFormat::kTsv) &&
         kind.compression == TextCompression::kNone;
}

// Gives the surveys.
std::vector<ClusterTask::Input> AddSurveys(JobBuilder& builder, const Buffer& body, size_t count) {
  const size_t cuts =
      builder.Add({.kind = TaskKind::kCutText, .label = "cut", .parts = count}, body.bytes());
  std::vector<ClusterTask::Input> surveys;
  surveys.reserve(count);
  for (size_t part = 0; part < count; ++part) {
    surveys.push_back(
        {builder.Add({.kind = TaskKind::kSurveyText, .label = "survey", .inputs = {{cuts, part}}},
                     body.bytes())});
  }
  return surveys;
}

// The body that cutting, surveying and describing share.
struct SurveyBody {
  explicit SurveyBody(const TaskContext& task)
      : in(task.body),
        options(ReadingTask([&] { return ReadLoadOptions(in); })),
        inputs(ReadFiles(in, task)),
        progress([&task](double) { ThrowIfCancelled(task.cancelled); }) {}

  WireReader in;
  LoadOptions options;
  TaskInputs inputs;
  FileProgress progress;
};

Buffer ToPart(std::string_view bytes) {
  Buffer part;
  part.Append(bytes.data(), bytes.size());
  return part;
}

}  // namespace

void FingerprintOnCluster(ClusterUse& cluster, std::span<const InputFile> files,
                          std::span<std::optional<LoadedFile>> found) {
  std::vector<size_t> places;
  std::vector<InputFile> unread;
  std::vector<LoadedFile> as_found;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!found[i] || !found[i]->fingerprint.empty()) continue;
    places.push_back(i);
    unread.push_back(files[i]);
    as_found.push_back(*found[i]);
  }
  if (unread.empty()) return;
  const std::vector<FileGroup> groups = GroupFiles(unread, cluster.workers().size());
  JobBuilder builder(cluster);
  for (const FileGroup& group : groups) {
    Buffer body;
    PutFiles(unread, as_found, group, body);
    builder.Add({.kind = TaskKind::kFingerprint, .label = "fingerprint", .wanted = true},
                body.bytes());
  }
  Job job = builder.Submit();
  for (size_t task = 0; task < groups.size(); ++task) {
    const TaskResult result = job.Take(task);
    WireReader in(result.parts[0].bytes());
    for (size_t i = groups[task].first; i < groups[task].end; ++i) {
      found[places[i]]->fingerprint = ReadingTask([&] { return ReadText(in); });
    }
  }
}

std::vector<SectionedFile> DescribeOnCluster(
    ClusterUse& cluster, std::span<const InputFile> files, std::span<const LoadedFile> found,
    const LoadOptions& options, const std::function<void(size_t, FileFormat)>& on_described) {
  const std::vector<FileGroup> groups = GroupFiles(files, cluster.workers().size());
  JobBuilder builder(cluster);
  std::vector<size_t> tasks;
  for (const FileGroup& group : groups) {
    Buffer body;
    PutLoadOptions(options, body);
    PutFiles(files, found, group, body);
    TaskSpec spec{.kind = TaskKind::kDescribe, .label = "describe", .wanted = true};
    if (group.tasks > 1 && MayBePlainText(files[group.first])) {
      spec.inputs = AddSurveys(builder, body, std::min(group.tasks, kMostSectionsPerFile));
    }
    tasks.push_back(builder.Add(std::move(spec), body.bytes()));
  }
  Job job = builder.Submit();
  std::vector<SectionedFile> described;
  for (size_t i = 0; i < groups.size(); ++i) {
    const TaskResult result = job.Take(tasks[i]);
    WireReader in(result.parts[0].bytes());
    while (described.size() < groups[i].end) {
      described.push_back(ReadingTask([&] { return ReadSectionedFile(in); }));
      on_described(described.size() - 1, described.back().format);
    }
  }
  return described;
}

std::vector<Buffer> RunFingerprint(TaskContext& task) {
  WireReader in(task.body);
  const TaskInputs inputs = ReadFiles(in, task);
  std::vector<std::string> fingerprints(inputs.files().size());
  ForEachFile(fingerprints.size(), [&](size_t i) {
    ThrowIfCancelled(task.cancelled);
    fingerprints[i] = LoadedFile::Describe(inputs.files()[i].location).fingerprint;
  });
  inputs.RequireUnchanged();
  Buffer out;
  for (const std::string& fingerprint : fingerprints) PutText(fingerprint, out);
  return OnePart(std::move(out));
}

std::vector<Buffer> RunCutText(TaskContext& task) {
  const SurveyBody body(task);
  std::vector<Buffer> parts;
  for (const std::string& cut :
       CutText(body.inputs.files()[0], body.options, task.parts, body.progress)) {
    parts.push_back(ToPart(cut));
  }
  return parts;
}

std::vector<Buffer> RunSurveyText(TaskContext& task) {
  const SurveyBody body(task);
  RequireWellFormed(task.inputs.size() == 1, "a survey takes one cut");
  return OnePart(ToPart(SurveyText(body.inputs.files()[0], body.options,
                                   AsText(task.inputs[0].bytes()), body.progress)));
}

std::vector<Buffer> RunDescribe(TaskContext& task) {
  const SurveyBody body(task);
  const std::vector<InputFile>& files = body.inputs.files();
  std::vector<std::string_view> surveys;
  for (const Buffer& survey : task.inputs) surveys.push_back(AsText(survey.bytes()));
  std::vector<SectionedFile> described(files.size());
  ForEachFile(files.size(), [&](size_t i) {
    ThrowIfCancelled(task.cancelled);
    described[i] = DescribeSections(files[i], body.options, surveys, body.progress);
  });
  Buffer out;
  for (const SectionedFile& file : described) PutSectionedFile(file, out);
  return OnePart(std::move(out));
}

}  // namespace drumlin
