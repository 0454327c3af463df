// Words the errors of the logs in history/. Stateless.
#pragma once

#include <functional>
#include <string>

namespace drumlin {

// Runs `work`, whose errors about stored bytes speak of "it". Names the log in them, and says how
// to go on.
void BlamingLog(const std::string& path, const std::function<void()>& work);

}  // namespace drumlin
