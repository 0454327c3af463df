#include "engine/replication/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "engine/lookup.h"
#include "engine/replication/promotion.h"
#include "engine/replication/refreshes.h"
#include "engine/replication/schedule.h"
#include "storage/commit/commit.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

using Action = syntax::AlterGroup::Action;

std::string_view KindName(bool is_failover) { return is_failover ? "FAILOVER" : "REPLICATION"; }

bool IsFailover(syntax::GroupKind kind) { return kind == syntax::GroupKind::kFailover; }

std::vector<ReplicationGroup> AllGroups(const StatementRun& run) {
  const auto transaction = run.storage().catalog().BeginRead();
  return transaction ? ReadGroups(transaction->sql()) : std::vector<ReplicationGroup>();
}

// The group that an ALTER or a DROP names. Empty only under IF EXISTS.
template <typename Statement>
std::optional<ReplicationGroup> FindNamed(const std::vector<ReplicationGroup>& groups,
                                          const Statement& statement) {
  const syntax::Name& name = statement.name;
  std::vector<std::string> names;
  for (const ReplicationGroup& group : groups) {
    if (!SameName(names.emplace_back(group.name), name.text)) continue;
    if (group.is_failover == IsFailover(statement.kind)) return group;
    FailAt(name.position, ErrorKind::kBinding, "\"{}\" is a {} GROUP, not a {} GROUP", group.name,
           KindName(group.is_failover), KindName(!group.is_failover));
  }
  if (statement.if_exists) return std::nullopt;
  FailAt(name.position, ErrorKind::kBinding, "group \"{}\" does not exist{}", name.text,
         SuggestName(name.text, names));
}

// A change of what is replicated is a version, so that a failback counts it like any other commit.
// Suspension is this folder's own affair.
enum class Versioned : uint8_t { kNo, kYes };

void EditGroups(StatementRun& run, Versioned versioned,
                const std::function<void(SqliteConnection&)>& edit) {
  Storage& storage = run.storage();
  run.Apply(std::vector<TableChange>());  // Closes the view.
  if (storage.store().IsRemote()) storage.store().Sync({});
  CatalogFile::Transaction transaction = storage.catalog().BeginWrite();
  SqliteConnection& sql = transaction.sql();
  RequirePrimary(sql);
  const int64_t rows_changed = sql.RowsChanged();
  edit(sql);
  if (sql.RowsChanged() == rows_changed) return;
  if (versioned == Versioned::kYes) AppendVersion(sql, storage.clock(), {&run.id(), 1});
  transaction.Commit();
  run.MarkCommitted();
}

auto FindDatabase(std::vector<std::string>& databases, std::string_view name) {
  return std::ranges::find_if(databases, [name](const auto& one) { return SameName(one, name); });
}

// Checks each property, and gives it in the form in which it is stored.
syntax::GroupProperties Resolve(syntax::GroupProperties properties, StatementRun& run) {
  for (syntax::Name& database : properties.databases) {
    database.text = RequireNamespace(run, {database.text}, database.position).database;
  }
  if (std::optional<syntax::Name>& target = properties.target) {
    try {
      target->text = ResolveTarget(run, target->text);
      DbFolder(target->text).HoldsDb();  // Refuses a folder that holds something else.
    } catch (const Error& error) {
      FailAt(target->position, ErrorKind::kBinding, "{}", error.what());
    }
  }
  if (properties.schedule) {
    std::ignore = Schedule(properties.schedule->text, properties.schedule->position);
  }
  return properties;
}

void AddDatabases(const std::vector<syntax::Name>& names, ReplicationGroup& group) {
  for (const syntax::Name& name : names) {
    if (FindDatabase(group.databases, name.text) != group.databases.end()) continue;
    group.databases.push_back(name.text);
  }
}

