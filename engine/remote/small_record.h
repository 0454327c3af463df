// A few named texts, stored as a JSON object with a format version. Stateless.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace drumlin {

using SmallRecord = std::map<std::string, std::string>;

std::vector<uint8_t> EncodeRecord(const SmallRecord& record);

// Throws kCorruption, naming `place`, unless all of `fields` are there, and kUnsupported for a
// newer format.
SmallRecord DecodeRecord(std::span<const uint8_t> bytes, std::initializer_list<const char*> fields,
                         const std::string& place);

}  // namespace drumlin
