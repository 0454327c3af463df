// Cuts a script into statements as its text arrives, in pieces of any size. One caller at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace drumlin::syntax {

struct StatementText {
  // From its first token up to its semicolon, which is left out.
  std::string sql;
  size_t offset = 0;  // Bytes of the script before it.
  size_t line = 1;    // Of the script, on which it starts.
};

// A semicolon within quotes or a comment ends nothing, and empty statements are passed over. It
// looks at each byte once and raises no error: whatever is malformed is left for the parser.
class StatementSplitter {
 public:
  void Append(std::string_view text);
  // No more text comes, so whatever follows the last semicolon is a statement too.
  void Close() { closed_ = true; }

  // The next complete statement, if there is one. Of one that is over the limit it gives just
  // enough for the parser to refuse, so that an open quote cannot fill the memory.
  std::optional<StatementText> Next();

  // Once Next has given nothing: whether a statement or a /* comment is under way.
  bool has_partial_statement() const;

 private:
  // Moves past one byte or delimiter. False if that cannot be decided before more text comes.
  bool Advance();
  // The same outside quotes and comments, where `rest` may open one. Gives the bytes to pass.
  size_t Open(std::string_view rest);
  StatementText Take(size_t end);

  std::string text_;
  size_t dropped_bytes_ = 0;  // Of the script, before text_.
  size_t cursor_ = 0;
  size_t line_ = 1;              // At cursor_.
  std::string_view closer_;      // What ends the quote or comment at cursor_; empty outside one.
  std::optional<size_t> start_;  // Of the statement under way.
  size_t start_line_ = 1;
  // start_ is that of a /* comment, which counts as a statement only if it never closes.
  bool only_comment_ = false;
  bool skips_rest_ = false;  // Of a statement that was too long.
  bool closed_ = false;
};

}  // namespace drumlin::syntax
