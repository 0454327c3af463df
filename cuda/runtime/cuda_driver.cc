#ifndef DRUMLIN_NO_CUDA_REASON

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "cuda/runtime/driver.h"

namespace drumlin::gpu {
namespace {

// The first that CUDA_VISIBLE_DEVICES leaves.
constexpr int kOrdinal = 0;
// A third of a millisecond on PCIe 5, beside which starting a copy and waking threads cost little.
constexpr size_t kTransferBytes = 16 << 20;
// One thread copies about a fifth of what PCIe 5 carries.
constexpr unsigned kMaxCopyThreads = 8;
// A wait shorter than this is not worth the cost of sleeping and waking.
constexpr std::chrono::microseconds kSpin{200};

std::string Describe(cudaError_t error) {
  return std::string(cudaGetErrorString(error)) + " (" + cudaGetErrorName(error) + ")";
}

// After these, CUDA refuses all work until the process ends, or has no code that it can run.
bool IsSticky(cudaError_t error) {
  switch (error) {
    case cudaErrorAssert:
    case cudaErrorContextIsDestroyed:
    case cudaErrorCudartUnloading:
    case cudaErrorECCUncorrectable:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorInvalidPtx:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorUnknown:
    case cudaErrorUnsupportedPtxVersion:
      return true;
    default:
      return false;
  }
}

void Check(cudaError_t error, const char* doing, bool is_sticky = false) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  throw Failure(Failure::Kind::kDevice,
                std::string("the GPU failed to ") + doing + ": " + Describe(error),
                is_sticky || IsSticky(error));
}

// After a failed wait nothing says which memory is still in use, so the device is given up.
void CheckWait(cudaError_t error) { Check(error, "finish its work", true); }

// The current device belongs to the thread, and the program that embeds us may have set another.
void SelectDevice() { Check(cudaSetDevice(kOrdinal), "start"); }

class CudaEvent final : public Event {
 public:
  CudaEvent() {
    SelectDevice();
    // A thread that waits for it sleeps, and leaves its core to the CPU's batches.
    Check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync), "make an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  cudaEvent_t native() const { return event_; }

  bool IsDone() override {
    if (is_done_) return true;
    const cudaError_t state = cudaEventQuery(event_);
    if (state == cudaErrorNotReady) return false;
    CheckWait(state);
    is_done_ = true;
    return true;
  }
  void Wait() override {
    const auto deadline = std::chrono::steady_clock::now() + kSpin;
    while (!IsDone()) {
      if (std::chrono::steady_clock::now() > deadline) CheckWait(cudaEventSynchronize(event_));
    }
  }
  double SecondsSince(const Event& earlier) const override {
    float milliseconds = 0;
    Check(
        cudaEventElapsedTime(&milliseconds, static_cast<const CudaEvent&>(earlier).event_, event_),
        "time its work");
    return milliseconds / 1e3;
  }

 private:
  cudaEvent_t event_ = nullptr;
  std::atomic<bool> is_done_ = false;
};

class CudaStream final : public Stream {
 public:
  CudaStream() {
    SelectDevice();
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "make a stream");
  }
  CudaStream(const CudaStream&) = delete;
  ~CudaStream() override { cudaStreamDestroy(stream_); }

  EventPtr Record() override {
    auto event = std::make_shared<CudaEvent>();
    Check(cudaEventRecord(event->native(), stream_), "record an event");
    return event;
  }
  void After(const EventPtr& event) override {
    Check(cudaStreamWaitEvent(stream_, static_cast<CudaEvent&>(*event).native(), 0),
          "order its streams");
  }
  void Copy(void* to, const void* from, size_t bytes) override {
    SelectDevice();
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  }
  void Fill(void* to, uint8_t byte, size_t bytes) override {
    SelectDevice();
    Check(cudaMemsetAsync(to, byte, bytes, stream_), "fill memory");
  }
  void Launch(std::function<void(NativeStream)> launch) override { Call(launch); }
  void Call(const std::function<void(NativeStream)>& algorithms) override {
    SelectDevice();
    cudaGetLastError();
    algorithms(stream_);
    Check(cudaGetLastError(), "launch a kernel");
  }
  void Wait() override {
    try {
      Record()->Wait();
    } catch (const Failure&) {
      // Its callers free memory next, even if no event could be made.
      CheckWait(cudaStreamSynchronize(stream_));
      throw;
    }
  }

