#include "planner/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/utf8.h"

namespace drumlin::syntax {
namespace {

constexpr std::string_view kLongSymbols[] = {"<=", ">=", "<>", "!=", "||", "::", "=>"};
constexpr std::string_view kShortSymbols = "(),.;+-*/%=<>:[]{}";

bool IsWordByte(char c) {
  return IsAsciiLetter(c) || IsAsciiDigit(c) || c == '_' || c == '$' || !IsAllAscii({&c, 1});
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {
    // Spaces before it are free, as a view's text is moved to its positions by them.
    cursor_ = std::min(sql.find_first_not_of(' '), sql.size());
    if (Rest().size() > kMaxStatementBytes) {
      FailAt(cursor_, ErrorKind::kUnsupported,
             "the statement is too long: the limit is {}; is a quote left open?",
             BytesLimitText(kMaxStatementBytes));
    }
  }

  Token Next() {
    SkipBlanksAndComments();
    const size_t start = cursor_;
    const TokenKind kind = Scan();
    const std::string_view text = sql_.substr(start, cursor_ - start);
    if (!IsAllAscii(text) && !IsValidUtf8(text)) {
      FailAt(start, ErrorKind::kSyntax, "the SQL text is not valid UTF-8");
    }
    const Token token{kind, text, start};
    if (kind == TokenKind::kQuotedName ||
        (kind == TokenKind::kWord && text.size() > kMaxNameBytes)) {
      CheckName("this name", Unquote(token), start);
    }
    return token;
  }

 private:
  std::string_view Rest() const { return sql_.substr(cursor_); }
  char Byte(size_t ahead = 0) const { return ahead < Rest().size() ? sql_[cursor_ + ahead] : '\0'; }

  void SkipBlanksAndComments() {
    while (true) {
      if (const size_t blank = BlankLength(Rest()); blank > 0) {
        cursor_ += blank;
      } else if (Rest().starts_with("--") || Rest().starts_with("//")) {
        cursor_ = std::min(sql_.find_first_of("\r\n", cursor_), sql_.size());
      } else if (Rest().starts_with("/*")) {
        SkipThrough("*/", "comment");
      } else {
        return;
      }
    }
  }

  // Passes an opener as long as `closer`, and all up to and including `closer`.
  void SkipThrough(std::string_view closer, std::string_view what) {
    const size_t found = sql_.find(closer, cursor_ + closer.size());
    if (found == std::string_view::npos) {
      FailAt(cursor_, ErrorKind::kSyntax, "this {} has no closing {}", what, closer);
    }
    cursor_ = found + closer.size();
  }

  TokenKind Scan() {
    if (cursor_ == sql_.size()) return TokenKind::kEnd;
    if (IsAsciiDigit(Byte()) || (Byte() == '.' && IsAsciiDigit(Byte(1)))) return ScanNumber();
    if (Byte() == '\'') return ScanString();
    if (Byte() == '"') return ScanQuotedName();
    if (Rest().starts_with("$$")) {
      SkipThrough("$$", "string");
      return TokenKind::kString;
    }
    if (AsciiUpper(Byte()) == 'X' && Byte(1) == '\'') {
      ++cursor_;
      ScanString();
      return TokenKind::kBytes;
    }
    if (SkipPlaceholder()) return TokenKind::kPlaceholder;
    if (!AtWordByte()) return ScanSymbol();
    while (AtWordByte()) ++cursor_;
    return TokenKind::kWord;
  }

  bool AtWordByte() const {
    return IsWordByte(Byte()) && !Rest().starts_with("$$") && BlankLength(Rest()) == 0;
  }

  bool SkipPlaceholder() {
    if (Byte() != '?' && Byte() != ':') return false;
    const size_t start = cursor_++;
    if (sql_[start] == '?') {
      if (!IsAsciiDigit(Byte())) return true;
    } else if (!AtWordByte()) {
      cursor_ = start;
      return false;
    } else if (!IsAsciiDigit(Byte())) {
      while (AtWordByte()) ++cursor_;
      return true;
    } else {
      SkipDigits();
      if (!AtWordByte()) return true;
    }
    FailAt(start, ErrorKind::kSyntax, "a placeholder is written ?, :1 or :name");
  }

  void SkipDigits() {
    while (IsAsciiDigit(Byte())) ++cursor_;
  }

  TokenKind ScanNumber() {
    const size_t start = cursor_;
    SkipDigits();
    if (Byte() == '.') {
      ++cursor_;
      SkipDigits();
    }
    const size_t exponent = Byte(1) == '+' || Byte(1) == '-' ? 2 : 1;
    if (AsciiUpper(Byte()) == 'E' && IsAsciiDigit(Byte(exponent))) {
      cursor_ += exponent;
      SkipDigits();
    }
    // Otherwise 0x1F and 1_000 would pass as a number with an alias.
    if (AtWordByte() || Byte() == '.') {
      while (AtWordByte() || Byte() == '.') ++cursor_;
      FailAt(start, ErrorKind::kSyntax,
             "\"{}\" is not a number; a value such as '4GB' needs single quotes, and a name that "
             "starts with a digit needs double quotes",
             sql_.substr(start, cursor_ - start));
    }
    return TokenKind::kNumber;
  }

  TokenKind ScanString() {
    const size_t start = cursor_++;
    while (cursor_ < sql_.size()) {
      if (Byte() == '\'' && Byte(1) != '\'') {
        ++cursor_;
        return TokenKind::kString;
      }
      cursor_ += Byte() == '\\' || Byte() == '\'' ? 2 : 1;
    }
    const bool has_escaped_quote = sql_.find("\\'", start) != std::string_view::npos;
    FailAt(start, ErrorKind::kSyntax, "this string has no closing '{}",
           has_escaped_quote ? R"(; \' is a quote within it, and \\ is a backslash)" : "");
  }

  TokenKind ScanQuotedName() {
    const size_t start = cursor_;
    while (Byte() == '"') SkipThrough("\"", "name");
    if (cursor_ == start + 2) {
      FailAt(start, ErrorKind::kSyntax, "a name cannot be empty; an empty string is written ''");
    }
    return TokenKind::kQuotedName;
  }

  TokenKind ScanSymbol() {
    if (std::ranges::find(kLongSymbols, Rest().substr(0, 2)) != std::end(kLongSymbols)) {
      cursor_ += 2;
    } else if (kShortSymbols.find(Byte()) != std::string_view::npos) {
      ++cursor_;
    } else if (Byte() == '@') {
      FailAt(
          cursor_, ErrorKind::kSyntax,
          "unexpected character @; there are no stages, so use `drumlin load` or `drumlin export`");
    } else if (Byte() > ' ' && Byte() <= '~') {
      FailAt(cursor_, ErrorKind::kSyntax, "unexpected character {}{}", Byte(),
             Byte() == '`' ? "; names are quoted with \"" : "");
    } else {
      FailAt(cursor_, ErrorKind::kSyntax, "unexpected control character {:#04x}", int{Byte()});
    }
    return TokenKind::kSymbol;
  }

  std::string_view sql_;
  size_t cursor_ = 0;
};

// Takes exactly `count` digits from the front of `text`, if it has them.
std::optional<int32_t> TakeDigits(std::string_view& text, size_t count, int base) {
  if (text.size() < count) return std::nullopt;
  uint32_t value = 0;
  const char* const end = text.data() + count;
  if (std::from_chars(text.data(), end, value, base).ptr != end) {
    return std::nullopt;
  }
  text.remove_prefix(count);
  return static_cast<int32_t>(value);
}

// `text` follows \u. A surrogate pair is two escapes.
std::optional<int32_t> TakeUnicodeEscape(std::string_view& text) {
  constexpr int32_t kHighSurrogates = 0xD800;
  constexpr int32_t kLowSurrogates = 0xDC00;
  constexpr int32_t kSurrogatesOfAKind = 0x400;
  constexpr int32_t kFirstPairedCharacter = 0x10000;
  const std::optional<int32_t> first = TakeDigits(text, 4, 16);
  if (!first || *first < kHighSurrogates || *first >= kLowSurrogates) return first;
  if (!text.starts_with("\\u")) return std::nullopt;
  text.remove_prefix(2);
  const int32_t low = TakeDigits(text, 4, 16).value_or(0) - kLowSurrogates;
  if (low < 0 || low >= kSurrogatesOfAKind) return std::nullopt;
  return kFirstPairedCharacter + (*first - kHighSurrogates) * kSurrogatesOfAKind + low;
}

// `text` follows a backslash at `position`. Before any other character, the backslash is dropped.
void AppendEscape(std::string_view& text, size_t position, std::string& out) {
  constexpr std::string_view kLetters = "bfnrt0";
  constexpr std::array kMeanings = {'\b', '\f', '\n', '\r', '\t', '\0'};
  std::optional<int32_t> character = TakeDigits(text, 3, 8);
  if (!character) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter != 'x' && letter != 'u') {
      const size_t known = kLetters.find(letter);
      out += known == std::string_view::npos ? letter : kMeanings[known];
      return;
    }
    character = letter == 'x' ? TakeDigits(text, 2, 16) : TakeUnicodeEscape(text);
  }
  if (!character || !AppendCodePoint(*character, out)) {
    FailAt(position, ErrorKind::kSyntax,
           R"(this escape is not a character: expected \xhh or \uhhhh; a backslash is written \\)");
  }
}

