// The classes of drumlin._native, which python/drumlin/ wraps. Every function needs the GIL.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "drumlin/database.h"      // IWYU pragma: export
#include "python/native/handle.h"  // IWYU pragma: export
#include "python/native/values.h"  // IWYU pragma: export

namespace drumlin::python {

// A connection, and the notices that it has given since its last call. Made without the GIL.
struct OpenSession {
  explicit OpenSession(Database its_database);
  void Cancel() noexcept { connection.Cancel(); }

  std::mutex notices_mutex;
  std::vector<std::string> notices;
  Database database;
  Connection connection;
};

class PyConnection : public HandleOf<OpenSession> {
 public:
  explicit PyConnection(std::shared_ptr<OpenSession> session)
      : HandleOf("connection", std::move(session)) {}

  // Gives what `work(Connection&)` returns. It runs in its turn and without the GIL, Ctrl-C cancels
  // it, and its notices become warnings. An error's position is shown in `sql`.
  template <typename Work>
  auto Call(Work work, std::string_view sql = {}) {
    std::optional<decltype(work(std::declval<Connection&>()))> value;
    Run([&](Connection& connection) { value.emplace(work(connection)); }, sql);
    return std::move(*value);
  }

  // This thread's calls run on `cluster`, or here again if it is null. Gives the one before.
  std::shared_ptr<Cluster> UseCluster(std::shared_ptr<Cluster> cluster);

 private:
  void Run(const std::function<void(Connection&)>& work, std::string_view sql);

  std::unordered_map<std::thread::id, std::shared_ptr<Cluster>> clusters_;  // Guarded by the GIL.
};

// These two make a handle. They need no GIL, and neither does dropping what they give.
std::shared_ptr<struct ResultHandle> Hold(Result result, std::string_view sql);
std::unique_ptr<HandleOf<Table>> Hold(Table table);
nb::object ToPython(std::shared_ptr<ResultHandle> result);

void BindConnection(nb::module_& module);
void BindResult(nb::module_& module);
void BindTable(nb::module_& module);
// These add methods to the connection's class, and so come after BindConnection.
void BindAnalysis(nb::module_& module);
void BindCluster(nb::module_& module);
void BindKeys(nb::module_& module);
void BindUpkeep();

}  // namespace drumlin::python
