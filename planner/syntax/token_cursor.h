// The parser's place among the tokens. It remembers what was tried there, so that an error can say
// what was expected and suggest a keyword. One caller at a time.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "planner/syntax/lexer.h"
#include "planner/syntax/placeholders.h"
#include "planner/syntax/query.h"

namespace drumlin::syntax {

// Valid SQL that Drumlin does not run, known by its first token.
struct UnsupportedSyntax {
  std::string_view token;
  std::string_view what;
};

// A spelling is a symbol or keywords in capitals, and must outlive the cursor.
class TokenCursor {
 public:
  // Counts towards kMaxDepth while it lives.
  class Nesting {
   public:
    Nesting(TokenCursor& cursor, int levels);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { cursor_.depth_ -= levels_; }

   private:
    TokenCursor& cursor_;
    int levels_;
  };

  // Measures the tree that is parsed while it lives. A chain of operators or joins grows a tree
  // without nesting, so chains within chains could otherwise multiply.
  class Subtree {
   public:
    explicit Subtree(TokenCursor& cursor);
    Subtree(const Subtree&) = delete;
    Subtree& operator=(const Subtree&) = delete;
    ~Subtree() { cursor_.NoteHeight(outer_height_); }

    // Puts levels on top of all that it holds so far, and gives the height. Refuses over kMaxDepth.
    int Raise(int levels);

   private:
    TokenCursor& cursor_;
    int outer_height_;
  };
  void NoteHeight(int height) { height_ = height > height_ ? height : height_; }

  // While it lives, a placeholder is an error: the text is stored, and would outlive the value.
  class StoredText {
   public:
    // `owner` reads as the subject of a sentence: "a view".
    StoredText(TokenCursor& cursor, std::string_view owner)
        : cursor_(cursor), outer_(std::exchange(cursor.stored_in_, owner)) {}
    StoredText(const StoredText&) = delete;
    StoredText& operator=(const StoredText&) = delete;
    ~StoredText() { cursor_.stored_in_ = outer_; }

   private:
    TokenCursor& cursor_;
    std::string_view outer_;
  };

  explicit TokenCursor(std::string_view sql) : tokens_(Tokenize(sql)) {}
  // `parameters` must outlive it.
  TokenCursor(std::string_view sql, const Parameters& parameters)
      : tokens_(Tokenize(sql)), placeholders_(parameters) {}

  const Token& Peek(size_t ahead = 0) const;
  size_t position() const { return Peek().position; }
  size_t index() const { return index_; }
  const Token& Take();

  // These look without counting as an expectation.
  bool At(std::string_view spelling, size_t ahead = 0) const { return Peek(ahead).Is(spelling); }
  bool AtAny(std::span<const std::string_view> spellings) const;
  bool AtName() const;
  // Takes the token if it is `spelling`, which no error will offer.
  bool Skip(std::string_view spelling);

  // Of several keywords, the first decides and the others must follow.
  bool Accept(std::string_view spelling);
  void Expect(std::string_view spelling);
  void ExpectEnd();

  // `what` reads on from "expected": "a column name".
  Name ExpectName(std::string_view what);
  // After a dot, where a reserved word can only be a name.
  Name ExpectNamePart();
  // Either of these two may be given by a placeholder.
  uint64_t ExpectCount(std::string_view what);
  std::string ExpectString(std::string_view what);
  bool AtPlaceholder(size_t ahead = 0) const { return Peek(ahead).kind == TokenKind::kPlaceholder; }
  Value TakePlaceholder();
  void RequireParametersUsed() const { placeholders_.RequireAllUsed(); }
  // [AS] name.
  std::optional<Name> AcceptAlias();

  // Words that an error here may suggest, but does not list.
  void AllowSuggesting(std::span<const std::string_view> words) { unlisted_ = words; }
  // Fails with all that was tried here, and `what` if it is not empty.
  [[noreturn]] void FailExpected(std::string_view what = {}) const;
  [[noreturn]] void FailUnsupported(std::string_view what) const;
  void Refuse(std::span<const UnsupportedSyntax> unsupported) const;

  // The tokens from number `first` up to the cursor, with one space wherever there was a gap.
  std::string TextFrom(size_t first) const;
  // The same tokens exactly as they were written, with the comments between them.
  std::string SourceFrom(size_t first) const;

 private:
  std::string SuggestKeyword(const Token& misspelt) const;

  std::vector<Token> tokens_;
  Placeholders placeholders_;
  std::string_view stored_in_;
  size_t index_ = 0;
  std::vector<std::string_view> expected_;
  std::span<const std::string_view> unlisted_;
  bool after_bare_alias_ = false;
  int depth_ = 0;
  int height_ = 0;
};

[[noreturn]] void FailTooDeep(size_t position);

}  // namespace drumlin::syntax
