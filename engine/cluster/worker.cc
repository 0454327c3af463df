#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>

#include "core/cancellation.h"
#include "drumlin/cluster.h"
#include "engine/cluster/envelope.h"
#include "engine/cluster/fragment_task.h"
#include "engine/cluster/writing/cluster_load.h"
#include "engine/cluster/writing/cluster_sampling.h"
#include "engine/cluster/writing/exchange_graph.h"
#include "engine/cluster/writing/input_survey.h"
#include "engine/cluster/writing/key_sampling.h"
#include "engine/cluster/writing/rewrite_tasks.h"
#include "engine/remote/store_prefix.h"
#include "engine/warehouses/compute.h"
#include "io/s3/s3_url.h"
#include "storage/posix_file.h"
#include "storage/spill/spill_space.h"
#include "storage/system_temporary_folder.h"

namespace drumlin {
namespace {

std::vector<Buffer> RunBroadcast(TaskContext& task) { return OnePart(Buffer::CopyOf(task.body)); }

struct HandlerRow {
  TaskKind kind;
  TaskHandler handler;
};

constexpr HandlerRow kHandlers[] = {
    {TaskKind::kBroadcast, RunBroadcast},     {TaskKind::kFragment, RunFragment},
    {TaskKind::kFingerprint, RunFingerprint}, {TaskKind::kCutText, RunCutText},
    {TaskKind::kSurveyText, RunSurveyText},   {TaskKind::kDescribe, RunDescribe},
    {TaskKind::kLoadShare, RunLoadShare},     {TaskKind::kSampleKeys, RunSampleKeys},
    {TaskKind::kReadRanges, RunReadRanges},   {TaskKind::kRewrite, RunRewrite},
    {TaskKind::kDealRows, RunDealRows},       {TaskKind::kRegroup, RunRegroup},
    {TaskKind::kSortBucket, RunSortBucket},   {TaskKind::kSampleTable, RunSampleTable},
};

TaskHandler HandlerOf(TaskKind kind) {
  const auto* row = std::ranges::find(kHandlers, kind, &HandlerRow::kind);
  RequireWellFormed(row != std::end(kHandlers), "it is of no kind that a worker knows");
  return row->handler;
}

std::string OwnFolder(const WorkerOptions& options) {
  if (options.folder.empty()) return "";
  std::string folder = DbFolder(options.folder).path();
  MakeFolder(folder);
  return folder;
}

// What is wrong with the worker, and not with the statement or the data.
bool IsWorkersOwn(ErrorKind kind) {
  return kind == ErrorKind::kIo || kind == ErrorKind::kOutOfMemory ||
         kind == ErrorKind::kUnsupported;
}

}  // namespace

struct [[gnu::visibility("hidden")]] Worker::State {
  explicit State(const WorkerOptions& given)
      : options(given),
        capacity({.threads = given.threads, .memory_limit_bytes = given.memory_limit_bytes}),
        folder(OwnFolder(given)),
        compute(capacity.Grant({}), folder.empty() ? "" : folder + "/cache", capacity.device()) {}

  SecretKey RootKeyOf(std::string_view fingerprint) {
    if (options.key_file.empty()) {
      Fail(ErrorKind::kIo, "the database is encrypted, and this worker was given no key file");
    }
    const std::scoped_lock lock(mutex);
    // A pipe can be read only once.
    const std::optional<struct stat> status = StatusOf(options.key_file);
    if (root_key == nullptr || !status || S_ISREG(status->st_mode)) {
      root_key = ReadKeyFile(options.key_file);
    }
    if (root_key->key.Fingerprint() != fingerprint) {
      Fail(ErrorKind::kIo,
           "{} holds the wrong key: its fingerprint is {}, and the database's is {}",
           root_key->path, root_key->key.Fingerprint(), fingerprint);
    }
    return root_key->key;
  }

