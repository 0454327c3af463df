// All that differs between a GPU's threads and the host's in the code of a pass.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>

#include "cuda/runtime/system.h"

#ifdef __CUDACC__
#define DRUMLIN_INLINE __host__ __device__ __forceinline__
#define DRUMLIN_OUTLINE __host__ __device__ __noinline__
#else
#define DRUMLIN_INLINE inline
#define DRUMLIN_OUTLINE
#endif

// The first on a GPU, the second on the host.
#ifdef __CUDA_ARCH__
#define DRUMLIN_EITHER(gpu, host) gpu
#define DRUMLIN_UNROLL _Pragma("unroll")
#define DRUMLIN_ROLLED _Pragma("unroll 1")
#else
#define DRUMLIN_EITHER(gpu, host) host
#define DRUMLIN_UNROLL
#define DRUMLIN_ROLLED
#endif

namespace drumlin::gpu::DRUMLIN_SYSTEM {

#ifdef __CUDACC__
inline constexpr bool kIsGpu = true;
#else
inline constexpr bool kIsGpu = false;
#endif

// The threads that share scratch memory: a thread block, or one thread of the host.
struct Team {
  DRUMLIN_INLINE static uint32_t rank() { return DRUMLIN_EITHER(threadIdx.x, 0); }
  DRUMLIN_INLINE static uint32_t size() { return DRUMLIN_EITHER(blockDim.x, 1); }
  DRUMLIN_INLINE static void Meet() {
    DRUMLIN_EITHER(__syncthreads(), std::atomic_signal_fence(std::memory_order_seq_cst));
  }
};

// Hides where a value came from, so that what is computed from it stays where it is written. The
// compiler would otherwise move that out of the machine's loop, for every instruction that might
// run, and fill the registers with it.
DRUMLIN_INLINE uint32_t Pinned(uint32_t value) {
  DRUMLIN_EITHER(asm volatile("" : "+r"(value)), void());
  return value;
}

// Lets the compiler use the instructions for device memory, and add an index to `at` in one step.
template <typename T>
DRUMLIN_INLINE T* InDeviceMemory(T* at) {
#ifdef __CUDA_ARCH__
  size_t address = __cvta_generic_to_global(at);
  asm("" : "+l"(address));
  return static_cast<T*>(__cvta_global_to_generic(address));
#else
  return at;
#endif
}

// Takes scratch memory through a call, after which it is still known to be shared memory.
struct ScratchAddress {
  DRUMLIN_EITHER(uint32_t, uint8_t*) address;

  DRUMLIN_INLINE static ScratchAddress Of(uint8_t* scratch) {
    return {DRUMLIN_EITHER(Pinned(__cvta_generic_to_shared(scratch)), scratch)};
  }
  DRUMLIN_INLINE uint8_t* get() const {
    return DRUMLIN_EITHER(static_cast<uint8_t*>(__cvta_shared_to_generic(address)), address);
  }
};

// Of device memory that nothing writes while the kernel runs.
template <typename T>
DRUMLIN_INLINE T Read(const T* at) {
  return DRUMLIN_EITHER(__ldg(at), *at);
}

DRUMLIN_INLINE void Prefetch(const void* at) {
  DRUMLIN_EITHER(asm volatile("prefetch.global.L2 [%0];" ::"l"(at)), __builtin_prefetch(at));
}

DRUMLIN_INLINE uint32_t CountBits(uint32_t bits) {
  return DRUMLIN_EITHER(__popc(bits), __builtin_popcount(bits));
}

// How many bits it takes to write `value`.
DRUMLIN_INLINE uint32_t BitWidth(uint32_t value) {
  return 32 - DRUMLIN_EITHER(__clz(value), (value == 0 ? 32 : __builtin_clz(value)));
}

DRUMLIN_INLINE uint32_t ByteOf(uint32_t word, uint32_t byte) {
  return DRUMLIN_EITHER(__byte_perm(word, 0, 0x4440 + byte), word >> 8 * byte & 0xFF);
}

// The 32 bits of high:low from bit `shift % 32` on.
DRUMLIN_INLINE uint32_t Funnel(uint32_t low, uint32_t high, uint32_t shift) {
  return DRUMLIN_EITHER(__funnelshift_r(low, high, shift),
                        static_cast<uint32_t>((uint64_t{high} << 32 | low) >> shift % 32));
}

template <typename To, typename From>
DRUMLIN_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Read, of 16 aligned bytes at once.
template <typename T>
DRUMLIN_INLINE T ReadWhole(const T* at) {
  return DRUMLIN_EITHER(BitCast<T>(__ldg(reinterpret_cast<const uint4*>(at))), *at);
}

// Atomics, which order nothing but their own word. Those that return give the old value.
DRUMLIN_INLINE unsigned long long* AsAtomic(uint64_t* at) {
  return reinterpret_cast<unsigned long long*>(at);
}

DRUMLIN_INLINE uint64_t AtomicLoad(uint64_t* at) {
  return DRUMLIN_EITHER(*static_cast<volatile uint64_t*>(at), std::atomic_ref(*at).load());
}

DRUMLIN_INLINE void AtomicStore(uint64_t* at, uint64_t value) {
  DRUMLIN_EITHER(*static_cast<volatile uint64_t*>(at) = value, std::atomic_ref(*at).store(value));
}

DRUMLIN_INLINE uint32_t AtomicAdd(uint32_t* at, uint32_t value) {
  return DRUMLIN_EITHER(atomicAdd(at, value), std::atomic_ref(*at).fetch_add(value));
}

DRUMLIN_INLINE uint64_t AtomicAdd(uint64_t* at, uint64_t value) {
  return DRUMLIN_EITHER(atomicAdd(AsAtomic(at), value), std::atomic_ref(*at).fetch_add(value));
}

DRUMLIN_INLINE uint64_t AtomicSwapIf(uint64_t* at, uint64_t expected, uint64_t value) {
  return DRUMLIN_EITHER(atomicCAS(AsAtomic(at), expected, value),
                        (std::atomic_ref(*at).compare_exchange_strong(expected, value), expected));
}

// `at` holds the bits of a double.
DRUMLIN_INLINE void AtomicAddDouble(uint64_t* at, double value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<double*>(at), value);
#else
  std::atomic_ref sum(*at);
  uint64_t old = sum.load();
  while (!sum.compare_exchange_weak(old, BitCast<uint64_t>(BitCast<double>(old) + value))) {
  }
#endif
}

// It reads first, since few values are a new maximum.
DRUMLIN_INLINE void AtomicMax(uint64_t* at, uint64_t value) {
  while (true) {
    const uint64_t old = AtomicLoad(at);
    if (old >= value) return;
    if (DRUMLIN_EITHER((atomicMax(AsAtomic(at), value), true), AtomicSwapIf(at, old, value) == old))
      return;
  }
}

// Orders this thread's atomics. The host's are ordered already.
DRUMLIN_INLINE void Fence() { DRUMLIN_EITHER(__threadfence(), void()); }

// Rounded by itself: never fused with a sum.
DRUMLIN_INLINE double Product(double a, double b) { return DRUMLIN_EITHER(__dmul_rn(a, b), a * b); }

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
