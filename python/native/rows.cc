#include "python/native/rows.h"

#include <datetime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <string_view>

#include "drumlin/error.h"
#include "python/native/values.h"

namespace drumlin::python {
namespace {

namespace chrono = std::chrono;
using Column = RowBuilder::Column;

constexpr chrono::sys_days kFirstDay = chrono::year{1} / 1 / 1;
constexpr chrono::sys_days kEndDay = chrono::year{10'000} / 1 / 1;

// Imported when a result first has a decimal. Never freed.
nb::handle decimal_class;

template <typename Value>
Value At(const ArrowArray& array, int64_t index) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(array.buffers[1]) + index * sizeof value,
              sizeof value);
  return value;
}

bool BitAt(const void* bits, int64_t index) {
  return (static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8) & 1) != 0;
}

PyObject* Null(const Column&, const ArrowArray&, int64_t) { Py_RETURN_NONE; }

PyObject* Boolean(const Column&, const ArrowArray& array, int64_t index) {
  return PyBool_FromLong(BitAt(array.buffers[1], index));
}

template <typename Value>
PyObject* Integer(const Column&, const ArrowArray& array, int64_t index) {
  return PyLong_FromLongLong(At<Value>(array, index));
}

template <typename Value>
PyObject* Floating(const Column&, const ArrowArray& array, int64_t index) {
  return PyFloat_FromDouble(At<Value>(array, index));
}

template <PyObject* (*kMake)(const char*, Py_ssize_t)>
PyObject* String(const Column&, const ArrowArray& array, int64_t index) {
  const auto begin = At<int32_t>(array, index);
  return kMake(static_cast<const char*>(array.buffers[2]) + begin,
               At<int32_t>(array, index + 1) - begin);
}

// By way of text, the one way that no decimal context rounds.
PyObject* Decimal(const Column& column, const ArrowArray& array, int64_t index) {
  const auto value = At<__int128_t>(array, index);
  __uint128_t rest = value < 0 ? -static_cast<__uint128_t>(value) : value;
  std::array<char, 48> text{};  // 39 digits, a point and a sign, from the end.
  char* const end = text.data() + text.size();
  char* begin = end;
  for (int digits = 0; rest != 0 || digits <= column.scale; ++digits) {
    if (digits == column.scale && digits > 0) *--begin = '.';
    // Dividing 128 bits is a slow library call.
    const __uint128_t next = rest >> 64 == 0 ? static_cast<uint64_t>(rest) / 10 : rest / 10;
    *--begin = static_cast<char>('0' + (rest - next * 10));
    rest = next;
  }
  if (value < 0) *--begin = '-';
  return PyObject_CallOneArg(decimal_class.ptr(), nb::str(begin, end - begin).ptr());
}

PyObject* Date(const Column&, const ArrowArray& array, int64_t index) {
  const chrono::sys_days day{chrono::days(At<int32_t>(array, index))};
  if (day < kFirstDay || day >= kEndDay) return nullptr;
  const chrono::year_month_day date(day);
  return PyDate_FromDate(static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                         static_cast<unsigned>(date.day()));
}

template <int kTicksPerMicrosecond>
PyObject* Time(const Column&, const ArrowArray& array, int64_t index) {
  const auto ticks = At<int64_t>(array, index);
  if (ticks % kTicksPerMicrosecond != 0) return nullptr;
  const chrono::hh_mm_ss time(chrono::microseconds(ticks / kTicksPerMicrosecond));
  return PyTime_FromTime(time.hours().count(), time.minutes().count(), time.seconds().count(),
                         time.subseconds().count());
}

