// Stops the main thread's work on Ctrl-C, without replacing the program's signal handler.
// A function needs the GIL unless it says otherwise.
#pragma once

#include <functional>

namespace drumlin::python {

// Once, before the others.
void PrepareInterrupts();

// Runs `work` without the GIL. If SIGINT's handler raises meanwhile, or is sure to, `cancel` is
// called from another thread until `work` ends, and the handler's exception is thrown.
void RunInterruptibly(const std::function<void()>& work, const std::function<void()>& cancel);

// From within such work, and without the GIL: runs `errand` on the thread that asked for the work,
// which may have been moved to another.
void OnCallingThread(const std::function<void()>& errand);

// Ends the thread that listens for Ctrl-C, if it is idle. The next call starts another.
void StopListening();

}  // namespace drumlin::python
