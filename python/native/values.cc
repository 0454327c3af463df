#include "python/native/values.h"

#include <nanobind/stl/optional.h>

#include "drumlin/error.h"

namespace drumlin::python {
namespace {

// What Python has no plain type for comes as (tag, value).
Parameter FromTagged(const nb::tuple& tagged) {
  const std::string_view tag = Utf8(tagged[0], "a tag");
  const nb::handle value = tagged[1];
  if (tag == "decimal") return Parameter::Decimal{std::string(Utf8(value, "a decimal"))};
  if (tag == "float") return static_cast<float>(nb::cast<double>(value));
  if (tag == "date") return Parameter::Date{nb::cast<int32_t>(value)};
  if (tag == "time") return Parameter::Time{nb::cast<int64_t>(value)};
  return Parameter::Timestamp{.ticks = nb::cast<int64_t>(value),
                              .in_nanoseconds = tag.starts_with("ns"),
                              .has_zone = tag.ends_with("utc")};
}

Parameter ToParameter(nb::handle value) {
  PyObject* const object = value.ptr();
  if (value.is_none()) return nullptr;
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_Check(object)) return nb::cast<int64_t>(value);
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (PyUnicode_Check(object)) return Utf8(value, "a parameter");
  if (PyBytes_Check(object)) return Parameter::Binary{std::string(Utf8(value, "a parameter"))};
  return FromTagged(nb::cast<nb::tuple>(value));
}

}  // namespace

nb::str Text(std::string_view utf8) {
  PyObject* const text = PyUnicode_DecodeUTF8(utf8.data(), std::ssize(utf8), "replace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

std::string_view Utf8(nb::handle text, std::string_view what) {
  PyObject* const object = text.ptr();
  if (PyBytes_Check(object)) {
    return {PyBytes_AS_STRING(object), static_cast<size_t>(PyBytes_GET_SIZE(object))};
  }
  if (!PyUnicode_Check(object)) {
    const nb::object error = FromPackage("errors", "wrong_type")(Text(what), "a str", text);
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
  }
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(object, &size);
  if (data == nullptr) {
    PyErr_Clear();
    throw Error(ErrorKind::kData,
                std::string(what) + " has a lone surrogate, which UTF-8 cannot hold");
  }
  return {data, static_cast<size_t>(size)};
}

std::vector<std::string> Texts(nb::handle texts, std::string_view what) {
  std::vector<std::string> converted;
  for (const nb::handle text : texts) converted.emplace_back(Utf8(text, what));
  return converted;
}

Parameters ToParameters(nb::handle bound) {
  Parameters parameters;
  if (bound.is_none()) return parameters;
  if (PyDict_Check(bound.ptr())) {
    for (const auto [name, value] : nb::borrow<nb::dict>(bound)) {
      parameters.Set(std::string(Utf8(name, "a parameter's name")), ToParameter(value));
    }
  } else {
    for (const nb::handle value : nb::cast<nb::list>(bound)) parameters.Add(ToParameter(value));
  }
  return parameters;
}

std::function<void(const Progress&)> ProgressCallback(nb::handle callback) {
  if (callback.is_none()) return nullptr;
  return [shared = Share(callback)](const Progress& progress) {
    const InCallback marker;
    if (Exiting()) return;
    const nb::gil_scoped_acquire gil;
    try {
      nb::handle(shared.get())(progress.rows, progress.fraction);
    } catch (const nb::python_error& error) {
      throw Raised(error);
    }
  };
}

nb::list ToPython(const std::vector<ResultColumn>& columns) {
  nb::list list;
  for (const ResultColumn& column : columns) {
    list.append(
        nb::make_tuple(Text(column.name), Text(column.type), static_cast<int>(column.family)));
  }
  return list;
}

nb::dict ToPython(const PlannedScan& scan) {
  nb::list predicates;
  for (const PlannedScan::Predicate& predicate : scan.predicates) {
    nb::dict entry;
    entry["text"] = Text(predicate.text);
    entry["partitions_pruned"] = predicate.partitions_pruned;
    predicates.append(entry);
  }
  nb::dict plan;
  plan["table"] = Text(scan.table);
  plan["partitions_total"] = scan.partitions_total;
  plan["partitions_scanned"] = scan.partitions_scanned;
  plan["rows_total"] = scan.rows_total;
  plan["rows_scanned"] = scan.rows_scanned;
  plan["bytes_scanned"] = scan.bytes_scanned;
  plan["predicates"] = predicates;
  return plan;
}

}  // namespace drumlin::python
