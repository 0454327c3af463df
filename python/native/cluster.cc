// The two ends of a cluster: a connection's link to one, and the engine of one of its workers.
// The link is a socket, so no thread of the engine ever waits for the GIL on its account.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include <atomic>

#include "drumlin/cluster_link.h"
#include "python/native/bindings.h"
#include "python/native/fields.h"

namespace drumlin::python {
namespace {

struct PyCluster {
  std::shared_ptr<Cluster> cluster;
};

// One run of a task. It keeps its worker open.
struct TaskRun {
  explicit TaskRun(std::shared_ptr<Worker> its_worker) : worker(std::move(its_worker)) {}
  void Cancel() noexcept { cancelled = true; }

  std::shared_ptr<Worker> worker;
  std::atomic<bool> cancelled = false;
};

struct OpenWorker {
  std::shared_ptr<Worker> worker;
};

using PyTask = HandleOf<TaskRun>;
using PyWorker = HandleOf<OpenWorker>;

PyCluster Link(int socket) {
  return {Unlocked([&] { return LinkToCluster(socket); })};
}

std::optional<PyCluster> UseCluster(PyConnection& self, const std::optional<PyCluster>& given) {
  std::shared_ptr<Cluster> before = self.UseCluster(given ? given->cluster : nullptr);
  if (before == nullptr) return std::nullopt;
  return PyCluster{std::move(before)};
}

std::unique_ptr<PyWorker> StartWorker(const nb::kwargs& given) {
  WorkerOptions options{.address = std::string(Utf8(given["address"], "address")),
                        .folder = std::string(Utf8(given["folder"], "folder")),
                        .key_file = std::string(Utf8(given["key_file"], "key_file"))};
  Take(given, "threads", options.threads);
  Take(given, "memory_limit", options.memory_limit_bytes);
  return Unlocked([&] {
    const OpenWorker open{std::make_shared<Worker>(options)};
    return std::make_unique<PyWorker>("worker", std::make_shared<OpenWorker>(open));
  });
}

std::unique_ptr<PyTask> NewTask(PyWorker& self) {
  return std::make_unique<PyTask>("task", std::make_shared<TaskRun>(Turn(self)->worker));
}

nb::bytes Bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// The client words the error, so it travels as the engine made it.
[[noreturn]] void RaiseAsItIs(const Error& error) {
  const nb::object raised = FromPackage("errors", "TaskError")(
      static_cast<int>(error.kind()), Bytes(error.what()), error.position());
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  throw nb::python_error();
}

nb::list Run(PyTask& self, const nb::bytes& work, const nb::tuple& inputs) {
  const std::string_view work_bytes = Utf8(work, "the work");
  std::vector<std::string_view> input_bytes;
  input_bytes.reserve(inputs.size());
  for (const nb::handle input : inputs) input_bytes.push_back(Utf8(input, "an input"));
  std::vector<std::string> parts;
  const Turn task(self);
  try {
    task.Run([&] { parts = task->worker->Run(work_bytes, input_bytes, &task->cancelled); });
  } catch (const Error& error) {
    RaiseAsItIs(error);
  }
  nb::list given;
  // Each is freed as it is copied, since together they may fill much of the memory.
  for (std::string& part : parts) given.append(Bytes(std::string(std::move(part))));
  return given;
}

}  // namespace

void BindCluster(nb::module_& module) {
  const nb::class_<PyCluster> cluster(module, "Cluster");
  nb::class_<PyTask>(module, "Task")
      .def("run", Run)
      .def("cancel", [](PyTask& self) { self.Cancel(); })
      .def("close", [](PyTask& self) { self.Close(); })
      .def("closed", [](PyTask& self) { return self.closed(); });
  nb::class_<PyWorker>(module, "Worker")
      .def("task", NewTask)
      .def("close", [](PyWorker& self) { self.Close(); })
      .def("closed", [](PyWorker& self) { return self.closed(); });
  module.def("link_to_cluster", Link);
  module.def("start_worker", StartWorker);
  nb::borrow<nb::class_<PyConnection>>(nb::type<PyConnection>())
      .def("key_file",
           [](PyConnection& self) { return Bytes(Turn(self)->database.options().key_file); })
      .def("use_cluster", UseCluster, nb::arg().none());
}

}  // namespace drumlin::python
