// Small values between Python and the engine. Every function needs the GIL.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/parameter.h"
#include "drumlin/query_plan.h"
#include "python/native/interpreter.h"

namespace drumlin::python {

// Bytes that are not UTF-8, as in a file's name, become U+FFFD.
nb::str Text(std::string_view utf8);
// The content of a str or of bytes, for as long as it lives. `what` names it in an error.
std::string_view Utf8(nb::handle text, std::string_view what);
std::vector<std::string> Texts(nb::handle texts, std::string_view what);

// None, or a list or dict as drumlin._parameters.bind makes it.
Parameters ToParameters(nb::handle bound);

// Calls `callback(rows, fraction)` from any thread, and throws what it raises. Empty for None.
std::function<void(const Progress&)> ProgressCallback(nb::handle callback);

// A list of (name, type, the family's number).
nb::list ToPython(const std::vector<ResultColumn>& columns);
nb::dict ToPython(const PlannedScan& scan);

}  // namespace drumlin::python
