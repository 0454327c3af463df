#include <nanobind/stl/optional.h>

#include "drumlin/fork.h"
#include "drumlin/script.h"
#include "drumlin/sizes.h"
#include "python/native/bindings.h"
#include "python/native/interrupts.h"
#include "python/native/replication.h"

namespace drumlin::python {
namespace {

void SetError(const Error& error, std::optional<std::string_view> sql) {
  const Busy busy;
  const std::string_view message = error.what();
  nb::object position = nb::none();
  std::string place;
  if (sql && error.position()) {
    position = nb::cast(nb::len(Text(sql->substr(0, *error.position()))));
    place = FormatError(error, *sql).substr(message.size());
  }
  const nb::object raised =
      FromPackage("errors", "from_engine")(static_cast<int>(error.kind()), Text(message),
                                           sql ? Text(*sql) : nb::none(), position, Text(place));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    try {
      std::rethrow_exception(thrown);
    } catch (const ErrorInSql& error) {
      SetError(error, error.sql);
    } catch (const Error& error) {
      SetError(error, std::nullopt);
    } catch (const Raised& raised) {
      raised.Restore();
    }
  } catch (nb::python_error& error) {
    error.restore();
  }
}

void Bind(nb::module_& module) {
  // What a daemon thread still refers to at exit is never freed, through no fault of this module.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(Translate);
  WatchInterpreter(Handle::CancelAllInUse);
  Py_AtExit(Handle::CloseAllIdle);
  PrepareInterrupts();

  module.def("library_version", [] { return Text(LibraryVersion()); });
  module.def("parse_size", [](nb::handle text) { return ParseSize(Utf8(text, "a size")); });
  module.def("prepare_for_fork", [] {
    StopListening();
    Unlocked(PrepareForFork);
  });
  BindResult(module);
  BindTable(module);
  BindConnection(module);
  BindAnalysis(module);
  BindCluster(module);
  BindKeys(module);
  BindUpkeep();
  BindReplication();
}

}  // namespace
}  // namespace drumlin::python

NB_MODULE(_native, module) { drumlin::python::Bind(module); }
