// The state behind one Connection, which its open results share.
// `running` and `callbacks` are safe from any thread; the rest has one user at a time.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/cancel_group.h"
#include "engine/engine.h"
#include "engine/session_callbacks.h"
#include "engine/session_settings.h"
#include "engine/transaction.h"

namespace drumlin {

class Cluster;

struct Session {
  // Throws kBinding if the options name a warehouse that does not exist.
  explicit Session(std::shared_ptr<Engine> its_engine);

  // A database comes with its schema PUBLIC.
  void Use(const NamespaceName& name);
  // For when the Connection goes, which its results may outlive. Rolls back, and drops the
  // session's temporary tables and its callbacks.
  void Close() noexcept;

  std::shared_ptr<Engine> engine;
  SessionSettings settings;
  // What USE has chosen. Either may have been dropped since.
  std::string database = QualifiedName().database;
  std::string schema = QualifiedName().schema;
  // Null stands for the default one, until the first statement begins.
  std::shared_ptr<Warehouse> warehouse;
  std::shared_ptr<Cluster> cluster;  // Null: all work stays in this process.
  Transaction transaction;
  // Of the latest statements, oldest first and with the running one, for LAST_QUERY_ID.
  std::deque<std::string> statement_ids;
  uint64_t statement_count = 0;

  SessionCallbacks callbacks;
  CancelGroup running;  // The running call, and the open results.
};

}  // namespace drumlin
