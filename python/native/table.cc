#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "python/native/bindings.h"
#include "python/native/capsules.h"

namespace drumlin::python {
namespace {

using PyTable = HandleOf<Table>;
using PyScan = HandleOf<TableScan>;

template <typename Object>
nb::capsule Schema(HandleOf<Object>& self) {
  Owned<ArrowSchema> schema;
  Turn(self)->ExportSchema(schema.get());
  return SchemaCapsule(std::move(schema));
}

ScanSettings ToScanSettings(const nb::kwargs& given) {
  ScanSettings settings{.filter = std::string(Utf8(given["filter"], "filter")),
                        .parameters = ToParameters(given["parameters"]),
                        .group_by = Texts(given["group_by"], "an item of group_by"),
                        .aggregates = Texts(given["aggregates"], "an aggregate"),
                        .limit = nb::cast<std::optional<uint64_t>>(given["limit"]),
                        .splits = nb::cast<size_t>(given["splits"]),
                        .on_progress = ProgressCallback(given["on_progress"])};
  if (!given["columns"].is_none()) settings.columns = Texts(given["columns"], "a column's name");
  return settings;
}

std::unique_ptr<PyScan> Scan(PyTable& self, const nb::kwargs& given) {
  const ScanSettings settings = ToScanSettings(given);
  std::unique_ptr<PyScan> scan;
  const Turn table(self);
  table.Run(
      [&] {
        scan = std::make_unique<PyScan>("scan", std::make_shared<TableScan>(table->Scan(settings)));
      },
      settings.filter);
  return scan;
}

nb::object Read(PyScan& self, std::optional<size_t> split) {
  const Turn scan(self);
  return ToPython(
      Unlocked([&] { return Hold(split ? scan->ReadSplit(*split) : scan->Read(), {}); }));
}

}  // namespace

std::unique_ptr<PyTable> Hold(Table table) {
  return std::make_unique<PyTable>("table", std::make_shared<Table>(std::move(table)));
}

void BindTable(nb::module_& module) {
  nb::class_<PyTable>(module, "Table")
      .def("name", [](PyTable& self) { return Text(Turn(self)->name()); })
      .def("version", [](PyTable& self) { return Turn(self)->version(); })
      .def("rows", [](PyTable& self) { return Turn(self)->rows(); })
      .def("partitions", [](PyTable& self) { return Turn(self)->partitions(); })
      .def("stored_bytes", [](PyTable& self) { return Turn(self)->stored_bytes(); })
      .def("columns", [](PyTable& self) { return ToPython(Turn(self)->columns()); })
      .def("schema", Schema<Table>)
      .def("scan", Scan)
      .def("close", [](PyTable& self) { self.Close(); })
      .def("closed", [](PyTable& self) { return self.closed(); });

  nb::class_<PyScan>(module, "Scan")
      .def("columns", [](PyScan& self) { return ToPython(Turn(self)->columns()); })
      .def("schema", Schema<TableScan>)
      .def("merge_functions",
           [](PyScan& self) { return std::vector(Turn(self)->merge_functions()); })
      .def("plan", [](PyScan& self) { return ToPython(Turn(self)->plan()); })
      .def("splits", [](PyScan& self) { return Turn(self)->splits(); })
      .def("read", Read, nb::arg("split").none())
      .def("profile", [](PyScan& self) { return Text(ToJson(Turn(self)->profile())); })
      .def("cancel", [](PyScan& self) { self.Cancel(); })
      .def("close", [](PyScan& self) { self.Close(); })
      .def("closed", [](PyScan& self) { return self.closed(); });
}

}  // namespace drumlin::python
