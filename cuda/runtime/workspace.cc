#include "cuda/runtime/workspace.h"

#include <algorithm>
#include <chrono>
#include <unordered_set>
#include <utility>

#include "cuda/runtime/context.h"

namespace drumlin::gpu {
namespace {

// One runs, one is copied, and one is prepared.
constexpr size_t kMaxBatchesUnderWay = 3;

size_t PaddedBytes(const HostChunk& chunk) {
  return Aligned(chunk.bytes.size() + kChunkPaddingBytes);
}

struct Interval {
  EventPtr start;
  EventPtr end;
  uint64_t bytes = 0;

  double seconds() const { return end->SecondsSince(*start); }
};

// A batch under way, with the memory that must last until `kernels.end`.
struct Flight {
  std::vector<DeviceChunkPtr> chunks;  // Of each partition in turn.
  std::vector<Block> buffers;
  Interval copies;
  double sending_seconds = 0;  // On the host.
  Interval kernels;
};

// The chunks of a batch that must be copied, each once.
struct Absent {
  std::vector<const HostChunk*> sources;
  std::vector<DeviceChunkPtr> chunks;
};

class LaneWorkspace final : public Workspace {
 public:
  LaneWorkspace(std::shared_ptr<Context> context, std::shared_ptr<ChunkCache> cache)
      : context_(std::move(context)), cache_(std::move(cache)), lane_(context_->TakeLane()) {}
  ~LaneWorkspace() override { context_->ReturnLane(std::move(lane_)); }

  const Hardware& hardware() const override { return context_->traits.hardware; }
  uint64_t memory_limit_bytes() const override { return context_->memory->limit_bytes(); }

  Buffer Allocate(size_t bytes) override {
    return context_->Guard([&] {
      Before(Step::kAllocation);
      Block block = TakeBlock(bytes, {});
      uint8_t* data = block.get();
      auto drop = [block = std::move(block), dropped = dropped_](void*) mutable {
        dropped->push_back(std::move(block));
      };
      return Buffer(std::shared_ptr<void>(data, std::move(drop)), bytes);
    });
  }

  StagedBatch Stage(const Batch& batch) override {
    return context_->Guard([&] {
      if (open_) {
        open_->kernels.bytes = 0;  // It says nothing of the kernels' rate.
        Close();
      }
      while (flights_.size() >= kMaxBatchesUnderWay ||
             (!flights_.empty() && flights_.front().kernels.end->IsDone())) {
        RetireOldest();
      }
      return Open(batch);
    });
  }

  void FinishBatch() override {
    context_->Guard([&] {
      if (open_) Close();
    });
  }

  void Fill(void* to, uint8_t byte, size_t bytes) override {
    if (bytes > 0) context_->Guard([&] { stream().Fill(to, byte, bytes); });
  }

  void Upload(void* to, const void* from, size_t bytes) override {
    const PaddedCopy copy{
        static_cast<uint8_t*>(to), {static_cast<const uint8_t*>(from), bytes}, bytes};
    context_->Guard(
        [&] { lane_->uploads.Send({&copy, 1}, context_->crew, context_->before_step); });
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    if (bytes == 0) return;
    context_->Guard([&] {
      Before(Step::kCopy);
      stream().Copy(to, from, bytes);
    });
  }

  void Download(void* to, const void* from, size_t bytes) override {
    context_->Guard([&] {
      // A failed kernel then leaves no copy queued to memory that the caller frees.
      Drain();
      if (bytes == 0) return;
      Before(Step::kCopy);
      stream().Copy(to, from, bytes);
      stream().Wait();
    });
  }

  void Launch(std::function<void(NativeStream)> launch) override {
    Launching([&] { stream().Launch(std::move(launch)); });
  }

  void Run(const std::function<void(NativeStream)>& algorithms) override {
    Wait();
    Launching([&] { stream().Call(algorithms); });
    scratch_.clear();
    Wait();
  }

  char* Scratch(size_t bytes) override {
    return scratch_.emplace_back(Allocate(bytes)).data<char>();
  }

  void Wait() override {
    context_->Guard([&] { Drain(); });
  }

 private:
  Stream& stream() const { return *lane_->kernels; }

  void Before(Step step) const {
    if (context_->before_step) context_->before_step(step);
  }

  template <typename Work>
  void Launching(const Work& work) {
    context_->Guard([&] {
      Before(Step::kLaunch);
      try {
        work();
      } catch (const std::exception&) {
        scratch_.clear();
        stream().Wait();  // Thrust's errors do not say whether the device is lost, and this does.
        throw;
      }
    });
  }

  Block TakeBlock(size_t bytes, const Neighbours& neighbours) {
    for (;;) {
      if (Block block = context_->TryAllocate(bytes, neighbours)) return block;
      if (!flights_.empty()) {
        RetireOldest();
      } else if (!dropped_->empty()) {
        Drain();
      } else {
        throw context_->OutOfMemory(bytes);
      }
    }
  }

