// SQL text around single statements: decoding and splitting a script, and pointing at an error.
// A decoder or a splitter has one user at a time; the functions are stateless.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/csv_options.h"
#include "drumlin/error.h"
#include "drumlin/export.h"

namespace drumlin {

// A place in a script. Both count from 1; columns count characters.
struct TextOrigin {
  size_t line = 1;
  size_t column = 1;
};

struct ScriptStatement {
  std::string text;  // From its first token, without the semicolon.
  TextOrigin origin;
};

// Turns the bytes of a script into UTF-8 as they arrive, and drops a byte-order mark. It knows
// UTF-16 by its first bytes, and Windows-1252 by the first piece that is not ASCII.
class DRUMLIN_API ScriptDecoder {
 public:
  explicit ScriptDecoder(TextEncoding encoding = TextEncoding::kDetect);
  ScriptDecoder(ScriptDecoder&&) noexcept;
  ScriptDecoder& operator=(ScriptDecoder&&) noexcept;
  ~ScriptDecoder();

  // Empty `bytes` mark the end. Throws kData for what is no UTF-16 or Windows-1252, once the text
  // before it has been given. UTF-8 is checked only when a statement runs.
  std::string Decode(std::string_view bytes);

  // kDetect while nothing tells.
  TextEncoding encoding() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Cuts a script into statements as its text arrives, in pieces of any size. It leaves out empty
// statements, and never throws for bad SQL: that is found when the statement runs.
class DRUMLIN_API ScriptSplitter {
 public:
  ScriptSplitter();
  ScriptSplitter(ScriptSplitter&&) noexcept;
  ScriptSplitter& operator=(ScriptSplitter&&) noexcept;
  ~ScriptSplitter();

  void Append(std::string_view text);
  // No more text comes, so whatever follows the last semicolon is a statement too.
  void Close();

  // The next complete statement, if there is one.
  std::optional<ScriptStatement> Next();
  // Once Next has given nothing: whether a statement or a comment is under way.
  bool has_partial_statement() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

DRUMLIN_API std::vector<ScriptStatement> SplitScript(std::string_view script);

// The message of an error that `sql` raised and, if it has a position, that place:
//
//   no column "dst"; did you mean "dest"?
//     at line 2, column 7:
//       WHERE dst = 'SEA'
//             ^
DRUMLIN_API std::string FormatError(const Error& error, std::string_view sql,
                                    TextOrigin origin = {});

}  // namespace drumlin