std::string ResolveQuotes(const Token& token) {
  const char quote = token.text.front();
  std::string_view rest = token.text.substr(1, token.text.size() - 2);
  std::string out;
  while (!rest.empty()) {
    const size_t position = token.position + token.text.size() - 1 - rest.size();
    const char c = rest.front();
    rest.remove_prefix(c == quote ? 2 : 1);
    if (c == '\\' && quote == '\'') {
      AppendEscape(rest, position, out);
    } else {
      out += c;
    }
  }
  return out;
}

std::string DecodeHex(const Token& token) {
  std::string_view digits = token.text.substr(2, token.text.size() - 3);
  std::string out;
  while (!digits.empty()) {
    const std::optional<int32_t> byte = TakeDigits(digits, 2, 16);
    if (!byte) {
      FailAt(token.position, ErrorKind::kSyntax, "X'...' takes pairs of hexadecimal digits");
    }
    out += static_cast<char>(*byte);
  }
  return out;
}

}  // namespace

bool Token::Is(std::string_view spelling) const {
  return (kind == TokenKind::kWord || kind == TokenKind::kSymbol) &&
         EqualsIgnoringAsciiCase(text, spelling);
}

std::vector<Token> Tokenize(std::string_view sql) {
  Lexer lexer(sql);
  std::vector<Token> tokens = {lexer.Next()};
  while (tokens.back().kind != TokenKind::kEnd) {
    if (tokens.size() > kMaxStatementTokens) {
      FailAt(tokens.back().position, ErrorKind::kUnsupported,
             "the statement is too long: the limit is {} words, values and signs; load many rows "
             "from a file",
             LimitText(kMaxStatementTokens));
    }
    tokens.push_back(lexer.Next());
  }
  // An error about a missing piece points just past the last token, not past trailing comments.
  if (tokens.size() > 1) {
    const Token& last = tokens[tokens.size() - 2];
    tokens.back().position = last.position + last.text.size();
  }
  return tokens;
}

std::string Unquote(const Token& token) {
  if (token.kind == TokenKind::kWord) return std::string(token.text);
  if (token.kind == TokenKind::kBytes) return DecodeHex(token);
  if (token.text.front() == '$') return std::string(token.text.substr(2, token.text.size() - 4));
  return ResolveQuotes(token);
}

size_t BlankLength(std::string_view text) {
  if (text.empty()) return 0;
  if (IsAsciiBlank(text.front())) return 1;
  if (text.starts_with("\xC2\xA0")) return 2;
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

}  // namespace drumlin::syntax
