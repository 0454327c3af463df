#include "planner/syntax/key.h"

#include <algorithm>

#include "core/ascii.h"
#include "core/error.h"
#include "core/names.h"
#include "planner/syntax/grammar.h"

namespace drumlin::syntax {
namespace {

// Not reserved, but in some place of an expression they would not be taken for a column.
constexpr std::string_view kWordsWithMeaning[] = {
    "BOTH",     "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "FOR",
    "INTERVAL", "LEADING",      "LOCALTIME",    "LOCALTIMESTAMP",    "TRAILING"};

// A bracket or a sign after one of these starts an operand.
constexpr std::string_view kOperatorWords[] = {"AND", "BETWEEN", "CASE", "ELSE", "FOR", "FROM",
                                               "IN",  "NOT",     "OR",   "THEN", "WHEN"};

constexpr UnsupportedSyntax kDirections[] = {
    {"ASC", "a direction in a clustering key"},
    {"DESC", "a direction in a clustering key"},
    {"NULLS", "NULLS FIRST or LAST in a clustering key"},
};

// How far ahead the bracket closes that opens at the cursor. 0 if none does.
size_t ClosingBracket(const TokenCursor& tokens) {
  if (!tokens.At("(")) return 0;
  size_t open = 0;
  for (size_t ahead = 0; tokens.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (tokens.At("(", ahead)) ++open;
    if (tokens.At(")", ahead) && --open == 0) return ahead;
  }
  return 0;
}

// Whether a bracket opens here that holds all of a term, or several.
bool AtEnclosingBracket(const TokenCursor& tokens) {
  const size_t close = ClosingBracket(tokens);
  if (close == 0 || AtBracketedQuery(tokens)) return false;
  const Token& next = tokens.Peek(close + 1);
  return next.kind == TokenKind::kEnd || next.Is(",") || next.Is(")");
}

KeyExpression ParseKeyExpression(TokenCursor& tokens) {
  const TokenCursor::Nesting nesting(tokens, 1);
  if (AtEnclosingBracket(tokens)) {
    tokens.Take();
    KeyExpression inner = ParseKeyExpression(tokens);
    tokens.Expect(")");
    return inner;
  }
  const Token* const first = &tokens.Peek();
  KeyExpression key{ParseExpression(tokens)};
  key.tokens.assign(first, &tokens.Peek());
  tokens.Refuse(kDirections);
  return key;
}

KeyTerm ParseTerm(TokenCursor& tokens) {
  KeyTerm term;
  if (!tokens.At("(", 1) || !IsCurveName(tokens.Peek().text)) {
    term.arguments.push_back(ParseKeyExpression(tokens));
    return term;
  }
  term.curve = tokens.ExpectNamePart();
  tokens.Expect("(");
  term.arguments = ParseList(tokens, ParseKeyExpression);
  tokens.Expect(")");
  return term;
}

void AppendTerms(TokenCursor& tokens, std::vector<KeyTerm>& terms) {
  const TokenCursor::Nesting nesting(tokens, 1);
  for (bool more = true; more; more = tokens.Accept(",")) {
    if ((tokens.At("(", 1) && tokens.Skip("LINEAR")) || AtEnclosingBracket(tokens)) {
      tokens.Expect("(");
      AppendTerms(tokens, terms);
      tokens.Expect(")");
    } else {
      terms.push_back(ParseTerm(tokens));
    }
  }
}

std::string SpellToken(const Token& token) {
  std::string text(token.Is("!=") ? "<>" : token.text);
  if (token.kind == TokenKind::kWord) std::ranges::transform(text, text.begin(), AsciiUpper);
  return text;
}

}  // namespace

bool IsCurveName(std::string_view name) {
  return SameName(name, "ZORDER") || SameName(name, "HILBERT");
}

std::vector<KeyTerm> ParseKeyTerms(TokenCursor& tokens) {
  const TokenCursor::StoredText stored(tokens, "a clustering key");
  std::vector<KeyTerm> terms;
  AppendTerms(tokens, terms);
  return terms;
}

std::string Spell(const KeyExpression& key, const std::map<size_t, std::string>& columns) {
  std::string text;
  bool glued = true;  // No space follows what came last.
  bool after_operand = false;
  bool after_word = false;
  for (const Token& token : key.tokens) {
    const bool is_sign = !after_operand && (token.Is("-") || token.Is("+"));
    const bool is_tight = token.Is(")") || token.Is(",") || token.Is("::") ||
                          (token.Is("(") && after_word && after_operand);
    // Two minus signs together would start a comment.
    if ((!glued && !is_tight) || (token.Is("-") && text.ends_with('-'))) text += ' ';
    const auto column = columns.find(token.position);
    const bool is_column = column != columns.end();
    text += is_column ? SpellName(column->second) : SpellToken(token);
    glued = is_sign || token.Is("(") || token.Is("::");
    after_word = token.kind == TokenKind::kWord;
    const auto is_token = [&](std::string_view word) { return token.Is(word); };
    after_operand = token.kind == TokenKind::kSymbol
                        ? token.Is(")")
                        : is_column || std::ranges::none_of(kOperatorWords, is_token);
  }
  return text;
}

std::string ShownKey(std::string_view text) {
  TokenCursor tokens(text);
  const std::vector<KeyTerm> terms = ParseKeyTerms(tokens);
  if (terms.size() == 1 && terms[0].curve) return std::string(text);
  return "LINEAR(" + std::string(text) + ")";
}

std::string SpellName(std::string_view name) {
  const auto is_plain = [](char c) { return IsAsciiLetter(c) || IsAsciiDigit(c) || c == '_'; };
  if (!name.empty() && !IsAsciiDigit(name[0]) && std::ranges::all_of(name, is_plain)) {
    const TokenCursor word(name);
    if (word.AtName() && !word.AtAny(kWordsWithMeaning)) return std::string(name);
  }
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace drumlin::syntax
