// The Python process that is a command's Dask client, and that runs the workers of local:N.
// One thread at a time.
#pragma once

#include <sys/types.h>

#include "cli/arguments.h"

namespace drumlin::cli {

class DaskChild {
 public:
  // Local workers share out the threads and the memory of `options`.
  DaskChild(const ClusterChoice& choice, const DatabaseOptions& options);
  DaskChild(const DaskChild&) = delete;
  DaskChild& operator=(const DaskChild&) = delete;
  // Ends the process and all that it started, and waits for that.
  ~DaskChild();

  // Waits for the cluster, and has the connection use it. False if Python has printed an error.
  bool Attach(Connection& connection);

 private:
  int socket_ = -1;
  pid_t process_ = 0;  // 0 once it has been waited for.
};

}  // namespace drumlin::cli
