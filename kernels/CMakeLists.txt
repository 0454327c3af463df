drumlin_library(kernels PUBLIC drumlin_core PRIVATE hwy::hwy hwy::hwy_contrib PkgConfig::xxhash)
drumlin_tune_for_blocks(kernels)

# Each target compiles every kernel once more, so only AVX-512, AVX2, SSE4, NEON and the portable
# fallback are kept. The kernels also rely on a vector length that is known when they compile.
add_library(drumlin_simd_targets INTERFACE)
target_compile_definitions(drumlin_simd_targets INTERFACE
  "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON_WITHOUT_AES|HWY_EMU128|HWY_SCALAR)")
target_link_libraries(drumlin_kernels PRIVATE drumlin_simd_targets)
