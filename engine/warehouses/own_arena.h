// A way out of a warehouse's shared arena, for work that sleeps until another statement has run.
// There it could hold the very slot that the other one needs.
#pragma once

namespace drumlin {

// Once a thread sets it, its calls of Compute::Run each get a new arena of the warehouse's size.
inline thread_local bool wants_own_arena = false;

}  // namespace drumlin
