#include <algorithm>

#include "core/error.h"
#include "drumlin/script.h"
#include "engine/api/handle_guard.h"
#include "io/text_decoder.h"

namespace drumlin {

struct ScriptDecoder::State {
  explicit State(TextEncoding encoding) : decoder(encoding) {}

  TextDecoder decoder;
  size_t line = 1;
};

ScriptDecoder::ScriptDecoder(TextEncoding encoding) : state_(std::make_unique<State>(encoding)) {}
ScriptDecoder::ScriptDecoder(ScriptDecoder&&) noexcept = default;
ScriptDecoder& ScriptDecoder::operator=(ScriptDecoder&&) noexcept = default;
ScriptDecoder::~ScriptDecoder() = default;

std::string ScriptDecoder::Decode(std::string_view bytes) {
  State& state = *NotMovedFrom(state_, "ScriptDecoder");
  std::string text;
  state.decoder.Decode(bytes, bytes.empty(), text);
  state.line += std::ranges::count(text, '\n');
  if (!state.decoder.damage().empty() && (text.empty() || bytes.empty())) {
    Fail(ErrorKind::kData, "line {} of the script: {} (see --encoding)", state.line,
         state.decoder.damage());
  }
  return text;
}

TextEncoding ScriptDecoder::encoding() const {
  return NotMovedFrom(state_, "ScriptDecoder")->decoder.encoding();
}

}  // namespace drumlin