  StagedBatch Open(const Batch& batch) {
    Flight flight;
    if (cache_) flight.chunks = cache_->Find(batch);
    StagedBatch staged;
    const Absent absent = FindAbsent(batch, flight.chunks, staged.traffic);
    if (!absent.chunks.empty()) {
      Place(absent);
      flight.copies.bytes = staged.traffic.copied_bytes;
      Send(absent, flight);
    }

    open_ = std::move(flight);
    if (cache_) cache_->Insert(absent.chunks);
    AwaitCopies(open_->chunks);
    open_->kernels = {.start = stream().Record(),
                      .bytes = staged.traffic.copied_bytes + staged.traffic.resident_bytes};

    auto chunk = open_->chunks.begin();
    staged.chunks.reserve(batch.size());
    for (const Partition& partition : batch) {
      for (const uint8_t*& address : staged.chunks.emplace_back(partition.chunks.size())) {
        address = (*chunk++)->block.get();
      }
    }
    return staged;
  }

  // Fills the gaps in `chunks` with new ones, which have no memory yet.
  static Absent FindAbsent(const Batch& batch, std::vector<DeviceChunkPtr>& chunks,
                           Traffic& traffic) {
    Absent absent;
    std::unordered_map<ChunkId, DeviceChunkPtr, ChunkIdHash> added;
    size_t place = 0;
    for (const Partition& partition : batch) {
      for (const HostChunk& source : partition.chunks) {
        if (place == chunks.size()) chunks.emplace_back();
        DeviceChunkPtr& chunk = chunks[place++];
        if (!chunk && source.id) chunk = added[*source.id];
        (chunk ? traffic.resident_bytes : traffic.copied_bytes) += source.bytes.size();
        if (chunk) continue;
        chunk = std::make_shared<DeviceChunk>();
        chunk->bytes = PaddedBytes(source);
        chunk->id = source.id;
        if (source.id) added[*source.id] = chunk;
        absent.sources.push_back(&source);
        absent.chunks.push_back(chunk);
      }
    }
    return absent;
  }

  void Place(const Absent& absent) {
    Before(Step::kAllocation);
    size_t left_bytes = 0;
    for (const DeviceChunkPtr& chunk : absent.chunks) left_bytes += chunk->bytes;
    // Before anything is evicted in vain.
    if (left_bytes > memory_limit_bytes()) throw context_->OutOfMemory(left_bytes);

    const uint8_t* end = nullptr;
    for (const DeviceChunkPtr& chunk : absent.chunks) {
      left_bytes -= chunk->bytes;
      chunk->block =
          TakeBlock(chunk->bytes, {end, std::min(left_bytes, context_->traits.transfer_bytes)});
      end = chunk->block.get() + chunk->bytes;
    }
  }

  void Send(const Absent& absent, Flight& flight) {
    std::vector<PaddedCopy> copies;
    copies.reserve(absent.chunks.size());
    for (size_t i = 0; i < absent.chunks.size(); ++i) {
      const DeviceChunk& chunk = *absent.chunks[i];
      copies.push_back({chunk.block.get(), absent.sources[i]->bytes, chunk.bytes});
    }
    const auto start = std::chrono::steady_clock::now();
    try {
      flight.copies.start = lane_->copies[0]->Record();
      lane_->chunks.Send(copies, context_->crew, context_->before_step);
      flight.copies.end = lane_->JoinCopies();
    } catch (const std::exception&) {
      // Some transfers are queued, and their memory is about to be freed.
      for (const auto& copy_stream : lane_->copies) copy_stream->Wait();
      throw;
    }
    flight.sending_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    for (const DeviceChunkPtr& chunk : absent.chunks) chunk->ready = flight.copies.end;
  }

  void AwaitCopies(const std::vector<DeviceChunkPtr>& chunks) {
    std::unordered_set<Event*> seen;
    const Event* previous = nullptr;
    for (const DeviceChunkPtr& chunk : chunks) {
      Event* ready = chunk->ready.get();
      if (std::exchange(previous, ready) == ready || !seen.insert(ready).second) continue;
      if (!ready->IsDone()) stream().After(chunk->ready);
    }
  }

  void Close() {
    open_->kernels.end = stream().Record();
    open_->buffers = std::exchange(*dropped_, {});
    flights_.push_back(std::move(*open_));
    open_.reset();
  }

  void RetireOldest() {
    const Flight& flight = flights_.front();
    flight.kernels.end->Wait();
    // Less than this measures the cost of a batch, and not a rate.
    const size_t least_bytes = context_->traits.transfer_bytes / 4;
    if (flight.copies.bytes >= least_bytes) {
      context_->copy_rate.Add(flight.copies.bytes,
                              std::max(flight.copies.seconds(), flight.sending_seconds));
    }
    if (flight.kernels.bytes >= least_bytes) {
      context_->kernel_rate.Add(flight.kernels.bytes, flight.kernels.seconds());
    }
    flights_.pop_front();
  }

  void Drain() {
    stream().Wait();
    while (!flights_.empty()) RetireOldest();
    dropped_->clear();
  }

  const std::shared_ptr<Context> context_;
  const std::shared_ptr<ChunkCache> cache_;
  std::unique_ptr<Lane> lane_;
  // Of buffers that work queued since the last flight's end may use.
  const std::shared_ptr<std::vector<Block>> dropped_ = std::make_shared<std::vector<Block>>();
  std::vector<Buffer> scratch_;
  std::optional<Flight> open_;
  std::deque<Flight> flights_;
};

}  // namespace

std::unique_ptr<Workspace> NewWorkspace(std::shared_ptr<Context> context,
                                        std::shared_ptr<ChunkCache> cache) {
  return std::make_unique<LaneWorkspace>(std::move(context), std::move(cache));
}

}  // namespace drumlin::gpu
