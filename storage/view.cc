// Storage::View: everything that is read from the catalog at one moment.
#include <algorithm>

#include "core/error.h"
#include "storage/catalog/names.h"
#include "storage/catalog/objects.h"
#include "storage/catalog/schema.h"
#include "storage/catalog/timeline.h"
#include "storage/replication/role.h"
#include "storage/storage_state.h"

namespace drumlin {
namespace {

template <typename Read>
auto ReadEach(const std::vector<int64_t>& ids, Read read) {
  std::vector<decltype(read(0))> values;
  values.reserve(ids.size());
  for (const int64_t id : ids) values.push_back(read(id));
  return values;
}

std::vector<NamespaceSummary> ListNamespaces(SqliteConnection& sql, ObjectKind kind) {
  return ReadEach(ListLiveNamespaces(sql, kind),
                  [&](int64_t id) { return ReadNamespace(sql, kind, id); });
}

}  // namespace

struct Storage::View::Pin {
  Pin(State& shared, std::string session_id, std::shared_ptr<DataCache> given_cache)
      : state(shared),
        session(std::move(session_id)),
        cache(given_cache != nullptr ? std::move(given_cache) : std::shared_ptr(state.cache)),
        transaction(state.catalog.BeginRead()),
        last(transaction ? LastCommit(transaction->sql()) : CommitRecord{.time_micros = INT64_MIN}),
        now_micros(std::max(state.clock.NowMicros(), last.time_micros)) {}

  // Before there is a DB, that of an empty catalog.
  SqliteConnection& sql() {
    if (transaction) return transaction->sql();
    if (empty == nullptr) empty = OpenEmptyCatalog(state.catalog.folder().catalog());
    return *empty;
  }

  std::optional<int64_t> FindId(ObjectKind kind, const QualifiedName& name) {
    const std::optional<NamedObject> object = FindObject(sql(), name, session);
    return object && object->kind == kind ? std::optional(object->id) : std::nullopt;
  }

  State& state;
  const std::string session;
  const std::shared_ptr<DataCache> cache;
  const std::optional<CatalogFile::Transaction> transaction;
  const CommitRecord last;
  const int64_t now_micros;
  std::unique_ptr<SqliteConnection> empty;
};

Storage::View::View(const Storage& storage, const SessionLock* session,
                    std::shared_ptr<DataCache> cache)
    : pin_(std::make_unique<Pin>(*storage.state_, session != nullptr ? session->id() : "",
                                 std::move(cache))) {}

Storage::View::~View() = default;

int64_t Storage::View::version() const { return pin_->last.version; }

int64_t Storage::View::epoch() const {
  return pin_->transaction ? ReadEpoch(pin_->sql()) : Role().epoch;
}

int64_t Storage::View::now_micros() const { return pin_->now_micros; }

std::vector<NamespaceSummary> Storage::View::ListDatabases() const {
  return ListNamespaces(pin_->sql(), ObjectKind::kDatabase);
}

std::vector<NamespaceSummary> Storage::View::ListSchemas() const {
  return ListNamespaces(pin_->sql(), ObjectKind::kSchema);
}

std::optional<NamespaceSummary> Storage::View::FindNamespace(const NamespaceName& name) const {
  const std::optional<int64_t> id = FindNamespaceId(pin_->sql(), name);
  return id ? std::optional(ReadNamespace(pin_->sql(), drumlin::KindOf(name), *id)) : std::nullopt;
}

std::optional<ObjectKind> Storage::View::KindOf(const QualifiedName& name) const {
  const std::optional<NamedObject> object = FindObject(pin_->sql(), name, pin_->session);
  return object ? std::optional(object->kind) : std::nullopt;
}

std::vector<TableSummary> Storage::View::ListTables() const {
  return ReadEach(ListLiveTables(pin_->sql(), pin_->session),
                  [&](int64_t id) { return SummaryOf(id); });
}

std::vector<TableSummary> Storage::View::ListDroppedTables() const {
  std::vector<int64_t> ids = pin_->sql().Integers(
      R"(SELECT table_id FROM tables WHERE dropped_version > purged_version
           AND session_id IN ('', ?) ORDER BY dropped_version DESC, table_id)",
      pin_->session);
  std::erase_if(ids, [&](int64_t id) { return !CanUndrop(pin_->sql(), id, now_micros()); });
  return ReadEach(ids, [&](int64_t id) { return SummaryOf(id); });
}

