// What the readers of the logs in history/ share. Stateless.
#pragma once

#include <functional>
#include <string>

#include "core/buffer.h"
#include "storage/posix_file.h"

namespace drumlin {

// As it is now: others may be appending.
Buffer ReadWholeLog(const PosixFile& log);

// Runs `work`, whose errors about stored bytes speak of "it". Names the log in them, and says how
// to go on.
void BlamingLog(const std::string& path, const std::function<void()>& work);

}  // namespace drumlin
