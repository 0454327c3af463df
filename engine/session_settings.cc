#include "engine/session_settings.h"

#include <array>
#include <functional>

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"
#include "engine/given_setting.h"
#include "kernels/chunk_encoder.h"

namespace drumlin {
namespace {

std::optional<Encoding> ToEncoding(const GivenSetting& given) {
  std::string expected = "one of AUTO";
  for (size_t i = 0; i < kEncodingNames.size(); ++i) {
    if (SameName(given.text, kEncodingNames[i])) return static_cast<Encoding>(i);
    expected.append(", ").append(kEncodingNames[i]);
  }
  if (!SameName(given.text, "AUTO")) given.Refuse(expected);
  return std::nullopt;
}

std::optional<uint64_t> ToPartitionRows(const GivenSetting& given) {
  if (SameName(given.text, "AUTO")) return std::nullopt;
  const Int128 rows = ParseExact(given.text, Type::BigInt(), ExtraDigits::kRefuse).value_or(0);
  if (rows < 1 || rows > Int128{kMaxChunkRows}) {
    given.Refuse("AUTO or a whole number from 1 to " + std::to_string(kMaxChunkRows));
  }
  return static_cast<uint64_t>(rows);
}

std::chrono::milliseconds ToTimeout(const GivenSetting& given) {
  constexpr double kMaxSeconds = 7 * 86'400;
  const double seconds = ParseFloating(given.text, Type::Double()).value_or(-1);
  const bool is_in_range = seconds >= 0 && seconds <= kMaxSeconds;
  if (!is_in_range) given.Refuse("a number of seconds from 0 to 604800");
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

std::string ToText(const GivenSetting& given) { return given.text; }

// Null stands for UNSET.
template <auto Member, auto Convert>
void Assign(SessionSettings& settings, const GivenSetting* given) {
  settings.*Member = given != nullptr ? std::invoke(Convert, *given) : SessionSettings().*Member;
}

struct Setting {
  std::string_view name;
  void (*assign)(SessionSettings&, const GivenSetting*);
};

constexpr std::array kSettings = {
    Setting{"AUTO_RECLUSTER", Assign<&SessionSettings::auto_recluster, &GivenSetting::ToBoolean>},
    Setting{"DEFAULT_PARTITION_ROWS",
            Assign<&SessionSettings::default_partition_rows, ToPartitionRows>},
    Setting{"FORCE_ENCODING", Assign<&SessionSettings::force_encoding, ToEncoding>},
    Setting{"LOCK_TIMEOUT", Assign<&SessionSettings::lock_timeout, ToTimeout>},
    Setting{"QUERY_TAG", Assign<&SessionSettings::query_tag, ToText>},
    Setting{"USE_CACHED_RESULT",
            Assign<&SessionSettings::use_cached_result, &GivenSetting::ToBoolean>},
    Setting{"USE_PRUNING", Assign<&SessionSettings::use_pruning, &GivenSetting::ToBoolean>},
};

}  // namespace

void SessionSettings::Apply(const syntax::Setting& setting) {
  const Setting& known = FindSetting(kSettings, setting.name, "session setting");
  if (!setting.value) {
    known.assign(*this, nullptr);
    return;
  }
  const GivenSetting given{known.name, ToString(*setting.value), setting.value_position};
  known.assign(*this, &given);
}

}  // namespace drumlin
