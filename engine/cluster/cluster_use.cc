#include "engine/cluster/cluster_use.h"

#include <algorithm>
#include <utility>

#include "engine/cluster/envelope.h"
#include "engine/remote/store_prefix.h"
#include "engine/statement_run.h"
#include "kernels/hash.h"
#include "storage/catalog/catalog_file.h"
#include "storage/partition/frame.h"
#include "storage/wire.h"

namespace drumlin {
namespace {

uint64_t SeedOf(const ClusterWorker& worker) {
  const std::string& name = worker.name.empty() ? worker.address : worker.name;
  return Checksum(AsBytes(name));
}

}  // namespace

ClusterUse::ClusterUse(std::shared_ptr<Cluster> cluster, StatementRun& run)
    : cluster_(std::move(cluster)), run_(run) {}

ClusterUse::~ClusterUse() = default;

const std::vector<ClusterWorker>& ClusterUse::workers() {
  const std::scoped_lock lock(setup_mutex_);
  if (!workers_.empty()) return workers_;
  std::vector<ClusterWorker> listed = cluster_->Workers();
  if (listed.empty()) {
    run_.ReportNotice("the cluster has no worker yet, so the statement waits for one");
    listed.emplace_back();
  }
  for (ClusterWorker& worker : listed) {
    worker.threads = std::clamp<size_t>(worker.threads, 1, kMaxThreads);
    seeds_.push_back(SeedOf(worker));
  }
  return workers_ = std::move(listed);
}

// Rendezvous hashing: each worker draws a number for the file, and the highest has it. A worker
// that comes or goes thus takes or gives its own files, and no other file moves.
size_t ClusterUse::HomeOf(const FileId& file) {
  workers();
  const uint64_t name = Checksum(file.bytes);
  const auto draw = [name](uint64_t seed) { return MixBits(name ^ seed); };
  return std::ranges::max_element(seeds_, {}, draw) - seeds_.begin();
}

const Channel& ClusterUse::channel() {
  const std::scoped_lock lock(setup_mutex_);
  if (channel_ == nullptr) {
    CatalogFile& catalog = run_.storage().catalog();
    const std::optional<StorePrefix> prefix = StorePrefix::Of(catalog.folder());
    channel_ = std::make_unique<const Channel>(prefix ? prefix->url : catalog.folder().data(),
                                               catalog.root_key().get());
  }
  return *channel_;
}

void ClusterUse::ListWorkers() {
  const std::vector<ClusterWorker>& listed = workers();
  const std::scoped_lock lock(work_mutex_);
  for (const ClusterWorker& worker : listed) {
    if (!worker.address.empty()) work_[worker.address].address = worker.address;
  }
}

void ClusterUse::Count(const TaskReceipt& receipt) {
  const std::scoped_lock lock(work_mutex_);
  WorkerProfile& worker = work_[receipt.worker];
  worker.address = receipt.worker;
  worker.bytes_scanned += receipt.counts.bytes_scanned;
  worker.bytes_from_cache += receipt.counts.bytes_from_cache;
  ++worker.tasks;
  if (receipt.stolen) {
    ++worker.tasks_stolen;
    worker.bytes_stolen += receipt.counts.bytes_scanned;
  }
  spilled_bytes_ += receipt.spilled_bytes;
}

std::vector<WorkerProfile> ClusterUse::WorkerProfiles() const {
  const std::scoped_lock lock(work_mutex_);
  std::vector<WorkerProfile> profiles;
  profiles.reserve(work_.size());
  for (const auto& [address, profile] : work_) profiles.push_back(profile);
  return profiles;
}

uint64_t ClusterUse::spilled_bytes() const {
  const std::scoped_lock lock(work_mutex_);
  return spilled_bytes_;
}

void ClusterUse::ForgetWork() {
  const std::scoped_lock lock(work_mutex_);
  work_.clear();
  spilled_bytes_ = 0;
}

}  // namespace drumlin
