#include "engine/warehouses/statements.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/names.h"
#include "engine/background_reclusterer.h"
#include "engine/warehouses/properties.h"
#include "storage/cache/page_cache.h"

namespace drumlin {
namespace {

using Definitions = std::vector<WarehouseDefinition>;
using Alter = syntax::AlterWarehouse;

Definitions::iterator FindNamed(Definitions& all, std::string_view name) {
  return std::ranges::find_if(all, [name](const auto& one) { return SameName(one.name, name); });
}

// Every session starts on it, and finds it by its name.
void RefuseDefault(int64_t id, const syntax::Name& name, std::string_view action) {
  if (id != WarehouseDefinition::kDefaultId) return;
  FailAt(name.position, ErrorKind::kBinding,
         "the default warehouse {} cannot be {}; ALTER WAREHOUSE ... SET changes it",
         WarehouseDefinition().name, action);
}

[[noreturn]] void FailTaken(const syntax::Name& name) {
  FailAt(name.position, ErrorKind::kBinding, "warehouse \"{}\" already exists", name.text);
}

void EditOne(StatementRun& run, const Warehouse& warehouse,
             const std::function<void(WarehouseDefinition&, Definitions&)>& edit) {
  run.BeginDdl();
  run.engine().warehouses().Edit([&](Definitions& all) {
    const auto found = std::ranges::find(all, warehouse.id(), &WarehouseDefinition::id);
    if (found == all.end()) {
      Fail(ErrorKind::kConflict, "warehouse \"{}\" has just been dropped", warehouse.name());
    }
    edit(*found, all);
  });
}

// A definition may be meant for a larger machine, so asking for too much is no error.
void NoteShortfall(StatementRun& run, const Warehouse& warehouse) {
  const WarehouseStatus status = warehouse.Status();
  const WarehouseResources& asked = status.definition.resources;
  if (asked.threads > status.capacity.threads) {
    run.ReportNotice(fmt::format("THREADS is cut to {}, the most that this process may use",
                                 status.capacity.threads));
  }
  if (asked.memory_limit_bytes > status.capacity.memory_bytes) {
    run.ReportNotice(
        fmt::format("MEMORY_LIMIT is cut to {} MiB, the most that this process may use",
                    status.capacity.memory_bytes >> 20));
  }
}

Outcome Act(const std::vector<syntax::Setting>& properties, Warehouse& warehouse,
            StatementRun& run) {
  EditOne(run, warehouse, [&](WarehouseDefinition& definition, Definitions& /*all*/) {
    SetProperties(properties, definition);
  });
  NoteShortfall(run, warehouse);
  return Outcome::Status();
}

Outcome Act(const Alter::Rename& rename, Warehouse& warehouse, StatementRun& run) {
  RefuseDefault(warehouse.id(), rename.new_name, "renamed");
  EditOne(run, warehouse, [&](WarehouseDefinition& definition, Definitions& all) {
    const auto rival = FindNamed(all, rename.new_name.text);
    if (rival != all.end() && rival->id != definition.id) FailTaken(rename.new_name);
    definition.name = rename.new_name.text;
  });
  return Outcome::Status();
}

// Empty if the table files have left the page cache.
std::string EvictTableFiles(const Storage& storage) {
  if (!storage.Exists()) return "";
  try {
    const Residency left = EvictFromPageCache(storage);
    if (left.resident_pages == 0) return "";
    return fmt::format("the system kept {} of the table files' {} pages in its page cache",
                       left.resident_pages, left.pages);
  } catch (const Error& error) {
    return fmt::format("the table files were not evicted from the page cache ({})", error.what());
  }
}

Outcome Act(const Alter::Suspend& /*suspend*/, Warehouse& warehouse, StatementRun& run) {
  // A pass would read the files back in.
  const BackgroundReclusterer::Pause pause(run.engine().background());
  std::string fault = warehouse.Suspend() ? "" : "some of its disk cache could not be deleted";
  if (fault.empty()) fault = EvictTableFiles(run.storage());
  const WarehouseStatus status = warehouse.Status();
  if (fault.empty() && status.running > 0) {
    fault = fmt::format("{} still running on it",
                        status.running == 1 ? "a statement is" : "statements are");
  }
  return Outcome::Status(
      fmt::format("Warehouse {} suspended{}.", status.definition.name,
                  fault.empty() ? "" : ", but " + fault + ", so the next run may not be cold"));
}

// Suspension is per process, so a script cannot know that it holds, and its absence is no error.
Outcome Act(const Alter::Resume& resume, Warehouse& warehouse, StatementRun& run) {
  if (!warehouse.Resume(run.context().start_time_us) && !resume.if_suspended) {
    run.ReportNotice(
        fmt::format("warehouse \"{}\" was not suspended in this process", warehouse.name()));
  }
  return Outcome::Status();
}

std::string_view StateOf(const WarehouseStatus& status) {
  if (!status.is_suspended) return "STARTED";
  return status.running > 0 ? "SUSPENDING" : "SUSPENDED";
}

std::vector<Value> ShownRow(const WarehouseStatus& status, bool is_current) {
  const WarehouseDefinition& defined = status.definition;
  const std::optional<uint64_t> size = defined.resources.size;
  const bool is_default = defined.id == WarehouseDefinition::kDefaultId;
  return {Value::Varchar(defined.name),
          Value::Varchar(std::string(StateOf(status))),
          size ? Value::Varchar(std::string(SizeName(*size))) : Value::Null(Type::Varchar()),
          CountValue(status.capacity.threads),
          CountValue(status.capacity.memory_bytes),
          CountValue(status.running),
          CountValue(status.reserved_bytes),
          CountValue(status.cached_bytes),
          CountValue(status.disk_cached_bytes),
          CountValue(status.capacity.disk_cache_bytes),
          FlagValue(is_default),
          FlagValue(is_current),
          defined.auto_suspend_seconds > 0 ? CountValue(defined.auto_suspend_seconds)
                                           : Value::Null(Type::BigInt()),
          Value::Boolean(defined.auto_resume),
          Value::Boolean(defined.initially_suspended),
          is_default ? Value::Null(Type::TimestampTz()) : TimeValue(defined.created_micros),
          Value::BigInt(defined.id),
          Value::Varchar(defined.comment)};
}

}  // namespace

Outcome Handle(const syntax::CreateWarehouse& create, StatementRun& run) {
  WarehouseDefinition definition = NewWarehouse();
  definition.name = create.name.text;
  definition.created_micros = run.context().start_time_us;
  SetProperties(create.properties, definition);
  run.BeginDdl();
  Warehouses& warehouses = run.engine().warehouses();
  bool created = false;
  warehouses.Edit([&](Definitions& all) {
    const auto rival = FindNamed(all, definition.name);
    created = rival == all.end() || !create.if_not_exists;
    if (!created) return;
    if (rival != all.end()) {
      if (!create.or_replace) FailTaken(create.name);
      RefuseDefault(rival->id, create.name, "replaced");
      all.erase(rival);
    }
    all.push_back(definition);
  });
  if (created) {
    run.session().warehouse = warehouses.Require(definition.name);
    NoteShortfall(run, *run.session().warehouse);
  }
  return Outcome::Created("warehouse", definition.name, created);
}

Outcome Handle(const Alter& alter, StatementRun& run) {
  Warehouses& warehouses = run.engine().warehouses();
  const std::string name = alter.name ? alter.name->text : run.session().warehouse->name();
  if (alter.if_exists && warehouses.Find(name) == nullptr) return Outcome::Status();
  const std::shared_ptr<Warehouse> warehouse =
      warehouses.Require(name, alter.name ? Position(alter.name->position) : Position());
  return std::visit([&](const auto& action) { return Act(action, *warehouse, run); }, alter.action);
}

Outcome Handle(const syntax::DropWarehouse& drop, StatementRun& run) {
  run.BeginDdl();
  Warehouses& warehouses = run.engine().warehouses();
  const std::string& name = drop.name.text;
  if (drop.if_exists && warehouses.Find(name) == nullptr) {
    return Outcome::Dropped(name, /*dropped=*/false);
  }
  const int64_t id = warehouses.Require(name, drop.name.position)->id();
  RefuseDefault(id, drop.name, "dropped");
  warehouses.Edit([id](Definitions& all) {
    std::erase_if(all, [id](const WarehouseDefinition& one) { return one.id == id; });
  });
  // Other sessions find out by an error, as they never asked to share the default one.
  if (run.session().warehouse->id() == id) {
    run.session().warehouse = warehouses.Require(WarehouseDefinition().name);
  }
  return Outcome::Dropped(name, /*dropped=*/true);
}

Outcome Handle(const syntax::UseWarehouse& use, StatementRun& run) {
  run.session().warehouse = run.engine().warehouses().Require(use.name.text, use.name.position);
  return Outcome::Status();
}

Outcome Handle(const syntax::ShowWarehouses& show, StatementRun& run) {
  Outcome list = Outcome::Table({{"name", Type::Varchar()},
                                 {"state", Type::Varchar()},
                                 {"size", Type::Varchar()},
                                 {"threads", Type::BigInt()},
                                 {"memory_limit", Type::BigInt()},
                                 {"running", Type::BigInt()},
                                 {"reserved_bytes", Type::BigInt()},
                                 {"cached_bytes", Type::BigInt()},
                                 {"disk_cached_bytes", Type::BigInt()},
                                 {"disk_cache_limit", Type::BigInt()},
                                 {"is_default", Type::Varchar()},
                                 {"is_current", Type::Varchar()},
                                 {"auto_suspend", Type::BigInt()},
                                 {"auto_resume", Type::Boolean()},
                                 {"initially_suspended", Type::Boolean()},
                                 {"created_on", Type::TimestampTz()},
                                 {"id", Type::BigInt()},
                                 {"comment", Type::Varchar()}});
  for (const std::shared_ptr<Warehouse>& warehouse : run.engine().warehouses().All()) {
    if (!MatchesPattern(warehouse->name(), show.like)) continue;
    warehouse->SuspendIfIdle(run.context().start_time_us);
    list.AddRow(ShownRow(warehouse->Status(), warehouse == run.session().warehouse));
  }
  return list;
}

}  // namespace drumlin