 private:
  cudaStream_t stream_ = nullptr;
};

int Attribute(cudaDeviceAttr attribute) {
  int value = 0;
  Check(cudaDeviceGetAttribute(&value, attribute, kOrdinal), "describe itself");
  return value;
}

DriverTraits ReadTraits() {
  SelectDevice();
  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, kOrdinal), "describe itself");
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  Check(cudaMemGetInfo(&free_bytes, &total_bytes), "count its memory");

  DriverTraits traits;
  Hardware& hardware = traits.hardware;
  hardware.name = properties.name;
  hardware.compute_capability = properties.major * 10 + properties.minor;
  hardware.multiprocessors = properties.multiProcessorCount;
  hardware.threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor;
  hardware.shared_bytes_per_block = properties.sharedMemPerBlockOptin;
  hardware.shared_bytes_per_multiprocessor = properties.sharedMemPerMultiprocessor;
  // The rest is for the driver, which loads kernels as they are first used.
  traits.usable_bytes = free_bytes / 10 * 9;
  // The clock is in kHz, and data moves on both of its edges.
  traits.nominal_memory_rate =
      2e3 * Attribute(cudaDevAttrMemoryClockRate) * Attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  traits.transfer_bytes = kTransferBytes;
  traits.copy_threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, kMaxCopyThreads);
  return traits;
}

Block Own(cudaError_t error, void* data, cudaError_t (*release)(void*)) {
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  Check(error, "allocate memory");
  return {static_cast<uint8_t*>(data), release};
}

class CudaDriver final : public Driver {
 public:
  DriverTraits traits() const override { return traits_; }

  Block Allocate(size_t bytes) override {
    SelectDevice();
    void* data = nullptr;
    const cudaError_t error = cudaMalloc(&data, bytes);
    return Own(error, data, cudaFree);
  }
  Block AllocatePinned(size_t bytes) override {
    SelectDevice();
    void* data = nullptr;
    const cudaError_t error = cudaHostAlloc(&data, bytes, cudaHostAllocDefault);
    return Own(error, data, cudaFreeHost);
  }
  std::unique_ptr<Stream> NewStream() override { return std::make_unique<CudaStream>(); }

 private:
  DriverTraits traits_ = ReadTraits();
};

std::string CudaVersion(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

// Empty if there is one.
std::string WhyNoGpu() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    return "no NVIDIA driver is installed";
  }
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver is for CUDA " + CudaVersion(driver) + ", and this build needs " +
           CudaVersion(CUDART_VERSION);
  }
  if (error == cudaErrorNoDevice || (error == cudaSuccess && count == 0)) {
    return "the NVIDIA driver finds no GPU";
  }
  return error == cudaSuccess ? "" : "CUDA did not start: " + Describe(error);
}

}  // namespace

std::shared_ptr<Driver> OpenCudaDriver() {
  if (const std::string reason = WhyNoGpu(); !reason.empty()) {
    throw Failure(Failure::Kind::kUnavailable, reason);
  }
  auto driver = std::make_shared<CudaDriver>();
  const Hardware hardware = driver->traits().hardware;
  if (hardware.compute_capability < DRUMLIN_OLDEST_ARCHITECTURE) {
    throw Failure(Failure::Kind::kUnavailable,
                  "the " + hardware.name + " is sm_" + std::to_string(hardware.compute_capability) +
                      ", and this build needs sm_" + std::to_string(DRUMLIN_OLDEST_ARCHITECTURE) +
                      " or later");
  }
  return driver;
}

}  // namespace drumlin::gpu

#endif
