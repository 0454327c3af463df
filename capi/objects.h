// What each kind of C handle stands for. Safe from any thread.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "capi/boundary.h"
#include "capi/handles.h"
#include "capi/result_reader.h"
#include "drumlin/database.h"

namespace drumlin::capi {

struct SharedConnection {
  explicit SharedConnection(Connection its_connection) : connection(std::move(its_connection)) {}

  void Cancel() noexcept { connection.Cancel(); }

  Connection connection;
  std::atomic<bool> is_busy = false;
};

template <typename ItsObject, Kind kItsKind>
struct Traits {
  using Object = ItsObject;
  static constexpr Kind kKind = kItsKind;
};

template <>
struct HandleTraits<drumlin_database> : Traits<Database, Kind::kDatabase> {};
template <>
struct HandleTraits<drumlin_connection> : Traits<SharedConnection, Kind::kConnection> {};
template <>
struct HandleTraits<drumlin_result> : Traits<ResultReader, Kind::kResult> {};
template <>
struct HandleTraits<drumlin_plan> : Traits<QueryPlan, Kind::kPlan> {};
template <>
struct HandleTraits<drumlin_table> : Traits<Table, Kind::kTable> {};
template <>
struct HandleTraits<drumlin_scan> : Traits<TableScan, Kind::kScan> {};

// The sole use of a connection, for one call. A second caller is refused and does not wait, as it
// may be a callback of the first.
class ConnectionTurn {
 public:
  explicit ConnectionTurn(drumlin_connection handle) : shared_(handle) {
    if (shared_->is_busy.exchange(true)) {
      Misuse("the drumlin_connection is in use by another call; connect once for each thread");
    }
  }
  ConnectionTurn(const ConnectionTurn&) = delete;
  ConnectionTurn& operator=(const ConnectionTurn&) = delete;
  ~ConnectionTurn() { shared_->is_busy = false; }

  Connection* operator->() const { return &shared_->connection; }

 private:
  Held<drumlin_connection> shared_;
};

}  // namespace drumlin::capi