template <int kTicksPerMicrosecond, bool kHasZone>
PyObject* Timestamp(const Column&, const ArrowArray& array, int64_t index) {
  const auto ticks = At<int64_t>(array, index);
  const chrono::sys_time<chrono::microseconds> instant{
      chrono::microseconds(ticks / kTicksPerMicrosecond)};
  if (ticks % kTicksPerMicrosecond != 0 || instant < kFirstDay || instant >= kEndDay)
    return nullptr;
  const chrono::sys_days day = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(instant - day);
  return PyDateTimeAPI->DateTime_FromDateAndTime(
      static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()), time.hours().count(), time.minutes().count(),
      time.seconds().count(), time.subseconds().count(),
      kHasZone ? PyDateTime_TimeZone_UTC : Py_None, PyDateTimeAPI->DateTimeType);
}

struct Format {
  std::string_view text;
  RowBuilder::Converter convert;
};

constexpr auto kFormats = std::to_array<Format>({
    {"n", Null},
    {"b", Boolean},
    {"c", Integer<int8_t>},
    {"s", Integer<int16_t>},
    {"i", Integer<int32_t>},
    {"l", Integer<int64_t>},
    {"f", Floating<float>},
    {"g", Floating<double>},
    {"u", String<PyUnicode_FromStringAndSize>},
    {"z", String<PyBytes_FromStringAndSize>},
    {"tdD", Date},
    {"ttu", Time<1>},
    {"ttn", Time<1000>},
    {"tsu:", Timestamp<1, false>},
    {"tsn:", Timestamp<1000, false>},
    {"tsu:UTC", Timestamp<1, true>},
    {"tsn:UTC", Timestamp<1000, true>},
});

Column Describe(const ArrowSchema& field) {
  Column column{.name = field.name, .format = field.format};
  if (column.format.starts_with("d:") && std::ranges::count(column.format, ',') == 1) {
    if (!decimal_class) {
      decimal_class = nb::getattr(nb::module_::import_("decimal"), "Decimal").release();
    }
    column.convert = Decimal;
    column.scale = std::stoi(column.format.substr(column.format.find(',') + 1));
    return column;
  }
  const auto* const known = std::ranges::find(kFormats, column.format, &Format::text);
  if (known == kFormats.end() || field.dictionary != nullptr) {
    throw Error(ErrorKind::kInternal, "no Python type is known for Arrow's " + column.format);
  }
  column.convert = known->convert;
  return column;
}

PyObject* UnusualValue(const Column& column, const ArrowArray& array, int64_t index,
                       Unusual unusual) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const int64_t ticks =
      column.convert == Date ? At<int32_t>(array, index) : At<int64_t>(array, index);
  nb::object value =
      unusual == Unusual::kText
          ? FromPackage("_times", "text")(ticks, Text(column.format))
          : FromPackage("_times", "exact")(ticks, Text(column.format), Text(column.name));
  return value.release().ptr();
}

}  // namespace

RowBuilder::RowBuilder(const ArrowSchema& schema) {
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
  for (int64_t i = 0; i < schema.n_children; ++i) columns_.push_back(Describe(*schema.children[i]));
}

void RowBuilder::Append(const ArrowArray& batch, int64_t first, int64_t count, Unusual unusual,
                        nb::list& rows) const {
  for (int64_t row = first; row < first + count; ++row) {
    const nb::object tuple = nb::steal(PyTuple_New(std::ssize(columns_)));
    if (!tuple.is_valid()) throw nb::python_error();
    // Its values are in no cycle, and the collector would walk every row many times over.
    if (!columns_.empty()) PyObject_GC_UnTrack(tuple.ptr());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      const ArrowArray& array = *batch.children[i];
      const int64_t index = batch.offset + array.offset + row;
      const void* validity = array.n_buffers > 0 ? array.buffers[0] : nullptr;
      const bool is_null = validity != nullptr && !BitAt(validity, index);
      PyObject* value = (is_null ? Null : column.convert)(column, array, index);
      if (value == nullptr) value = UnusualValue(column, array, index, unusual);
      PyTuple_SET_ITEM(tuple.ptr(), i, value);
    }
    rows.append(tuple);
  }
}

}  // namespace drumlin::python
