// Replicating and promoting. Their results' fields are named as in the command line's JSON.
#include "python/native/replication.h"

#include "python/native/fields.h"

namespace drumlin::python {
namespace {

nb::dict CommitFields(const DivergedCommit& commit) {
  return Dict({{"version", nb::cast(commit.version)},
               {"committed_on", Text(commit.committed_on)},
               {"statement_id", TextOrNone(commit.statement_id)},
               {"statement", TextOrNone(commit.statement)},
               {"tables", List(commit.tables, Text)}});
}

nb::dict RefreshFields(const RefreshReport& report) {
  return Dict({{"source", Text(report.source)},
               {"target", Text(report.target)},
               {"group", TextOrNone(report.group)},
               {"epoch", nb::cast(report.epoch)},
               {"version", nb::cast(report.version)},
               {"primary_snapshot_time", TextOrNone(report.primary_snapshot_time)},
               {"commits", nb::cast(report.commits)},
               {"tables", nb::cast(report.tables)},
               {"files_copied", nb::cast(report.files_copied)},
               {"bytes_copied", nb::cast(report.bytes_copied)},
               {"files_resumed", nb::cast(report.files_resumed)},
               {"files_present", nb::cast(report.files_present)},
               {"failed_back", nb::cast(report.failed_back)},
               {"diverged", List(report.diverged, CommitFields)},
               {"snapshot_uploaded", nb::cast(report.snapshot_uploaded)}});
}

nb::dict Replicate(PyConnection& self, nb::handle target, const nb::kwargs& given) {
  const std::string path(Utf8(target, "the target"));
  RefreshSettings settings;
  Take(given, "discard_diverged", settings.discard_diverged);
  Take(given, "dry_run", settings.dry_run);
  return RefreshFields(self.Call([&](Connection& c) { return c.Replicate(path, settings); }));
}

nb::dict Promote(PyConnection& self) {
  const PromotionReport report = self.Call([](Connection& c) { return c.Promote(); });
  return Dict({{"folder", Text(report.folder)},
               {"former_primary", Text(report.former_primary)},
               {"epoch", nb::cast(report.epoch)},
               {"version", nb::cast(report.version)},
               {"primary_snapshot_time", Text(report.primary_snapshot_time)},
               {"lag_seconds", nb::cast(report.lag_seconds)}});
}

}  // namespace

nb::dict ScheduledRefreshFields(const RefreshReport& report) {
  nb::dict fields = RefreshFields(report);
  fields["error"] = TextOrNone(report.error);
  return fields;
}

void BindReplication() {
  nb::borrow<nb::class_<PyConnection>>(nb::type<PyConnection>())
      .def("replicate", Replicate, nb::arg().none(), nb::arg("settings"))
      .def("promote", Promote);
}

}  // namespace drumlin::python