void RemoveDatabases(const std::vector<syntax::Name>& names, ReplicationGroup& group) {
  for (const syntax::Name& name : names) {
    const auto found = FindDatabase(group.databases, name.text);
    if (found == group.databases.end()) {
      FailAt(name.position, ErrorKind::kBinding, "database \"{}\" is not in group \"{}\"{}",
             name.text, group.name, SuggestName(name.text, group.databases));
    }
    group.databases.erase(found);
    if (!group.databases.empty()) continue;
    FailAt(name.position, ErrorKind::kBinding,
           "a group needs a database, and \"{}\" is the last; DROP the group instead", name.text);
  }
}

void SetProperties(const syntax::GroupProperties& properties, ReplicationGroup& group) {
  if (!properties.databases.empty()) group.databases.clear();
  AddDatabases(properties.databases, group);
  if (properties.target) group.peer = properties.target->text;
  if (properties.schedule) group.schedule = properties.schedule->text;
}

void InsertUnlessTaken(SqliteConnection& sql, const ReplicationGroup& group, Position at) {
  if (FindGroup(sql, group.name)) {
    FailAt(at, ErrorKind::kBinding, "group \"{}\" already exists", group.name);
  }
  if (const std::optional<ReplicationGroup> rival = FindGroupWithPeer(sql, group.peer)) {
    FailAt(at, ErrorKind::kBinding,
           "{} is already the target of group \"{}\", and can have one only", group.peer,
           rival->name);
  }
  InsertGroup(sql, group);
}

Outcome Run(const syntax::CreateGroup& create, StatementRun& run) {
  run.BeginDdl();
  ReplicationGroup group{.name = create.name.text,
                         .is_failover = IsFailover(create.kind),
                         .created_micros = run.context().start_time_us};
  SetProperties(Resolve(create.properties, run), group);
  bool created = false;
  EditGroups(run, Versioned::kYes, [&](SqliteConnection& sql) {
    created = !create.if_not_exists || !FindGroup(sql, group.name);
    if (create.or_replace) DeleteGroup(sql, group.name);
    if (created) InsertUnlessTaken(sql, group, create.name.position);
  });
  return Outcome::Created(group.is_failover ? "failover group" : "replication group", group.name,
                          created);
}

Outcome Refresh(const ReplicationGroup& group, StatementRun& run) {
  const RefreshReport report = RefreshGroup(run, group);
  Outcome outcome = Outcome::Table({{"target", Type::Varchar()},
                                    {"version", Type::BigInt()},
                                    {"commits", Type::BigInt()},
                                    {"files_copied", Type::BigInt()},
                                    {"bytes_copied", Type::BigInt()}});
  outcome.AddRow({Value::Varchar(report.target), Value::BigInt(report.version),
                  CountValue(report.commits), CountValue(report.files_copied),
                  CountValue(report.bytes_copied)});
  return outcome;
}

Outcome MakePrimary(const ReplicationGroup& group, Position at, StatementRun& run) {
  if (!group.is_failover) {
    FailAt(at, ErrorKind::kBinding, "\"{}\" is a REPLICATION GROUP, which is never promoted",
           group.name);
  }
  if (!group.is_incoming) {
    FailAt(at, ErrorKind::kBinding,
           "this is the source of group \"{}\"; run this in its target, {}", group.name,
           group.peer);
  }
  const PromotionReport report = PromoteDatabase(run);
  return Outcome::Status(fmt::format("{} is now the primary, with all that {} had committed by {}.",
                                     report.folder, report.former_primary,
                                     report.primary_snapshot_time));
}

