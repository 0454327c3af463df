// Drumlin in a process that calls fork(). Safe from any thread.
//
// A child lacks the library's threads and file locks. So if its parent has opened a database, every
// call in the child throws kUsage, and destroying what it inherited does nothing. The parent is not
// affected, and neither is a child that calls exec.
#pragma once

#include "drumlin/error.h"  // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

// Whether this process is such a child. A wrapper asks before it takes a lock of its own.
DRUMLIN_API bool IsForkedChild() noexcept;
// Throws what any call would throw there.
DRUMLIN_API void ThrowIfForkedChild();

// Ends oneTBB's threads, so that a child that is forked next can open databases of its own, and
// gives whether it can. It cannot while a database, connection, result, table or scan exists, or
// another thread lives that has used one. The threads start again when they are needed.
// A program that uses oneTBB itself must call this outside its arenas, with no task pending.
DRUMLIN_API bool PrepareForFork() noexcept;

}  // namespace drumlin
