#include "planner/syntax/token_cursor.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/stack_room.h"
#include "core/text.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

// Names only in double quotes. Every other keyword is known by its place.
constexpr std::string_view kReservedWords[] = {
    "ALL",  "AND",    "AS",      "BETWEEN", "BY",    "CASE",   "CREATE", "DISTINCT",
    "ELSE", "EXCEPT", "FALSE",   "FROM",    "GROUP", "HAVING", "ILIKE",  "INTERSECT",
    "IN",   "INTO",   "IS",      "LIKE",    "MINUS", "NOT",    "NULL",   "ON",
    "OR",   "ORDER",  "QUALIFY", "REGEXP",  "RLIKE", "SELECT", "TABLE",  "THEN",
    "TRUE", "UNION",  "VALUES",  "WHEN",    "WHERE", "WITH"};

// They may follow a select item or a table, so they are aliases only after AS.
constexpr std::string_view kClauseWords[] = {
    "ASOF",  "CROSS",   "FETCH",  "FULL",  "INNER",  "JOIN", "LATERAL",     "LEFT",
    "LIMIT", "NATURAL", "OFFSET", "RIGHT", "SAMPLE", "SET",  "TABLESAMPLE", "USING"};

std::string_view FirstWord(std::string_view spelling) {
  return spelling.substr(0, spelling.find(' '));
}

std::string DescribeToken(const Token& token) {
  constexpr size_t kMaxShownBytes = 40;
  if (token.kind == TokenKind::kEnd) return "the end of the statement";
  if (token.text.size() > kMaxShownBytes) {
    return token.kind == TokenKind::kString ? "a string" : "something else";
  }
  if (token.kind == TokenKind::kString) return "the string " + std::string(token.text);
  if (token.kind == TokenKind::kQuotedName) return "the name " + std::string(token.text);
  return '"' + std::string(token.text) + '"';
}

// `A, "(" or a name`
std::string ListAlternatives(std::span<const std::string_view> alternatives) {
  std::string list;
  for (size_t i = 0; i < alternatives.size(); ++i) {
    if (i > 0) list += i + 1 == alternatives.size() ? " or " : ", ";
    const std::string text(alternatives[i]);
    list += text.size() == 1 ? '"' + text + '"' : text;
  }
  return list;
}

[[noreturn]] void FailParameter(size_t position, std::string_view what, const Value& value) {
  const bool is_shown = value.is_null() || value.type().IsExactNumber();
  FailAt(position, ErrorKind::kBinding, "expected {}, but the parameter is {}", what,
         is_shown ? ToString(value) : "of type " + ToString(value.type()));
}

}  // namespace

TokenCursor::Nesting::Nesting(TokenCursor& cursor, int levels) : cursor_(cursor), levels_(levels) {
  if (cursor.depth_ + levels > kMaxDepth) FailTooDeep(cursor.position());
  RequireStack(levels, cursor.position());
  cursor.depth_ += levels;
}

TokenCursor::Subtree::Subtree(TokenCursor& cursor)
    : cursor_(cursor), outer_height_(std::exchange(cursor.height_, 0)) {}

int TokenCursor::Subtree::Raise(int levels) {
  cursor_.height_ += levels;
  if (cursor_.height_ > kMaxDepth) FailTooDeep(cursor_.position());
  RequireStack(cursor_.height_, cursor_.position());
  return cursor_.height_;
}

