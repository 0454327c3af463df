#include "drumlin/script.h"

#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "drumlin/plain_text.h"
#include "engine/api/handle_guard.h"
#include "planner/syntax/statement_splitter.h"

namespace drumlin {
namespace {

// Of a long line, this much is shown on each side of an error, so that it fits a terminal.
constexpr size_t kContextBytes = 48;

bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) != 0x80; }

// The place just after `text`, which begins at `place`.
TextOrigin Advance(TextOrigin place, std::string_view text) {
  for (const char byte : text) {
    if (byte == '\n') {
      place = {.line = place.line + 1};
    } else if (StartsCharacter(byte)) {
      ++place.column;
    }
  }
  return place;
}

// Appends `text` with a blank for each control character or stray byte, and gives its width on a
// terminal.
size_t AppendVisible(std::string_view text, std::string& out) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t bytes =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                         static_cast<utf8proc_ssize_t>(text.size()), &code);
    const size_t length = bytes > 0 ? static_cast<size_t>(bytes) : 1;
    const bool visible = bytes > 0 && !IsControlCharacter(code);
    out += visible ? text.substr(0, length) : " ";
    width += visible ? static_cast<size_t>(utf8proc_charwidth(code)) : 1;
    text.remove_prefix(length);
  }
  return width;
}

// The line of `sql` around `position`, and a caret beneath that place.
std::string PointAt(std::string_view sql, size_t position) {
  const size_t line_begin = sql.substr(0, position).rfind('\n') + 1;
  const size_t line_end = std::min(sql.find_first_of("\r\n", position), sql.size());
  size_t begin = std::max(line_begin, position - std::min(position, kContextBytes));
  size_t end = std::min(line_end, begin + 2 * kContextBytes);
  if (end == line_end) begin = std::max(line_begin, end - std::min(end, 2 * kContextBytes));
  while (begin < position && !StartsCharacter(sql[begin])) ++begin;
  while (end < line_end && !StartsCharacter(sql[end])) ++end;

  std::string out = begin > line_begin ? "    ..." : "    ";
  size_t indent = out.size();
  indent += AppendVisible(sql.substr(begin, position - begin), out);
  AppendVisible(sql.substr(position, end - position), out);
  if (end < line_end) out += "...";
  return out + "\n" + std::string(indent, ' ') + "^";
}

}  // namespace

struct ScriptSplitter::State {
  syntax::StatementSplitter splitter;
  // The script from `dropped_bytes` on, kept to count the columns before each statement.
  std::string text;
  size_t dropped_bytes = 0;
  // Where the latest statement began.
  size_t offset = 0;
  TextOrigin origin;
};

ScriptSplitter::ScriptSplitter() : state_(std::make_unique<State>()) {}
ScriptSplitter::ScriptSplitter(ScriptSplitter&&) noexcept = default;
ScriptSplitter& ScriptSplitter::operator=(ScriptSplitter&&) noexcept = default;
ScriptSplitter::~ScriptSplitter() = default;

void ScriptSplitter::Append(std::string_view text) {
  State& state = *NotMovedFrom(state_, "ScriptSplitter");
  state.text.erase(0, state.offset - state.dropped_bytes);
  state.dropped_bytes = state.offset;
  state.text += text;
  state.splitter.Append(text);
}

void ScriptSplitter::Close() { NotMovedFrom(state_, "ScriptSplitter")->splitter.Close(); }

std::optional<ScriptStatement> ScriptSplitter::Next() {
  State& state = *NotMovedFrom(state_, "ScriptSplitter");
  std::optional<syntax::StatementText> next = state.splitter.Next();
  if (!next) return std::nullopt;
  const std::string_view passed =
      std::string_view(state.text)
          .substr(state.offset - state.dropped_bytes, next->offset - state.offset);
  state.origin = Advance(state.origin, passed);
  state.offset = next->offset;
  return ScriptStatement{.text = std::move(next->sql), .origin = state.origin};
}

bool ScriptSplitter::has_partial_statement() const {
  return NotMovedFrom(state_, "ScriptSplitter")->splitter.has_partial_statement();
}

std::vector<ScriptStatement> SplitScript(std::string_view script) {
  ScriptSplitter splitter;
  splitter.Append(script);
  splitter.Close();
  std::vector<ScriptStatement> statements;
  while (auto statement = splitter.Next()) statements.push_back(std::move(*statement));
  return statements;
}

std::string FormatError(const Error& error, std::string_view sql, TextOrigin origin) {
  const std::optional<size_t> at = error.position();
  if (!at) return error.what();
  const size_t position = std::min(*at, sql.size());
  const TextOrigin place = Advance(origin, sql.substr(0, position));
  return std::string(error.what()) + "\n  at line " + std::to_string(place.line) + ", column " +
         std::to_string(place.column) + ":\n" + PointAt(sql, position);
}

}  // namespace drumlin
