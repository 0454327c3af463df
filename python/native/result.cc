#include <nanobind/stl/optional.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "python/native/bindings.h"
#include "python/native/reader.h"
#include "python/native/rows.h"

namespace drumlin::python {

// Shared by the Python object and its streams.
struct ResultHandle : HandleOf<Reader> {
  ResultHandle(Result result, std::string_view its_sql)
      : HandleOf("result", std::make_shared<Reader>(std::move(result))), sql(its_sql) {}

  const std::string sql;
  std::optional<RowBuilder> builder;  // Used in turn.
};

namespace {

constexpr uint64_t kAllRows = std::numeric_limits<uint64_t>::max();
// Between two looks at signals, and two chances for other threads: some milliseconds of work.
constexpr int64_t kValuesPerStep = 200'000;

struct PyResult {
  std::shared_ptr<ResultHandle> handle;
};

void Fill(const ResultHandle& handle, const Turn<Reader>& reader, uint64_t rows) {
  if (!reader->Has(rows)) reader.Run([&] { reader->Fill(rows); }, handle.sql);
}

// The next rows, which it leaves in the reader.
nb::list Convert(ResultHandle& handle, const Turn<Reader>& reader, uint64_t limit,
                 Unusual unusual) {
  Fill(handle, reader, limit);
  if (!handle.builder) handle.builder.emplace(*reader->Schema());
  nb::list rows;
  auto left = static_cast<int64_t>(std::min(limit, reader->held_rows()));
  int64_t first = reader->rows_taken();
  int64_t values = 0;
  for (auto batch = reader->batches().begin(); left > 0;) {
    const int64_t width = (**batch).n_children + 1;
    const int64_t count = std::min({left, (**batch).length - first, kValuesPerStep / width + 1});
    handle.builder->Append(**batch, first, count, unusual, rows);
    left -= count;
    first += count;
    if (first == (**batch).length) {
      ++batch;
      first = 0;
    }
    values += count * width;
    if (values >= kValuesPerStep && left > 0) {
      reader.Pause();
      values = 0;
    }
  }
  return rows;
}

nb::list Fetch(const PyResult& self, std::optional<uint64_t> limit) {
  const Turn reader(*self.handle);
  nb::list rows = Convert(*self.handle, reader, limit.value_or(kAllRows), Unusual::kExactOrError);
  reader->Drop(rows.size());
  return rows;
}

nb::object FetchOne(const PyResult& self) {
  const nb::list rows = Fetch(self, 1);
  return rows.empty() ? nb::none() : nb::object(rows[0]);
}

nb::list Peek(const PyResult& self, uint64_t limit) {
  return Convert(*self.handle, Turn(*self.handle), limit, Unusual::kText);
}

// Python raises it as soon as the host has returned.
void RaiseLater(const nb::python_error& error) {
  const auto raise = [](void* pending) {
    const std::unique_ptr<Raised> raised(static_cast<Raised*>(pending));
    raised->Restore();
    return -1;
  };
  Py_AddPendingCall(raise, new Raised(error));
}

// Reads the result as its host asks, on any of the host's threads.
class LiveRows : public StreamSource {
 public:
  explicit LiveRows(std::shared_ptr<ResultHandle> handle) : handle_(std::move(handle)) {}

  Owned<ArrowSchema> Schema() override {
    const WithoutGil unlocked;
    return Turn(*handle_)->Schema();
  }

  Owned<ArrowArray> Next() override {
    if (OnMainThread() && !Exiting() && !InCallback::Now()) return NextInterruptibly();
    const WithoutGil unlocked;
    const Turn reader(*handle_);
    reader->Fill(1);
    return reader->TakeBatch();
  }

 private:
  Owned<ArrowArray> NextInterruptibly() {
    const nb::gil_scoped_acquire gil;
    try {
      const Turn reader(*handle_);
      Fill(*handle_, reader, 1);
      return reader->TakeBatch();
    } catch (const nb::python_error& error) {
      RaiseLater(error);
      throw Error(ErrorKind::kCancelled, "the statement was interrupted");
    }
  }

  std::shared_ptr<ResultHandle> handle_;
};

// Batches that have been read already, so that their host meets no error.
class ReadRows final : public LiveRows {
 public:
  using LiveRows::LiveRows;

  Owned<ArrowArray> Next() override {
    if (batches.empty()) return {};
    Owned<ArrowArray> batch = std::move(batches.front());
    batches.pop_front();
    return batch;
  }

  std::deque<Owned<ArrowArray>> batches;
};

nb::object Read(const PyResult& self, bool all) {
  auto rows = std::make_unique<ReadRows>(self.handle);
  const Turn reader(*self.handle);
  Fill(*self.handle, reader, all ? kAllRows : 1);
  if (!all && reader->held_rows() == 0) return nb::none();
  while (reader->held_rows() > 0 && (all || rows->batches.empty())) {
    rows->batches.push_back(reader->TakeBatch());
  }
  return StreamCapsule(std::move(rows));
}

nb::capsule Stream(const PyResult& self) {
  const Turn open(*self.handle);
  return StreamCapsule(std::make_unique<LiveRows>(self.handle));
}

nb::str Profile(const PyResult& self) {
  const Turn reader(*self.handle);
  return Text(Unlocked([&] { return ToJson(reader->result().profile()); }));
}

}  // namespace

std::shared_ptr<ResultHandle> Hold(Result result, std::string_view sql) {
  return std::make_shared<ResultHandle>(std::move(result), sql);
}

nb::object ToPython(std::shared_ptr<ResultHandle> result) {
  return nb::cast(PyResult{std::move(result)});
}

void BindResult(nb::module_& module) {
  using Self = const PyResult&;
  nb::class_<PyResult>(module, "Result")
      .def("statement_id",
           [](Self self) { return Text(Turn(*self.handle)->result().statement_id()); })
      .def("columns", [](Self self) { return ToPython(Turn(*self.handle)->result().columns()); })
      .def("is_status", [](Self self) { return Turn(*self.handle)->result().is_status(); })
      .def("rows_changed", [](Self self) { return Turn(*self.handle)->result().rows_changed(); })
      .def("schema", [](Self self) { return SchemaCapsule(Turn(*self.handle)->Schema()); })
      .def("profile", Profile)
      .def("fetch", Fetch, nb::arg("limit").none())
      .def("fetch_one", FetchOne)
      .def("peek", Peek)
      .def("read_all", [](Self self) { return Read(self, true); })
      .def("read_batch", [](Self self) { return Read(self, false); })
      .def("stream", Stream)
      .def("cancel", [](Self self) { self.handle->Cancel(); })
      .def("close", [](Self self) { self.handle->Close(); })
      .def("closed", [](Self self) { return self.handle->closed(); });
}

}  // namespace drumlin::python
