#include "engine/remote/small_record.h"

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace drumlin {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

std::vector<uint8_t> EncodeRecord(const SmallRecord& record) {
  nlohmann::json json = record;
  json["format"] = kFormatVersion;
  // A path need not be UTF-8.
  const std::string text =
      json.dump(2, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace) + '\n';
  return {text.begin(), text.end()};
}

SmallRecord DecodeRecord(std::span<const uint8_t> bytes, std::initializer_list<const char*> fields,
                         const std::string& place) try {
  const nlohmann::json json = nlohmann::json::parse(bytes.begin(), bytes.end());
  if (const int version = json.at("format"); version > kFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "{} is from a newer Drumlin: it has format version {}, and this Drumlin reads up to "
         "version {}",
         place, version, kFormatVersion);
  }
  SmallRecord record;
  for (const char* field : fields) json.at(field).get_to(record[field]);
  return record;
} catch (const nlohmann::json::exception&) {
  Fail(ErrorKind::kCorruption, "{} is damaged: it is not the JSON that Drumlin wrote", place);
}

}  // namespace drumlin
