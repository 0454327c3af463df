#include <re2/re2.h>

#include <algorithm>

#include "core/ascii.h"
#include "core/limits.h"
#include "functions/scalar/compiled_argument.h"
#include "functions/scalar/string_units.h"

namespace drumlin {
namespace {

using Text = std::string_view;

struct Flags {
  bool ignore_case = false;
  bool multi_line = false;
  bool dot_matches_newline = false;
  bool extract_group = false;
};

Flags FlagsAt(const Call& call, size_t index) {
  Flags flags;
  if (index >= call.size() || IsNullConstant(call.arguments[index])) return flags;
  for (const char c : call.Require(index, "parameters").string()) {
    if (Text("cimes").find(c) == Text::npos) {
      FailAt(call.at, ErrorKind::kBinding,
             "the parameters of {} may hold c, i, m, e and s, but are {}", call.DisplayName(),
             Describe(*call.known(index)));
    }
    if (c == 'c' || c == 'i') flags.ignore_case = c == 'i';
    flags.multi_line |= c == 'm';
    flags.dot_matches_newline |= c == 's';
    flags.extract_group |= c == 'e';
  }
  return flags;
}

CompiledArgument<RE2> PatternOf(const Call& call, Flags flags) {
  return {call, 1, [flags](Text text) {
            RE2::Options options(RE2::Quiet);
            options.set_case_sensitive(!flags.ignore_case);
            options.set_dot_nl(flags.dot_matches_newline);
            auto pattern = std::make_shared<RE2>(
                (flags.multi_line ? "(?m)" : "") + std::string(text), options);
            if (!pattern->ok()) {
              Fail(ErrorKind::kData, "{} is not a valid regular expression: {}", Describe(text),
                   pattern->error());
            }
            return pattern;
          }};
}

// Walks the matches that do not overlap, from left to right. It keeps its memory between rows.
class Matches {
 public:
  explicit Matches(CompiledArgument<RE2> pattern) : pattern_(std::move(pattern)) {}

  // `position` counts characters from 1. RE2 is much faster when it need not find `groups`.
  void Start(Text text, Text pattern, int64_t position, int64_t groups) {
    if (position < 1) {
      Fail(ErrorKind::kData, "a search cannot start at position {}: the first is 1", position);
    }
    current_ = &pattern_.For(pattern);
    groups_.resize(std::clamp<int64_t>(groups, 0, current_->NumberOfCapturingGroups()) + 1);
    // RE2 marks a group that took no part by a null pointer, so the text must not have one.
    text_ = text.empty() ? Text("") : text;
    const StringUnits units(Type::Varchar());
    const Text skipped = units.First(text_, position - 1);
    next_ = units.Count(skipped) < position - 1 ? Text::npos : skipped.size();
  }

  bool Next() {
    if (next_ > text_.size() ||
        !current_->Match(text_, next_, text_.size(), RE2::UNANCHORED, groups_.data(),
                         static_cast<int>(groups_.size()))) {
      return false;
    }
    next_ = OffsetOf(whole()) + whole().size();
    if (whole().empty()) next_ = std::max(next_ + 1, SkipCharacters(text_, next_, 1));
    return true;
  }

  // Group `number` of the nth match from here, if both exist.
  std::optional<Text> Find(int64_t occurrence, int64_t number) {
    if (occurrence < 1) {
      Fail(ErrorKind::kData, "there is no occurrence {} of a match: the first is 1", occurrence);
    }
    for (; occurrence > 0; --occurrence) {
      if (!Next()) return {};
    }
    return Group(number);
  }

  std::optional<Text> Group(int64_t number) const {
    if (number < 0 || number >= std::ssize(groups_)) {
      Fail(ErrorKind::kData, "the regular expression {} has no group {}",
           Describe(current_->pattern()), number);
    }
    return groups_[number].data() == nullptr ? std::nullopt : std::optional<Text>(groups_[number]);
  }

  Text whole() const { return groups_[0]; }
  size_t OffsetOf(Text group) const { return group.data() - text_.data(); }
  bool HasGroups() const { return current_->NumberOfCapturingGroups() > 0; }

 private:
  CompiledArgument<RE2> pattern_;
  const RE2* current_ = nullptr;
  Text text_;
  size_t next_ = 0;
  std::vector<absl::string_view> groups_;
};

// A call that a worker binds again already has its default arguments.
bool IsWritten(const Call& call, size_t index) {
  if (index >= call.size()) return false;
  return !(call.arguments[index]->implicit && IsConstant(call.arguments[index]));
}

// Finds one group of one match, for REGEXP_SUBSTR and REGEXP_INSTR.
class GroupFinder {
 public:
  // The parameters are argument `index`, and the group's number follows them.
  GroupFinder(Call& call, size_t index)
      : matches_(PatternOf(call, FlagsAt(call, index))),
        group_is_given_(IsWritten(call, index + 1)) {
    const bool extracts = FlagsAt(call, index).extract_group;
    call.Default(index, Value::Varchar("c"));
    call.Default(index + 1, Value::BigInt(extracts ? 1 : 0));
  }

