// The functions that measure a string or return a part of it, and so copy nothing.
#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "functions/scalar/registry.h"
#include "functions/scalar/string_units.h"

namespace drumlin {
namespace {

using Text = std::string_view;

ExpressionPtr BindLength(Call& call) {
  const StringUnits units(call.type(0));
  return call.MakeTotal(Type::BigInt(), RowKernel([units](Text x) { return units.Count(x); }));
}

template <int kUnitsPerByte>
ExpressionPtr BindSize(Call& call) {
  return call.MakeTotal(Type::BigInt(), RowKernel([](Text x) { return x.size() * kUnitsPerByte; }));
}

ExpressionPtr BindSubstr(Call& call) {
  call.Default(2, Value::BigInt(INT64_MAX));
  const auto slice = [units = StringUnits(call.type(0))](Text x, int64_t start, int64_t length) {
    const int64_t skipped = start < 0 ? units.Count(x) + start : std::max<int64_t>(start - 1, 0);
    return skipped < 0 ? Text() : units.First(units.Skip(x, skipped), length);
  };
  const bool is_prefix = call.known(1) != nullptr && call.known(1)->exact() == 1;
  return call.MakeTotal(call.type(0), RowKernel(slice),
                        {is_prefix ? Monotonicity::kIncreasing : Monotonicity::kNone});
}

ExpressionPtr BindLeft(Call& call) {
  const StringUnits units(call.type(0));
  return call.MakeTotal(call.type(0),
                        RowKernel([units](Text x, int64_t count) { return units.First(x, count); }),
                        {Monotonicity::kIncreasing});
}

ExpressionPtr BindRight(Call& call) {
  const auto slice = [units = StringUnits(call.type(0))](Text x, int64_t count) {
    return units.Skip(x, units.Count(x) - std::max<int64_t>(count, 0));
  };
  return call.MakeTotal(call.type(0), RowKernel(slice));
}

// In UTF-8 no character's bytes occur within another's, so a search for bytes finds characters.
Text TrimStart(Text x, Text characters) {
  while (!x.empty()) {
    const Text first = x.substr(0, SkipCharacters(x, 0, 1));
    if (characters.find(first) == Text::npos) break;
    x.remove_prefix(first.size());
  }
  return x;
}

Text TrimEnd(Text x, Text characters) {
  while (!x.empty()) {
    size_t last = x.size() - 1;
    while (last > 0 && IsUtf8Continuation(x[last])) --last;
    if (characters.find(x.substr(last)) == Text::npos) break;
    x = x.substr(0, last);
  }
  return x;
}

ExpressionPtr BindTrim(Call& call) {
  call.Default(1, Value::Varchar(" "));
  const auto trim = [start = call.name != "rtrim", end = call.name != "ltrim"](Text x, Text set) {
    if (start) x = TrimStart(x, set);
    return end ? TrimEnd(x, set) : x;
  };
  return call.MakeTotal(Type::Varchar(), RowKernel(trim));
}

// Counts from 1, or from -1 at the end.
Text SplitPart(Text x, Text delimiter, int64_t part) {
  if (part == 0) part = 1;
  if (delimiter.empty()) return part == 1 || part == -1 ? x : Text();
  if (part < 0) {
    part += 2;
    for (size_t at = 0; (at = x.find(delimiter, at)) != Text::npos; at += delimiter.size()) ++part;
    if (part < 1) return {};
  }
  for (; part > 1; --part) {
    const size_t at = x.find(delimiter);
    if (at == Text::npos) return {};
    x.remove_prefix(at + delimiter.size());
  }
  return x.substr(0, x.find(delimiter));
}

ExpressionPtr BindSplitPart(Call& call) {
  return call.MakeTotal(Type::Varchar(), RowKernel([](Text x, Text delimiter, int64_t part) {
                          return SplitPart(x, delimiter, part);
                        }));
}

ExpressionPtr BindStrtok(Call& call) {
  call.Default(1, Value::Varchar(" "));
  call.Default(2, Value::BigInt(1));
  const auto token = [](Text x, Text delimiters, int64_t number) -> std::optional<Text> {
    for (x = TrimStart(x, delimiters); !x.empty() && number > 0; --number) {
      size_t end = 0;
      while (end < x.size() && TrimStart(x.substr(end), delimiters).size() == x.size() - end) {
        end = SkipCharacters(x, end, 1);
      }
      if (number == 1) return x.substr(0, end);
      x = TrimStart(x.substr(end), delimiters);
    }
    return {};
  };
  return call.Make(Type::Varchar(),
                   {.kernel = RowKernel(token), .makes_nulls = true, .can_fail = false});
}

ExpressionPtr BindPosition(Call& call) {
  if (call.type(0) != call.type(1)) call.FailTypes();
  call.Default(2, Value::BigInt(1));
  const auto find = [units = StringUnits(call.type(0))](Text needle, Text x, int64_t start) {
    const size_t from = units.First(x, std::max<int64_t>(start, 1) - 1).size();
    const size_t at = FindText(x, needle, from);
    const int64_t position = at == Text::npos ? 0 : units.Count(x.substr(0, at)) + 1;
    return position < start ? 0 : position;
  };
  return call.MakeTotal(Type::BigInt(), RowKernel(find));
}

ExpressionPtr BindAscii(Call& call) {
  return call.MakeTotal(Type::Integer(), RowKernel([](Text x) -> int {
                          return x.empty() ? 0 : static_cast<uint8_t>(x[0]);
                        }));
}

ExpressionPtr BindUnicode(Call& call) {
  return call.MakeTotal(Type::Integer(),
                        RowKernel([](Text x) { return x.empty() ? 0 : FirstCodePoint(x); }));
}

// Levenshtein's, in characters.
class EditDistance {
 public:
  int64_t operator()(Text a, Text b, int64_t most) {
    if (UInt128{a.size()} * b.size() > kMaxEditDistanceSteps) {
      Fail(ErrorKind::kData,
           "the strings of EDITDISTANCE are too long: the limit is {} for the product of their "
           "bytes",
           LimitText(kMaxEditDistanceSteps));
    }
    row_.resize(CountCharacters(b) + 1);
    for (size_t j = 0; j < row_.size(); ++j) row_[j] = static_cast<int64_t>(j);
    ForEachCharacter(a, [&](Text from) {
      int64_t diagonal = row_[0]++;
      size_t j = 0;
      ForEachCharacter(b, [&](Text to) {
        const int64_t replaced = diagonal + (from == to ? 0 : 1);
        diagonal = row_[++j];
        row_[j] = std::min({replaced, diagonal + 1, row_[j - 1] + 1});
      });
    });
    return std::min(row_.back(), std::max<int64_t>(most, 0));
  }

 private:
  std::vector<int64_t> row_;
};

ExpressionPtr BindEditDistance(Call& call) {
  call.Default(2, Value::BigInt(INT64_MAX));
  return call.MakeTotal(Type::BigInt(), RowKernel(EditDistance()));
}

constexpr ScalarFunction kFunctions[] = {
    {"length len char_length character_length", "string", BindLength},
    {"octet_length", "string", BindSize<1>},
    {"bit_length", "string", BindSize<8>},
    {"substr substring", "string, integer [, integer]", BindSubstr},
    {"left", "string, integer", BindLeft},
    {"right", "string, integer", BindRight},
    {"trim", "text [, text]", BindTrim},
    {"ltrim", "text [, text]", BindTrim},
    {"rtrim", "text [, text]", BindTrim},
    {"split_part", "text, text, integer", BindSplitPart},
    {"strtok", "text [, text [, integer]]", BindStrtok},
    {"position charindex", "string, string [, integer]", BindPosition},
    {"ascii", "text", BindAscii},
    {"unicode", "text", BindUnicode},
    {"editdistance", "text, text [, integer]", BindEditDistance},
};

}  // namespace

FunctionFamily StringSlicingFunctions() { return kFunctions; }

}  // namespace drumlin
