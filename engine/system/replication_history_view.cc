// DATABASE_REPLICATION_USAGE_HISTORY. docs/reference/replication.md says what each column means.
#include <algorithm>

#include "engine/system/system_view.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/refresh_log.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

struct Row {
  bool is_current() const { return refresh.succeeded() && !refresh.superseded_micros; }

  const RefreshRecord& refresh;
  DatabaseTransfer database;  // With no id where the refresh failed before it knew any.
};

}  // namespace

// Of all databases, as a refresh that fails may not get as far as to know them.
ViewRows ReplicationUsageHistoryView(const ViewRequest& request) {
  const auto transaction = request.run.storage().catalog().BeginRead();
  const bool is_primary = transaction && !ReadRole(transaction->sql()).is_secondary();
  const int64_t version = transaction ? LastCommit(transaction->sql()).version : 0;
  const int64_t now_micros = request.run.context().start_time_us;

  ViewBuilder<Row> view(request);
  view.Column("START_TIME", [](const Row& r) { return Instant{r.refresh.start_micros}; });
  view.Column("END_TIME", [](const Row& r) { return Instant{r.refresh.end_micros}; });
  view.Column("DATABASE_NAME",
              [](const Row& r) { return NullUnless(r.database.id > 0, Name{r.database.name}); });
  view.Column("DATABASE_ID",
              [](const Row& r) { return NullUnless(r.database.id > 0, r.database.id); });
  view.Column("REPLICATION_GROUP_NAME", [](const Row& r) {
    return NullUnless(!r.refresh.group.empty(), Name{r.refresh.group});
  });
  view.Column("SOURCE", [](const Row& r) { return r.refresh.source; });
  view.Column("TARGET", [](const Row& r) { return r.refresh.target; });
  view.Column("BYTES_TRANSFERRED", [](const Row& r) { return r.database.bytes; });
  view.Column("FILES_TRANSFERRED", [](const Row& r) { return r.database.files; });
  view.Column("PRIMARY_VERSION",
              [](const Row& r) { return NullUnless(r.refresh.succeeded(), r.refresh.version); });
  view.Column("PRIMARY_SNAPSHOT_TIMESTAMP", [](const Row& r) {
    return NullUnless(r.refresh.succeeded(), Instant{r.refresh.snapshot_micros});
  });
  view.Column("LAG_SECONDS", [now_micros](const Row& r) {
    const int64_t micros =
        r.refresh.superseded_micros.value_or(now_micros) - r.refresh.snapshot_micros;
    return NullUnless(r.refresh.succeeded(),
                      static_cast<double>(std::max<int64_t>(micros, 0)) / 1e6);
  });
  view.Column("COMMITS_BEHIND", [is_primary, version](const Row& r) {
    return NullUnless(is_primary && r.is_current(), version - r.refresh.version);
  });
  view.Column("IS_CURRENT", &Row::is_current);
  view.Column("IS_SCHEDULED", [](const Row& r) { return r.refresh.is_scheduled; });
  view.Column("ERROR_MESSAGE",
              [](const Row& r) { return NullUnless(!r.refresh.succeeded(), r.refresh.error); });

  if (!transaction) return view.Finish();
  for (const RefreshRecord& refresh : ReadRefreshes(transaction->sql())) {
    if (refresh.databases.empty()) view.Add({refresh});
    for (const DatabaseTransfer& database : refresh.databases) view.Add({refresh, database});
  }
  return view.Finish();
}

}  // namespace drumlin
