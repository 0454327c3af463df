// What workers find out about the files of a load before any row is written. The handlers run on
// workers, and the rest at the client.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/cluster/cluster_use.h"
#include "engine/cluster/task.h"
#include "io/file_section.h"
#include "io/load_options.h"
#include "storage/load_history.h"

namespace drumlin {

// Gives a fingerprint to each of `found` that is there and lacks one.
void FingerprintOnCluster(ClusterUse& cluster, std::span<const InputFile> files,
                          std::span<std::optional<LoadedFile>> found);

// As DescribeSections, with the error of the first file that has one. `found` is as for
// PutInputFile. `on_described` gets each in turn.
std::vector<SectionedFile> DescribeOnCluster(
    ClusterUse& cluster, std::span<const InputFile> files, std::span<const LoadedFile> found,
    const LoadOptions& options, const std::function<void(size_t, FileFormat)>& on_described);

std::vector<Buffer> RunFingerprint(TaskContext& task);
std::vector<Buffer> RunCutText(TaskContext& task);
std::vector<Buffer> RunSurveyText(TaskContext& task);
std::vector<Buffer> RunDescribe(TaskContext& task);

}  // namespace drumlin
