#include "engine/warehouses/process_device.h"

#include <mutex>

#include "core/error.h"
#include "cuda/device.h"
#include "exec/offload/offload.h"

namespace drumlin {
namespace {

// Opens the device for the first warehouse that asks, and gives the others the same one.
class SharedOpening {
 public:
  SharedOpening(Device choice, const gpu::DeviceOptions& options)
      : choice_(choice), options_(options) {}

  std::shared_ptr<gpu::Device> Open() {
    const std::scoped_lock lock(mutex_);
    if (device_ == nullptr) {
      device_ = choice_ == Device::kCudaHost ? gpu::OpenHostDevice(options_)
                                             : gpu::OpenCudaDevice(options_);
    }
    return device_;
  }

 private:
  const Device choice_;
  const gpu::DeviceOptions options_;
  std::mutex mutex_;
  std::shared_ptr<gpu::Device> device_;
};

}  // namespace

std::string_view NameOf(Device device) {
  switch (device) {
    case Device::kCpu:
      return "cpu";
    case Device::kCuda:
      return "cuda";
    case Device::kCudaHost:
      return "cuda-host";
    case Device::kAuto:
      return "auto";
  }
  Fail(ErrorKind::kUsage, "there is no device number {}", static_cast<int>(device));
}

ProcessDevice::ProcessDevice(Device choice, uint64_t memory_limit_bytes) : choice_(choice) {
  if (choice == Device::kCpu) return;
  const auto opening = std::make_shared<SharedOpening>(
      choice, gpu::DeviceOptions{.memory_limit_bytes = memory_limit_bytes});
  open_ = [opening] { return opening->Open(); };
  if (choice == Device::kAuto) return;
  try {
    open_();
  } catch (const gpu::Failure& failure) {
    Fail(ErrorKind::kUnsupported,
         "the device {} cannot be used: {}; the devices cpu and auto work without it",
         NameOf(choice), failure.what());
  }
}

std::unique_ptr<Offload> ProcessDevice::NewOffload() const {
  if (choice_ == Device::kCpu) return nullptr;
  const bool is_auto = choice_ == Device::kAuto;
  return std::make_unique<Offload>(is_auto ? OffloadMode::kAuto : OffloadMode::kAlways,
                                   std::string(NameOf(is_auto ? Device::kCuda : choice_)), open_);
}

}  // namespace drumlin