  // A remote one is kept, with its connections.
  std::shared_ptr<Store> StoreAt(const std::string& location) {
    if (!S3Url::Matches(location)) return OpenFolderStore(location);
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Store>& store = remote_stores[location];
    if (store == nullptr) store = StorePrefix::At(location).data;
    return store;
  }

  std::vector<Buffer> Handle(const OpenedTask& task, TaskContext& context) {
    std::vector<Buffer> parts;
    try {
      compute.Run([&] { parts = HandlerOf(task.header.kind)(context); });
    } catch (const Error& error) {
      const bool is_of_store = std::string_view(error.what()).find(task.store) != std::string::npos;
      if (!is_of_store || context.store->IsRemote() || StatusOf(task.store)) throw;
      Fail(ErrorKind::kIo,
           "it cannot see {}; every worker needs the database's folder at that path, or a "
           "database whose store is S3",
           task.store);
    }
    RequireWellFormed(parts.size() == task.header.parts, "it asks for the wrong number of parts");
    return parts;
  }

  std::vector<std::string> Run(std::string_view work, const std::vector<std::string_view>& inputs,
                               const std::atomic<bool>* cancelled) {
    ThrowIfCancelled(cancelled);
    const OpenedTask task =
        OpenTask(work, [this](std::string_view fingerprint) { return RootKeyOf(fingerprint); });
    std::vector<TaskReceipt> receipts(1);
    std::unordered_set<uint64_t> counted;
    std::vector<Buffer> payloads;
    for (const std::string_view input : inputs) {
      OpenedPart part = OpenPart(task.key, input);
      for (TaskReceipt& receipt : part.receipts) {
        if (counted.insert(receipt.number).second) receipts.push_back(std::move(receipt));
      }
      payloads.push_back(std::move(part.payload));
    }
    const std::unique_ptr<SpillSpace> spill =
        SpillArea({.folder = folder.empty() ? SystemTemporaryFolder() : folder,
                   .sealed = task.key.has_value()})
            .NewSpace();
    TaskContext context{.body = task.body,
                        .inputs = payloads,
                        .parts = task.header.parts,
                        .worker = options.address,
                        .store = StoreAt(task.store),
                        .cache = compute.cache(),
                        .threads = compute.capacity().threads,
                        .memory = compute.memory(),
                        .spill = *spill,
                        .cancelled = cancelled};
    std::vector<Buffer> parts = Handle(task, context);

    const std::string& preferred = task.header.preferred_worker;
    receipts[0] = {.number = task.header.number,
                   .worker = options.address,
                   .stolen = !preferred.empty() && preferred != options.address,
                   .spilled_bytes = spill->written().local,
                   .counts = std::move(context.counts)};
    std::vector<std::string> wrapped;
    for (Buffer& part : parts) {
      // Only the first has those of the inputs, or they would multiply with each exchange.
      const auto carried = std::span(receipts).first(wrapped.empty() ? receipts.size() : 1);
      wrapped.push_back(WrapPart(task.key, carried, std::move(part)));
    }
    return wrapped;
  }

  const WorkerOptions options;
  const ProcessCapacity capacity;
  const std::string folder;
  Compute compute;

  std::mutex mutex;
  std::shared_ptr<const RootKey> root_key;
  std::map<std::string, std::shared_ptr<Store>> remote_stores;
};

Worker::Worker(const WorkerOptions& options) : state_(std::make_unique<State>(options)) {}

Worker::~Worker() = default;

std::vector<std::string> Worker::Run(std::string_view work,
                                     const std::vector<std::string_view>& inputs,
                                     const std::atomic<bool>* cancelled) {
  const std::string& address = state_->options.address;
  try {
    return state_->Run(work, inputs, cancelled);
  } catch (const Error& error) {
    if (!IsWorkersOwn(error.kind())) throw;
    FailAt(error.position(), error.kind(), "on worker {}: {}", address, error.what());
  } catch (const std::bad_alloc&) {
    Fail(ErrorKind::kOutOfMemory, "on worker {}: the system has no more memory to give", address);
  }
}

}  // namespace drumlin
