// A statement's parameters as bytes, for the result cache's keys and the query history. Two sets
// have equal bytes only if their values have the same types and the same bits. Stateless.
#pragma once

#include <string>
#include <string_view>

#include "drumlin/parameter.h"

namespace drumlin {

// Empty for no parameters.
std::string EncodeParameters(const Parameters& parameters);

// None, if a later version wrote a kind of value that this one lacks.
Parameters DecodeParameters(std::string_view bytes);

}  // namespace drumlin
