// What the calling thread has left of its stack. Syntax trees, expressions and plans are walked by
// recursion, also on a host's threads, whose stacks may be small. Safe from any thread.
#pragma once

#include <cstddef>
#include <optional>

namespace drumlin {

// For each level of a tree: over what any walk takes, in an optimized build.
inline constexpr size_t kStackBytesPerLevel = size_t{2} << 10;
// For what runs below the deepest level: kernels, the catalog, and the unwinding of an error.
inline constexpr size_t kStackReserveBytes = size_t{128} << 10;

// How many more levels fit. Any number do on a stack that is not the thread's own, such as a
// coroutine's, whose end is not known.
size_t LevelsOfStackLeft();

// Throws kUnsupported unless so many fit.
void RequireStack(size_t levels, std::optional<size_t> position = std::nullopt);
[[noreturn]] void FailShortOfStack(std::optional<size_t> position);

}  // namespace drumlin
