#include "planner/syntax/statement_splitter.h"

#include <algorithm>

#include "core/limits.h"
#include "planner/syntax/lexer.h"

namespace drumlin::syntax {
namespace {

struct Enclosure {
  std::string_view opener;
  std::string_view closer;
  bool is_comment;
};

// A doubled quote needs no entry: it closes one enclosure and opens the next.
constexpr Enclosure kEnclosures[] = {
    {"'", "'", false},  {"\"", "\"", false}, {"$$", "$$", false},
    {"--", "\n", true}, {"//", "\n", true},  {"/*", "*/", true},
};

// Whether more text could make the end of `rest` part of a delimiter, an escape or a blank.
bool NeedsMoreText(std::string_view rest) {
  if (static_cast<unsigned char>(rest.front()) >= 0x80) {
    return rest.size() < kMaxBlankBytes && rest.back() != ';' && rest.back() != '\n';
  }
  return rest.size() == 1 && std::string_view("$-/*\\").find(rest) != std::string_view::npos;
}

}  // namespace

void StatementSplitter::Append(std::string_view text) {
  const size_t finished = start_.value_or(cursor_);
  text_.erase(0, finished);
  dropped_bytes_ += finished;
  cursor_ -= finished;
  if (start_) start_ = 0;
  text_ += text;
}

std::optional<StatementText> StatementSplitter::Next() {
  while (cursor_ < text_.size()) {
    if (closer_.empty() && text_[cursor_] == ';') {
      ++cursor_;
      skips_rest_ = false;
      if (start_) return Take(cursor_ - 1);
    } else if (!Advance()) {
      return std::nullopt;
    } else if (start_ && cursor_ - *start_ > kMaxStatementBytes) {
      skips_rest_ = !only_comment_;
      return Take(cursor_);
    }
  }
  if (!closed_ || !start_) return std::nullopt;
  return Take(cursor_);
}

bool StatementSplitter::has_partial_statement() const {
  return start_.has_value() || skips_rest_ || (closer_.empty() && cursor_ < text_.size());
}

bool StatementSplitter::Advance() {
  const std::string_view rest = std::string_view(text_).substr(cursor_);
  if (!closed_ && NeedsMoreText(rest)) return false;
  size_t length = 1;
  if (closer_.empty()) {
    length = Open(rest);
  } else if (rest.starts_with(closer_) || (closer_ == "\n" && rest.front() == '\r')) {
    length = closer_.size();
    closer_ = {};
    if (only_comment_) start_.reset();
    only_comment_ = false;
  } else if (closer_ == "'" && rest.front() == '\\') {
    length = std::min<size_t>(2, rest.size());
  }
  line_ += std::ranges::count(rest.substr(0, length), '\n');
  cursor_ += length;
  return true;
}

size_t StatementSplitter::Open(std::string_view rest) {
  if (const size_t blank = BlankLength(rest); blank > 0) return blank;
  const auto* enclosure = std::ranges::find_if(
      kEnclosures, [&](const Enclosure& e) { return rest.starts_with(e.opener); });
  const bool opens = enclosure != std::end(kEnclosures);
  if (opens) closer_ = enclosure->closer;
  if (!start_ && !skips_rest_ && closer_ != "\n") {
    start_ = cursor_;
    start_line_ = line_;
    only_comment_ = opens && enclosure->is_comment;
  }
  return opens ? enclosure->opener.size() : 1;
}

StatementText StatementSplitter::Take(size_t end) {
  const size_t start = start_.value_or(end);
  start_.reset();
  return {text_.substr(start, end - start), dropped_bytes_ + start, start_line_};
}

}  // namespace drumlin::syntax