const Token& TokenCursor::Peek(size_t ahead) const {
  return tokens_[std::min(index_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::Take() {
  const Token& token = Peek();
  ++index_;
  expected_.clear();
  unlisted_ = {};
  after_bare_alias_ = false;
  return token;
}

bool TokenCursor::AtAny(std::span<const std::string_view> spellings) const {
  const Token& token = Peek();
  return std::ranges::any_of(spellings, [&](std::string_view word) {
    return word.size() == token.text.size() && token.Is(word);
  });
}

bool TokenCursor::AtName() const {
  return Peek().kind == TokenKind::kQuotedName ||
         (Peek().kind == TokenKind::kWord && !AtAny(kReservedWords));
}

bool TokenCursor::Skip(std::string_view spelling) {
  if (!At(spelling)) return false;
  Take();
  return true;
}

bool TokenCursor::Accept(std::string_view spelling) {
  const std::string_view first = FirstWord(spelling);
  if (!Skip(first)) {
    if (std::ranges::find(expected_, spelling) == expected_.end()) expected_.push_back(spelling);
    return false;
  }
  if (first.size() < spelling.size()) Expect(spelling.substr(first.size() + 1));
  return true;
}

void TokenCursor::Expect(std::string_view spelling) {
  if (!Accept(spelling)) FailExpected();
}

void TokenCursor::ExpectEnd() {
  if (Peek().kind != TokenKind::kEnd) FailExpected("the end of the statement");
}

Name TokenCursor::ExpectName(std::string_view what) {
  if (AtName()) return ExpectNamePart();
  if (Peek().kind != TokenKind::kWord) FailExpected(what);
  FailAt(position(), ErrorKind::kSyntax,
         "expected {}, but found the reserved word {}, which is a name only in double quotes", what,
         Peek().text);
}

Name TokenCursor::ExpectNamePart() {
  if (Peek().kind != TokenKind::kWord && Peek().kind != TokenKind::kQuotedName) {
    FailExpected("a name");
  }
  const Token& token = Take();
  return {Unquote(token), token.position};
}

Value TokenCursor::TakePlaceholder() {
  if (!stored_in_.empty()) {
    FailAt(position(), ErrorKind::kUnsupported,
           "{} cannot hold a placeholder, as its definition is kept as text; write the value out",
           stored_in_);
  }
  return placeholders_.Take(Take());
}

std::string TokenCursor::ExpectString(std::string_view what) {
  if (Peek().kind == TokenKind::kString) return Unquote(Take());
  if (!AtPlaceholder()) FailExpected(what);
  const size_t at = position();
  const Value value = TakePlaceholder();
  if (value.type() != Type::Varchar()) FailParameter(at, what, value);
  return value.string();
}

uint64_t TokenCursor::ExpectCount(std::string_view what) {
  if (AtPlaceholder()) {
    const size_t at = position();
    const Value value = TakePlaceholder();
    const bool is_whole = value.type().IsExactNumber() && value.type().scale == 0;
    if (!is_whole || value.exact() < 0 || value.exact() > UINT64_MAX) {
      FailParameter(at, what, value);
    }
    return value.As<uint64_t>();
  }
  const std::string digits(Peek().text);
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error == std::errc::result_out_of_range) {
    FailAt(position(), ErrorKind::kSyntax, "{} is too large for {}", digits, what);
  }
  if (error != std::errc() || end != digits.data() + digits.size()) FailExpected(what);
  Take();
  return count;
}

std::optional<Name> TokenCursor::AcceptAlias() {
  if (Skip("AS")) return ExpectName("an alias");
  if (!AtName() || AtAny(kClauseWords)) return std::nullopt;
  const std::span<const std::string_view> operators = unlisted_;
  Name alias = ExpectNamePart();
  after_bare_alias_ = true;
  unlisted_ = operators;
  return alias;
}

std::string TokenCursor::SuggestKeyword(const Token& misspelt) const {
  if (misspelt.kind != TokenKind::kWord) return "";
  std::vector<std::string> keywords;
  const auto add = [&](std::string_view spelling) {
    if (spelling.size() > 1 && !misspelt.Is(FirstWord(spelling))) {
      keywords.emplace_back(FirstWord(spelling));
    }
  };
  std::ranges::for_each(expected_, add);
  std::ranges::for_each(unlisted_, add);
  // Any short name is near some short keyword.
  constexpr size_t kMinMisspeltBytes = 3;
  return misspelt.text.size() < kMinMisspeltBytes ? "" : SuggestName(misspelt.text, keywords);
}

void TokenCursor::FailExpected(std::string_view what) const {
  // In `SELECT a FORM t`, the misspelt keyword has passed as an alias.
  const bool blame_alias = after_bare_alias_ && !SuggestKeyword(tokens_[index_ - 1]).empty();
  const Token& culprit = blame_alias ? tokens_[index_ - 1] : Peek();
  std::vector<std::string_view> alternatives = expected_;
  if (!what.empty()) alternatives.push_back(what);
  FailAt(culprit.position, ErrorKind::kSyntax, "expected {}, but found {}{}",
         ListAlternatives(alternatives), DescribeToken(culprit), SuggestKeyword(culprit));
}

void TokenCursor::FailUnsupported(std::string_view what) const {
  FailAt(position(), ErrorKind::kUnsupported, "{} is not supported", what);
}

void TokenCursor::Refuse(std::span<const UnsupportedSyntax> unsupported) const {
  for (const UnsupportedSyntax& entry : unsupported) {
    if (At(entry.token)) FailUnsupported(entry.what);
  }
}

std::string TokenCursor::TextFrom(size_t first) const {
  std::string text(tokens_[first].text);
  for (size_t i = first + 1; i < index_; ++i) {
    if (tokens_[i].position > tokens_[i - 1].position + tokens_[i - 1].text.size()) text += ' ';
    text += tokens_[i].text;
  }
  return text;
}

std::string TokenCursor::SourceFrom(size_t first) const {
  const std::string_view last = tokens_[index_ - 1].text;
  return {tokens_[first].text.data(), last.data() + last.size()};
}

void FailTooDeep(size_t position) {
  FailAt(position, ErrorKind::kUnsupported,
         "the statement is nested too deeply: the limit is {} levels, of which a bracket or an "
         "operator takes one, and a subquery or a join {} or more",
         LimitText(kMaxDepth), kLevelsPerQuery);
}

}  // namespace drumlin::syntax
