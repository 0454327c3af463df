// Databases and connections.
#include <string>

#include "capi/arguments.h"
#include "capi/objects.h"
#include "drumlin/cluster_link.h"

namespace drumlin::capi {
namespace {

DatabaseOptions ReadDatabaseOptions(const drumlin_open_options* given) {
  const drumlin_open_options options = ReadOptions(given);
  if (options.device < DRUMLIN_DEVICE_CPU || options.device > DRUMLIN_DEVICE_AUTO) {
    Misuse("the device is {}, which is no DRUMLIN_DEVICE constant", options.device);
  }
  if (options.key_file != nullptr && *options.key_file == '\0') {
    Misuse("key_file is empty; it is NULL for a database that is not encrypted");
  }
  return {.threads = options.threads,
          .memory_limit_bytes = options.memory_limit_bytes,
          .warehouse = UnlessNull(options.warehouse).value_or(""),
          .device = static_cast<Device>(options.device),
          .device_memory_limit_bytes = options.device_memory_limit_bytes,
          .key_file = UnlessNull(options.key_file).value_or("")};
}

}  // namespace

extern "C" {

DRUMLIN_API drumlin_status drumlin_open(const char* path, const drumlin_open_options* options,
                                        drumlin_database* database) {
  return Call([&] {
    drumlin_database& out = Cleared(database, "database");
    out = NewHandle<drumlin_database>(NotNull(path, "path"), ReadDatabaseOptions(options));
  });
}

DRUMLIN_API drumlin_status drumlin_open_temporary(const drumlin_open_options* options,
                                                  drumlin_database* database) {
  return Call([&] {
    drumlin_database& out = Cleared(database, "database");
    out = NewHandle<drumlin_database>(Database::Temporary(ReadDatabaseOptions(options)));
  });
}

DRUMLIN_API drumlin_status drumlin_database_limits(drumlin_database database, uint64_t* threads,
                                                   uint64_t* memory_limit_bytes) {
  return Call([&] {
    Cleared(threads, "threads");
    Cleared(memory_limit_bytes, "memory_limit_bytes");
    const DatabaseOptions options = Held(database)->options();
    *threads = options.threads;
    *memory_limit_bytes = options.memory_limit_bytes;
  });
}

DRUMLIN_API drumlin_status drumlin_database_close(drumlin_database database) {
  return Call([&] { CloseHandle(database); });
}

DRUMLIN_API drumlin_status drumlin_connect(drumlin_database database,
                                           const drumlin_connect_options* options,
                                           drumlin_connection* connection) {
  return Call([&] {
    drumlin_connection& out = Cleared(connection, "connection");
    const drumlin_connect_options given = ReadOptions(options);
    Connection session = Held(database)->Connect();
    session.OnProgress(ReadCallback(given.on_progress, given.user_data));
    if (given.on_notice != nullptr) {
      session.OnNotice([given](std::string_view message) {
        const InCallback mark;
        given.on_notice(given.user_data, std::string(message).c_str());
      });
    }
    out = NewHandle<drumlin_connection>(std::move(session));
  });
}

DRUMLIN_API drumlin_status drumlin_connection_in_transaction(drumlin_connection connection,
                                                             int* in_transaction) {
  return Call([&] {
    int& out = Cleared(in_transaction, "in_transaction");
    out = ConnectionTurn(connection)->in_transaction();
  });
}

DRUMLIN_API drumlin_status drumlin_connection_use_cluster(drumlin_connection connection,
                                                          int socket) {
  return Call([&] {
    const ConnectionTurn turn(connection);
    turn->UseCluster(socket == -1 ? nullptr : LinkToCluster(socket));
  });
}

DRUMLIN_API drumlin_status drumlin_connection_cancel(drumlin_connection connection) {
  return Call([&] { CancelHandle(connection); });
}

DRUMLIN_API drumlin_status drumlin_connection_close(drumlin_connection connection) {
  return Call([&] { CloseHandle(connection); });
}

}  // extern "C"
}  // namespace drumlin::capi