Outcome Run(const syntax::AlterGroup& alter, StatementRun& run) {
  run.BeginDdl();
  const std::optional<ReplicationGroup> found = FindNamed(AllGroups(run), alter);
  if (!found) return Outcome::Status();
  const Action action = alter.action;
  if (action == Action::kRefresh) return Refresh(*found, run);
  if (action == Action::kPrimary) return MakePrimary(*found, alter.name.position, run);

  // A database that is to be removed may have been dropped.
  const syntax::GroupProperties properties =
      action == Action::kRemoveDatabases ? alter.properties : Resolve(alter.properties, run);
  const bool is_switch = action == Action::kSuspend || action == Action::kResume;
  EditGroups(run, is_switch ? Versioned::kNo : Versioned::kYes, [&](SqliteConnection& sql) {
    std::optional<ReplicationGroup> group = FindNamed(ReadGroups(sql), alter);
    if (!group) return;
    DeleteGroup(sql, group->name);
    if (is_switch) group->is_suspended = action == Action::kSuspend;
    if (action == Action::kSet) SetProperties(properties, *group);
    if (action == Action::kUnsetSchedule) group->schedule.clear();
    if (action == Action::kAddDatabases) AddDatabases(properties.databases, *group);
    if (action == Action::kRemoveDatabases) RemoveDatabases(properties.databases, *group);
    if (action == Action::kRename) group->name = alter.new_name.text;
    InsertUnlessTaken(sql, *group, alter.name.position);
  });
  if (action == Action::kResume && found->schedule.empty()) {
    run.ReportNotice(fmt::format("group \"{}\" has no REPLICATION_SCHEDULE", found->name));
  }
  return Outcome::Status();
}

Outcome Run(const syntax::DropGroup& drop, StatementRun& run) {
  run.BeginDdl();
  const std::string& name = drop.name.text;
  if (!FindNamed(AllGroups(run), drop)) {
    return Outcome::Dropped(name, /*dropped=*/false);
  }
  EditGroups(run, Versioned::kYes, [&](SqliteConnection& sql) { DeleteGroup(sql, name); });
  return Outcome::Dropped(name, /*dropped=*/true);
}

// As in Snowflake, a failover group counts as a replication group too.
Outcome Run(const syntax::ShowGroups& show, StatementRun& run) {
  Outcome list = Outcome::Table({{"created_on", Type::TimestampTz()},
                                 {"name", Type::Varchar()},
                                 {"type", Type::Varchar()},
                                 {"is_primary", Type::Boolean()},
                                 {"primary", Type::Varchar()},
                                 {"target", Type::Varchar()},
                                 {"allowed_databases", Type::Varchar()},
                                 {"replication_schedule", Type::Varchar()},
                                 {"secondary_state", Type::Varchar()},
                                 {"next_scheduled_refresh", Type::TimestampTz()}});
  run.engine().RequireFolder();
  const auto transaction = run.storage().catalog().BeginRead();
  if (!transaction) return list;
  SqliteConnection& sql = transaction->sql();
  const std::string own = CanonicalFolder(run.storage().catalog().folder());
  const Role role = ReadRole(sql);
  for (const ReplicationGroup& group : ReadGroups(sql)) {
    if (IsFailover(show.kind) && !group.is_failover) continue;
    if (!MatchesPattern(group.name, show.like)) continue;
    const std::optional<int64_t> next = NextRefreshMicros(sql, group, run.context().start_time_us);
    list.AddRow(
        {TimeValue(group.created_micros), Value::Varchar(group.name),
         Value::Varchar(std::string(KindName(group.is_failover))),
         Value::Boolean(!role.is_secondary()),
         Value::Varchar(role.is_secondary() ? role.primary : own),
         Value::Varchar(group.is_incoming ? own : group.peer),
         Value::Varchar(fmt::to_string(fmt::join(group.databases, ", "))),
         group.schedule.empty() ? Value::Null(Type::Varchar()) : Value::Varchar(group.schedule),
         Value::Varchar(group.is_suspended ? "SUSPENDED" : "STARTED"),
         next ? TimeValue(*next) : Value::Null(Type::TimestampTz())});
  }
  return list;
}

}  // namespace

Outcome Handle(const syntax::GroupStatement& statement, StatementRun& run) {
  return std::visit([&run](const auto& parsed) { return Run(parsed, run); }, statement);
}

}  // namespace drumlin
