// SQL text to tokens. Stateless.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace drumlin::syntax {

enum class TokenKind : uint8_t {
  kWord,         // A keyword or an unquoted name.
  kQuotedName,   // "name"
  kNumber,       // Without a sign.
  kString,       // 'text' or $$text$$
  kBytes,        // X'c0de'
  kPlaceholder,  // ?, :1 or :name
  kSymbol,
  kEnd,
};

struct Token {
  // Whether this is the symbol, or in any case the keyword, that `spelling` gives in capitals.
  bool Is(std::string_view spelling) const;

  TokenKind kind;
  std::string_view text;  // As written, with any quotes. Points into the SQL text.
  size_t position;
};

// The last token is kEnd. A malformed token is a kSyntax Error.
std::vector<Token> Tokenize(std::string_view sql);

// What a word, a quoted name, a string or bytes stand for: no quotes, and escapes resolved.
std::string Unquote(const Token& token);

constexpr bool IsAsciiLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The length in bytes of the blank character that `text` starts with, or 0. A byte order mark and
// a no-break space are blanks, since editors and web pages slip them in.
size_t BlankLength(std::string_view text);
inline constexpr size_t kMaxBlankBytes = 3;

}  // namespace drumlin::syntax