std::shared_ptr<const StoredTable> Storage::View::FindTable(const QualifiedName& name) const {
  Snapshots& snapshots = pin_->state.snapshots;
  if (const auto id = pin_->FindId(ObjectKind::kTable, name)) {
    return snapshots.Current(pin_->sql(), *id, pin_->cache);
  }
  snapshots.ForgetDropped(pin_->sql());
  return nullptr;
}

std::shared_ptr<const StoredTable> Storage::View::FindTableById(int64_t table_id) const {
  if (!IsLive(pin_->sql(), table_id)) return nullptr;
  return pin_->state.snapshots.Current(pin_->sql(), table_id, pin_->cache);
}

std::optional<TableSummary> Storage::View::FindSummary(const QualifiedName& name) const {
  const std::optional<int64_t> id = pin_->FindId(ObjectKind::kTable, name);
  return id ? std::optional(SummaryOf(*id)) : std::nullopt;
}

TableSummary Storage::View::SummaryOf(int64_t table_id) const {
  return ReadSummary(pin_->sql(), table_id);
}

std::vector<TableColumn> Storage::View::ColumnsOf(int64_t table_id) const {
  return ReadColumns(pin_->sql(), table_id);
}

std::vector<ViewSummary> Storage::View::ListViews() const {
  return ReadEach(ListLiveViews(pin_->sql()),
                  [&](int64_t id) { return ReadView(pin_->sql(), id); });
}

std::optional<ViewSummary> Storage::View::FindView(const QualifiedName& name) const {
  const std::optional<int64_t> id = pin_->FindId(ObjectKind::kView, name);
  return id ? std::optional(ReadView(pin_->sql(), *id)) : std::nullopt;
}

std::vector<StreamSummary> Storage::View::ListStreams() const {
  return ReadEach(ListLiveStreams(pin_->sql()),
                  [&](int64_t id) { return ReadStream(pin_->sql(), id, now_micros()); });
}

std::optional<StreamSummary> Storage::View::FindStream(const QualifiedName& name) const {
  const std::optional<int64_t> id = pin_->FindId(ObjectKind::kStream, name);
  return id ? std::optional(ReadStream(pin_->sql(), *id, now_micros())) : std::nullopt;
}

Moment Storage::View::AtTime(int64_t time_micros, bool before) const {
  if (time_micros > now_micros()) {
    Fail(ErrorKind::kBinding, "Time Travel cannot go to {}, which is in the future: it is now {}",
         DescribeTime(time_micros), DescribeTime(now_micros()));
  }
  if (before && time_micros > INT64_MIN) --time_micros;
  return {VersionAtTime(pin_->sql(), time_micros), time_micros};
}

Moment Storage::View::AtVersion(int64_t version, bool before) const {
  if (version > pin_->last.version) {
    Fail(ErrorKind::kBinding, "version {} is in the future: the latest is {}", version,
         pin_->last.version);
  }
  return {before && version > 0 ? version - 1 : version};
}

std::optional<Moment> Storage::View::AtStatement(std::string_view statement_id, bool before) const {
  const std::optional<int64_t> version = pin_->sql().Integer(
      "SELECT version FROM statements WHERE statement_id = ? ORDER BY version DESC", statement_id);
  const std::optional<CommitRecord> commit = version ? FindCommit(*version) : std::nullopt;
  if (!commit) return std::nullopt;
  const int64_t step = before ? 1 : 0;
  return Moment{commit->version - step, commit->time_micros - step};
}

std::optional<CommitRecord> Storage::View::FindCommit(int64_t version) const {
  return drumlin::FindCommit(pin_->sql(), version);
}

std::vector<std::string> Storage::View::StatementsOf(int64_t version) const {
  return pin_->sql().Texts(
      "SELECT statement_id FROM statements WHERE version = ? ORDER BY position", version);
}

std::shared_ptr<const StoredTable> Storage::View::TableAt(int64_t table_id, const Moment& moment,
                                                          Reach reach) const {
  RequireReadable(pin_->sql(), table_id, moment, reach, now_micros());
  return pin_->state.snapshots.At(pin_->sql(), {table_id, moment.version}, pin_->cache);
}

Moment Storage::View::Earliest(int64_t table_id, Reach reach) const {
  return EarliestMoment(pin_->sql(), table_id, reach, now_micros());
}

std::vector<TableVersionSummary> Storage::View::ListVersions(int64_t table_id, Reach reach) const {
  return ReadTableVersions(pin_->sql(), table_id, reach, now_micros());
}

std::optional<int64_t> Storage::View::TableIdAt(const QualifiedName& name, int64_t version) const {
  return FindTableIdAt(pin_->sql(), name, version);
}

}  // namespace drumlin
