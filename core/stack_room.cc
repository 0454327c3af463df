#include "core/stack_room.h"

#include <pthread.h>

#include <cstdint>

#include "core/error.h"
#include "core/limits.h"

namespace drumlin {
namespace {

struct Stack {
  uintptr_t lowest = 0;
  size_t bytes = 0;  // 0 if the system does not tell.
};

Stack FindStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(lowest), bytes};
}

const Stack& OwnStack() {
  thread_local const Stack kStack = FindStack();
  return kStack;
}

}  // namespace

size_t LevelsOfStackLeft() {
  const Stack& stack = OwnStack();
  // The address of a local would not do: a sanitizer may put that on the heap.
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.lowest;
  if (left >= stack.bytes) return SIZE_MAX;
  return left < kStackReserveBytes ? 0 : (left - kStackReserveBytes) / kStackBytesPerLevel;
}

void RequireStack(size_t levels, std::optional<size_t> position) {
  if (LevelsOfStackLeft() < levels) FailShortOfStack(position);
}

void FailShortOfStack(std::optional<size_t> position) {
  FailAt(position, ErrorKind::kUnsupported,
         "the statement is nested too deeply for this thread's stack of {} KiB: it takes {} KiB, "
         "and {} more for each level; use a thread with a larger stack",
         LimitText(OwnStack().bytes >> 10), kStackReserveBytes >> 10, kStackBytesPerLevel >> 10);
}

}  // namespace drumlin
