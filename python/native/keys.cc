// The keys of encrypted databases. Their results' fields are named as in the command line's JSON.
#include "python/native/bindings.h"
#include "python/native/fields.h"

namespace drumlin::python {
namespace {

nb::object WriteKey(nb::handle file) {
  const std::string path(Utf8(file, "the path"));
  return Text(Unlocked([&] { return NewKeyFile(path); }));
}

nb::dict RotateKey(PyConnection& self, nb::handle file) {
  const std::string path(Utf8(file, "new_key_file"));
  const KeyRotationReport report = self.Call([&](Connection& c) { return c.RotateKey(path); });
  return Dict({{"old_fingerprint", Text(report.old_fingerprint)},
               {"fingerprint", Text(report.fingerprint)},
               {"snapshots_deleted", nb::cast(report.snapshots_deleted)}});
}

nb::dict Rekey(PyConnection& self) {
  const RekeyReport report = self.Call([](Connection& c) { return c.Rekey(); });
  return Dict({{"files_rewritten", nb::cast(report.files_rewritten)},
               {"bytes_rewritten", nb::cast(report.bytes_rewritten)},
               {"files_in_use", nb::cast(report.files_in_use)},
               {"bytes_in_use", nb::cast(report.bytes_in_use)},
               {"resumed", nb::cast(report.resumed)}});
}

}  // namespace

void BindKeys(nb::module_& module) {
  module.def("new_key_file", WriteKey);
  nb::borrow<nb::class_<PyConnection>>(nb::type<PyConnection>())
      .def("rotate_key", RotateKey)
      .def("rekey", Rekey);
}

}  // namespace drumlin::python
