// Clustering depth, advice, measurement and forecasts, handed over as the engine's JSON and HTML.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "drumlin/report.h"
#include "drumlin/script.h"
#include "drumlin/whole_file.h"
#include "python/native/bindings.h"
#include "python/native/fields.h"

namespace drumlin::python {
namespace {

nb::dict Parsed(const std::string& json) {
  return nb::cast<nb::dict>(nb::module_::import_("json").attr("loads")(Text(json)));
}

// For people, it names Python's keywords. The JSON keeps the command line's flags.
void Reword(std::string& text) {
  text = Utf8(FromPackage("errors", "reword")(Text(text)), "a note");
}

template <typename Report>
nb::dict WithPages(Report report) {
  nb::dict fields = Parsed(ToJson(report));
  for (std::string& note : report.notes) Reword(note);
  if constexpr (requires { report.reason; }) Reword(report.reason);
  const auto [page, fragment] =
      Unlocked([&] { return std::pair(ToHtml(report), ToHtmlFragment(report)); });
  fields["_page"] = Text(page);
  fields["_fragment"] = Text(fragment);
  return fields;
}

nb::dict RangeFields(const DrawnRange& range) {
  return Dict({{"begin", nb::cast(range.begin)},
               {"end", nb::cast(range.end)},
               {"lo", Text(range.lo)},
               {"hi", Text(range.hi)}});
}

TextOptions ToTextOptions(const nb::kwargs& given) {
  TextOptions options;
  Take(given, "encoding", options.encoding);
  Take(given, "date_order", options.date_order);
  Take(given, "decimal_mark", options.decimal_mark);
  return options;
}

nb::dict Clustering(PyConnection& self, nb::handle table, const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  std::optional<std::string> files;
  TakeText(given, "files", files);
  ClusteringSettings settings;
  TakeText(given, "key", settings.key);
  TakeText(given, "filter", settings.filter);
  Take(given, "exact", settings.exact);
  Take(given, "by", settings.unit);
  Take(given, "max_drawn_ranges", settings.max_drawn_ranges);
  Take(given, "folder_columns", settings.folder_columns);
  ClusteringReport report = self.Call([&](Connection& c) {
    return files ? c.ClusteringOfFiles(*files, settings) : c.Clustering(name, settings);
  });
  if (files) report.table = name;
  nb::dict fields = WithPages(report);
  fields["table"] = Text(report.table);
  fields["key"] = Text(report.key);
  fields["ranges"] = List(report.ranges, RangeFields);
  return fields;
}

nb::dict Advise(PyConnection& self, nb::handle table, const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  std::optional<std::string> files;
  TakeText(given, "files", files);
  AdviceSettings settings{.try_keys = Texts(given["try_keys"], "a key")};
  TakeText(given, "workload", settings.workload);
  Take(given, "max_candidates", settings.max_candidates);
  Take(given, "partition_rows", settings.partition_rows);
  Take(given, "full_rows", settings.full_rows);
  Take(given, "sample_rows", settings.sample_rows);
  Take(given, "rows_per_day", settings.rows_per_day);
  Take(given, "loads_per_day", settings.loads_per_day);
  Take(given, "queries_per_day", settings.queries_per_day);
  Take(given, "verify", settings.verify);
  Take(given, "folder_columns", settings.folder_columns);
  settings.text = ToTextOptions(given);
  return WithPages(self.Call([&](Connection& c) {
    return files ? c.AdviseOnFiles(*files, name, settings) : c.Advise(name, settings);
  }));
}

nb::dict Measure(PyConnection& self, const nb::kwargs& given) {
  MeasureSettings settings{.workload = std::string(Utf8(given["workload"], "the workload")),
                           .tables = Texts(given["tables"], "a table's name"),
                           .try_keys = Texts(given["try_keys"], "a key"),
                           .try_compressions = Texts(given["try_compressions"], "a compression"),
                           .command = std::string(Utf8(given["command"], "command"))};
  Take(given, "try_partition_rows", settings.try_partition_rows);
  Take(given, "runs", settings.runs);
  Take(given, "cold", settings.cold);
  Take(given, "seed", settings.seed);
  settings.text = ToTextOptions(given);
  return WithPages(self.Call([&](Connection& c) { return c.Measure(settings); }));
}

nb::dict ForecastTable(PyConnection& self, nb::handle table, const nb::kwargs& given) {
  const std::string_view name = Utf8(table, "the table's name");
  RetentionSettings settings;
  Take(given, "days", settings.days);
  return Parsed(
      ToJson(self.Call([&](Connection& c) { return c.ForecastRetention(name, settings); })));
}

nb::dict ForecastModel(const nb::kwargs& given) {
  ChangeModel model;
  Take(given, "partitions", model.partitions);
  Take(given, "changed_rows", model.changed_rows);
  Take(given, "pattern", model.pattern);
  Take(given, "partition_rows", model.partition_rows);
  Take(given, "table_bytes", model.table_bytes);
  Take(given, "transient", model.transient);
  RetentionSettings settings;
  Take(given, "days", settings.days);
  return Parsed(ToJson(ForecastRetention(model, settings)));
}

nb::dict ForecastSuspend(PyConnection& self, const nb::kwargs& given) {
  SuspendSettings settings;
  TakeText(given, "arrivals", settings.arrivals);
  Take(given, "auto_suspend_seconds", settings.auto_suspend_seconds);
  Take(given, "credits_per_hour", settings.credits_per_hour);
  Take(given, "cold_seconds", settings.cold_seconds);
  Take(given, "warm_seconds", settings.warm_seconds);
  TakeText(given, "measurement", settings.measurement);
  TakeText(given, "measured_table", settings.measured_table);
  settings.text = ToTextOptions(given);
  return Parsed(ToJson(self.Call([&](Connection& c) { return c.ForecastSuspend(settings); })));
}

void WritePage(nb::handle path, nb::handle page) {
  const std::string file(Utf8(path, "the path"));
  const std::string_view content = Utf8(page, "the page");
  Unlocked([&] { WriteWholeFile(file, content); });
}

}  // namespace

void BindAnalysis(nb::module_& module) {
  const auto any = nb::arg().none();
  const auto settings = nb::arg("settings");
  nb::borrow<nb::class_<PyConnection>>(nb::type<PyConnection>())
      .def("clustering", Clustering, any, settings)
      .def("advise", Advise, any, settings)
      .def("measure", Measure)
      .def("forecast_retention", ForecastTable, any, settings)
      .def("forecast_suspend", ForecastSuspend);
  module.def("forecast_retention", ForecastModel);
  module.def("write_whole_file", WritePage);
  module.def("count_statements",
             [](nb::handle sql) { return SplitScript(Utf8(sql, "the workload")).size(); });
  module.def("is_database", [](nb::handle path) {
    return Database::ExistsAt(std::string(Utf8(path, "the path")));
  });
}

}  // namespace drumlin::python