  std::optional<Text> Find(Text x, Text pattern, int64_t position, int64_t occurrence,
                           int64_t group) {
    matches_.Start(x, pattern, position, group);
    return matches_.Find(occurrence, group_is_given_ || matches_.HasGroups() ? group : 0);
  }

  size_t OffsetOf(Text group) const { return matches_.OffsetOf(group); }

 private:
  Matches matches_;
  bool group_is_given_;
};

ExpressionPtr BindRegexpLike(Call& call) {
  CompiledArgument<RE2> pattern = PatternOf(call, FlagsAt(call, 2));
  const RE2* constant = pattern.constant();
  BoundFunction function{.kernel = RowKernel([pattern](Text x, Text text) mutable {
                           return RE2::FullMatch(x, pattern.For(text));
                         }),
                         .can_fail = constant == nullptr};
  // Every match lies between these bounds, and so starts with what they have in common.
  constexpr int kLongestPrefix = 64;
  std::string low;
  std::string high;
  if (constant != nullptr && constant->PossibleMatchRange(&low, &high, kLongestPrefix)) {
    function.required_prefix.assign(low.begin(), std::ranges::mismatch(low, high).in1);
  }
  return call.Make(Type::Boolean(), std::move(function));
}

ExpressionPtr BindRegexpCount(Call& call) {
  call.Default(2, Value::BigInt(1));
  const auto count = [matches = Matches(PatternOf(call, FlagsAt(call, 3)))](
                         Text x, Text pattern, int64_t position) mutable {
    int64_t found = 0;
    for (matches.Start(x, pattern, position, 0); matches.Next();) ++found;
    return found;
  };
  return call.Make(Type::BigInt(), {.kernel = RowKernel(count)});
}

ExpressionPtr BindRegexpSubstr(Call& call) {
  call.Default(2, Value::BigInt(1));
  call.Default(3, Value::BigInt(1));
  const auto find = [finder = GroupFinder(call, 4)](Text x, Text pattern, int64_t position,
                                                    int64_t occurrence, Text /*parameters*/,
                                                    int64_t group) mutable {
    const std::optional<Text> found = finder.Find(x, pattern, position, occurrence, group);
    return found && found->empty() ? Text() : found;
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(find), .makes_nulls = true});
}

ExpressionPtr BindRegexpInstr(Call& call) {
  call.Default(2, Value::BigInt(1));
  call.Default(3, Value::BigInt(1));
  call.Default(4, Value::BigInt(0));
  const auto find = [finder = GroupFinder(call, 5)](
                        Text x, Text pattern, int64_t position, int64_t occurrence,
                        int64_t past_end, Text /*parameters*/, int64_t group) mutable -> size_t {
    const std::optional<Text> found = finder.Find(x, pattern, position, occurrence, group);
    if (!found) return 0;
    const size_t offset = finder.OffsetOf(*found) + (past_end != 0 ? found->size() : 0);
    return CountCharacters(x.substr(0, offset)) + 1;
  };
  return call.Make(Type::BigInt(), {.kernel = RowKernel(find)});
}

// `\1` stands for a group, and `\\` for a backslash.
void AppendReplacement(Text replacement, const Matches& matches, std::string& out) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char next = i + 1 < replacement.size() ? replacement[i + 1] : '\0';
    if (replacement[i] != '\\' || (next != '\\' && !IsAsciiDigit(next))) {
      out += replacement[i];
    } else {
      out += next == '\\' ? Text("\\") : matches.Group(next - '0').value_or("");
      ++i;
    }
    if (out.size() > kMaxValueBytes) CheckedSize("REGEXP_REPLACE", out.size());
  }
}

ExpressionPtr BindRegexpReplace(Call& call) {
  call.Default(2, Value::Varchar(""));
  call.Default(3, Value::BigInt(1));
  call.Default(4, Value::BigInt(0));
  const auto replace = [matches = Matches(PatternOf(call, FlagsAt(call, 5)))](
                           std::string& out, Text x, Text pattern, Text replacement,
                           int64_t position, int64_t occurrence) mutable {
    constexpr int kLastGroup = 9;
    matches.Start(x, pattern, position, replacement.find('\\') == Text::npos ? 0 : kLastGroup);
    size_t copied = 0;
    while (matches.Find(occurrence == 0 ? 1 : occurrence, 0)) {
      const size_t begin = matches.OffsetOf(matches.whole());
      out += x.substr(copied, begin - copied);
      AppendReplacement(replacement, matches, out);
      copied = begin + matches.whole().size();
      if (occurrence != 0) break;
    }
    out += x.substr(copied);
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(replace)});
}

constexpr ScalarFunction kFunctions[] = {
    {"regexp_like rlike regexp", "text, text [, text]", BindRegexpLike},
    {"regexp_count", "text, text [, integer [, text]]", BindRegexpCount},
    {"regexp_substr", "text, text [, integer [, integer [, text [, integer]]]]", BindRegexpSubstr},
    {"regexp_instr", "text, text [, integer [, integer [, integer [, text [, integer]]]]]",
     BindRegexpInstr},
    {"regexp_replace", "text, text [, text [, integer [, integer [, text]]]]", BindRegexpReplace},
};

}  // namespace

FunctionFamily RegexpFunctions() { return kFunctions; }

}  // namespace drumlin
