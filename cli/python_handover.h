// Runs the part of a command that lives in the Python package. One thread at a time.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.h"

namespace drumlin::cli {

struct PythonCall {
  std::string_view command;  // For messages, such as "drumlin workload".
  std::string_view module;   // It has `main(arguments: list[str]) -> int`.
  std::string_view extra;    // The package's extra that installs what the module needs.
  std::vector<std::string> arguments;
};

// Runs it in a process that shares the standard streams, and gives that process's exit status.
// Ctrl-C reaches it, and then counts as this process's own. Nothing is imported from the current
// directory. Where Python or the package is missing, the error says how to install it.
//
// The interpreter is the first of: $DRUMLIN_PYTHON; that of the conda environment whose libraries
// this program has loaded; a python3 beside this program; python3 on PATH. A program in a
// checkout's build folder uses that checkout's package, and an installed one that of its prefix.
ExitStatus HandOver(const PythonCall& call);

// Starts it to work beside this process, with `socket` as its standard input and no standard
// output. It leads a session of its own, which Ctrl-C does not reach, and gets SIGTERM when this
// process ends.
pid_t StartBeside(const PythonCall& call, int socket);
// Waits for such a process, and gives its exit status. Throws if a signal ended it.
ExitStatus AwaitPython(pid_t child);

}  // namespace drumlin::cli
