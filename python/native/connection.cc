#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include "drumlin/fork.h"
#include "python/native/bindings.h"
#include "python/native/capsules.h"
#include "python/native/fields.h"

namespace drumlin::python {
namespace {

// A session has a cluster for one call only, as a Warehouse shares it with its Connection.
class ClusterScope {
 public:
  ClusterScope(Connection& connection, std::shared_ptr<Cluster> cluster) : connection_(connection) {
    connection_.UseCluster(std::move(cluster));
  }
  ClusterScope(const ClusterScope&) = delete;
  ClusterScope& operator=(const ClusterScope&) = delete;
  ~ClusterScope() {
    if (!IsForkedChild()) connection_.UseCluster(nullptr);
  }

 private:
  Connection& connection_;
};

std::unique_ptr<PyConnection> Connect(Database database) {
  return std::make_unique<PyConnection>(std::make_shared<OpenSession>(std::move(database)));
}

std::unique_ptr<PyConnection> Open(const nb::kwargs& given) {
  DatabaseOptions options{.warehouse = std::string(Utf8(given["warehouse"], "warehouse"))};
  Take(given, "threads", options.threads);
  Take(given, "memory_limit", options.memory_limit_bytes);
  Take(given, "local_spill_limit", options.local_spill_limit_bytes);
  Take(given, "device", options.device);
  Take(given, "device_memory_limit", options.device_memory_limit_bytes);
  options.key_file = Utf8(given["key_file"], "key_file");
  std::optional<std::string> path;
  TakeText(given, "path", path);
  return Unlocked(
      [&] { return Connect(path ? Database(*path, options) : Database::Temporary(options)); });
}

std::unique_ptr<PyConnection> Another(PyConnection& self) {
  Database database = Turn(self)->database;
  return Unlocked([&] { return Connect(std::move(database)); });
}

nb::tuple Limits(PyConnection& self) {
  const DatabaseOptions options = Turn(self)->database.options();
  return nb::make_tuple(options.threads, options.memory_limit_bytes);
}

void OnProgress(PyConnection& self, nb::handle callback) {
  auto wrapped = ProgressCallback(callback);
  const Turn session(self);
  Unlocked([&] { session->connection.OnProgress(std::move(wrapped)); });
}

nb::object Execute(PyConnection& self, nb::handle text, nb::handle bound) {
  const std::string_view sql = Utf8(text, "the SQL");
  const Parameters parameters = ToParameters(bound);
  return ToPython(
      self.Call([&](Connection& c) { return Hold(c.Execute(sql, parameters), sql); }, sql));
}

uint64_t ExecuteMany(PyConnection& self, nb::handle text, const nb::list& bound) {
  const std::string_view sql = Utf8(text, "the SQL");
  std::vector<Parameters> sets;
  sets.reserve(bound.size());
  for (const nb::handle set : bound) sets.push_back(ToParameters(set));
  return self.Call([&](Connection& c) { return c.ExecuteMany(sql, sets); }, sql);
}

nb::tuple Plan(PyConnection& self, nb::handle text, nb::handle bound) {
  const std::string_view sql = Utf8(text, "the SQL");
  const Parameters parameters = ToParameters(bound);
  const QueryPlan plan = self.Call([&](Connection& c) { return c.Plan(sql, parameters); }, sql);
  return nb::make_tuple(ToPython(plan.columns), Text(plan.text),
                        List(plan.scans, [](const PlannedScan& scan) { return ToPython(scan); }));
}

std::unique_ptr<HandleOf<Table>> OpenTable(PyConnection& self, nb::handle table, nb::handle at) {
  const std::string_view name = Utf8(table, "the table's name");
  const std::string_view point = Utf8(at, "at");
  return self.Call([&](Connection& c) {
    return Hold(point.empty() ? c.OpenTable(name) : c.OpenTable(name, point));
  });
}

LoadSettings ToLoadSettings(const nb::kwargs& given) {
  LoadSettings settings;
  Take(given, "replace", settings.replace);
  Take(given, "append", settings.append);
  Take(given, "skip_loaded", settings.skip_loaded);
  Take(given, "partition_rows", settings.partition_rows);
  TakeText(given, "compression", settings.compression);
  TakeText(given, "cluster_by", settings.cluster_by);
  CsvOptions& csv = settings.csv;
  Take(given, "delimiter", csv.delimiter);
  Take(given, "header", csv.header);
  Take(given, "skip_rows", csv.skip_rows);
  csv.null_texts = Texts(given["null"], "an item of null");
  Take(given, "encoding", csv.encoding);
  Take(given, "date_order", csv.date_order);
  Take(given, "decimal_mark", csv.decimal_mark);
  Take(given, "all_text", csv.all_text);
  Take(given, "keep_empty_rows", csv.keep_empty_rows);
  Take(given, "folder_columns", settings.folder_columns);
  return settings;
}

// `source` is a list of paths, a stream's capsule, or the pair of capsules of an array.
nb::dict Load(PyConnection& self, nb::handle table, nb::handle source, const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  const LoadSettings settings = ToLoadSettings(given);
  LoadReport report;
  if (PyList_Check(source.ptr())) {
    const std::vector<std::string> paths = Texts(source, "a path");
    report = self.Call([&](Connection& c) { return c.LoadFiles(name, paths, settings); });
  } else {
    Owned stream =
        PyTuple_Check(source.ptr()) ? TakeArray(source[0], source[1]) : TakeStream(source);
    report = self.Call([&](Connection& c) { return c.LoadStream(name, stream.get(), settings); });
  }
  return Dict({{"table", Text(report.table)},
               {"created", nb::cast(report.created)},
               {"rows", nb::cast(report.rows)},
               {"partitions", nb::cast(report.partitions)},
               {"stored_bytes", nb::cast(report.stored_bytes)},
               {"files_loaded", List(report.files_loaded, Text)},
               {"files_skipped", List(report.files_skipped, Text)},
               {"statement_id", Text(report.statement_id)}});
}

}  // namespace

OpenSession::OpenSession(Database its_database)
    : database(std::move(its_database)), connection(database.Connect()) {
  connection.OnNotice([this](std::string_view notice) {
    const std::scoped_lock lock(notices_mutex);
    notices.emplace_back(notice);
  });
}

std::shared_ptr<Cluster> PyConnection::UseCluster(std::shared_ptr<Cluster> cluster) {
  const auto before = clusters_.extract(std::this_thread::get_id());
  if (cluster != nullptr) clusters_.emplace(std::this_thread::get_id(), std::move(cluster));
  return before.empty() ? nullptr : std::move(before.mapped());
}

void PyConnection::Run(const std::function<void(Connection&)>& work, std::string_view sql) {
  const Busy busy;
  std::vector<std::string> notices;
  {
    const Turn session(*this);
    const auto take_notices = [&] {
      const std::scoped_lock lock(session->notices_mutex);
      return std::exchange(session->notices, {});
    };
    take_notices();  // Those of a call that failed.
    const auto own = clusters_.find(std::this_thread::get_id());
    const ClusterScope scope(session->connection, own == clusters_.end() ? nullptr : own->second);
    session.Run([&] { work(session->connection); }, sql);
    notices = take_notices();
  }
  for (const std::string& notice : notices) FromPackage("errors", "warn")(Text(notice));
}

void BindConnection(nb::module_& module) {
  // None reaches the function, which words a better error for it than nanobind's.
  const auto any = nb::arg().none();
  module.def("open", Open);
  nb::class_<PyConnection>(module, "Connection")
      .def("another", Another)
      .def("limits", Limits)
      .def("on_progress", OnProgress, any)
      .def("execute", Execute, any, any)
      .def("execute_many", ExecuteMany, any, any)
      .def("plan", Plan, any, any)
      .def("open_table", OpenTable, any, any)
      .def("load", Load, any, any, nb::arg("settings"))
      .def("in_transaction",
           [](PyConnection& self) { return Turn(self)->connection.in_transaction(); })
      .def("cancel", [](PyConnection& self) { self.Cancel(); })
      .def("close", [](PyConnection& self) { self.Close(); })
      .def("closed", [](PyConnection& self) { return self.closed(); });
}

}  // namespace drumlin::python
