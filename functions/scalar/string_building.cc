// The functions that make new strings.
#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "functions/building/cast.h"
#include "functions/scalar/registry.h"
#include "functions/scalar/string_units.h"

namespace drumlin {
namespace {

using Text = std::string_view;

// Writes each row straight into the arena, as its size is known beforehand.
void Join(const CallFrame& frame, std::span<const Vector> parts, const Vector* separators) {
  frame.active.ForEach([&](size_t row) {
    const Text separator = separators == nullptr ? Text() : separators->As<Text>()[row];
    size_t size = separator.size() * (parts.size() - 1);
    for (const Vector& part : parts) size += part.As<Text>()[row].size();
    if (size > kMaxValueBytes) CheckedSize("joining strings", size);
    char* const begin = frame.result.arena().Allocate(size);
    char* out = begin;
    for (const Vector& part : parts) {
      if (&part != parts.data()) out = std::copy(separator.begin(), separator.end(), out);
      out = std::ranges::copy(part.As<Text>()[row], out).out;
    }
    frame.result.values<Text>()[row] = {begin, size};
  });
}

// VARCHAR or BINARY, which must not mix.
Type CommonStringType(Call& call) {
  std::optional<Type> type;
  for (const ExpressionPtr& argument : call.arguments) {
    if (IsNullConstant(argument)) continue;
    if (type && *type != argument->type) call.FailTypes();
    type = argument->type;
  }
  return type.value_or(Type::Varchar());
}

ExpressionPtr BindConcat(Call& call) {
  const Type type = CommonStringType(call);
  if (call.size() == 1) return call.arguments[0];
  // `a || b || c` copies each part once.
  if (const ExpressionPtr first = call.arguments[0];
      IsCallOf(*first, "||") && IsRepeatable(first)) {
    call.arguments.erase(call.arguments.begin());
    call.arguments.insert(call.arguments.begin(), first->arguments.begin(), first->arguments.end());
  }
  return call.MakeTotal(type,
                        [](const CallFrame& frame) { Join(frame, frame.arguments, nullptr); });
}

ExpressionPtr BindConcatWs(Call& call) {
  return call.MakeTotal(CommonStringType(call), [](const CallFrame& frame) {
    Join(frame, frame.arguments.subspan(1), frame.arguments.data());
  });
}

template <LetterCase kCase>
ExpressionPtr BindCase(Call& call) {
  return call.MakeTotal(Type::Varchar(),
                        RowKernel([](std::string& out, Text x) { AppendInCase(x, kCase, out); }));
}

ExpressionPtr BindInitCap(Call& call) {
  call.Default(1, Value::Varchar(" \t\n\r\f\v!?@\"^#$&~_,.:;+-*%/|\\[](){}<>"));
  const auto capitalise = [](std::string& out, Text x, Text delimiters) {
    bool starts_word = true;
    ForEachCharacter(x, [&](Text character) {
      AppendInCase(character, starts_word ? LetterCase::kUpper : LetterCase::kLower, out);
      starts_word = delimiters.find(character) != Text::npos;
    });
  };
  return call.MakeTotal(Type::Varchar(), RowKernel(capitalise));
}

ExpressionPtr BindPad(Call& call) {
  call.Default(2, Value::Varchar(" "));
  const auto pad = [name = call.DisplayName(), at_start = call.name == "lpad"](
                       std::string& out, Text x, int64_t length, Text filler) {
    const StringUnits units(Type::Varchar());
    x = units.First(x, length);
    if (!at_start) out += x;
    const int64_t filler_length = units.Count(filler);
    int64_t missing = static_cast<int64_t>(CheckedSize(name, length)) - units.Count(x);
    for (; missing > 0 && filler_length > 0; missing -= filler_length) {
      out += units.First(filler, missing);
    }
    if (at_start) out += x;
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(pad)});
}

ExpressionPtr BindRepeat(Call& call) {
  const auto repeat = [](std::string& out, Text x, int64_t count) {
    const size_t size = CheckedSize("REPEAT", Int128{count} * std::ssize(x));
    if (size > 0) out = x;
    while (out.size() < size) out.append(out, 0, size - out.size());
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(repeat)});
}

ExpressionPtr BindSpace(Call& call) {
  return call.Forward("repeat", {MakeConstant(Value::Varchar(" ")), call.arguments[0]});
}

ExpressionPtr BindReplace(Call& call) {
  call.Default(2, Value::Varchar(""));
  const auto replace = [](std::string& out, Text x, Text from, Text to) {
    for (size_t at = 0; !from.empty() && (at = FindText(x, from)) != Text::npos;) {
      out.append(x.substr(0, at)).append(to);
      if (out.size() > kMaxValueBytes) CheckedSize("REPLACE", out.size());
      x.remove_prefix(at + from.size());
    }
    out += x;
  };
  return call.MakeTotal(Type::Varchar(), RowKernel(replace));
}

ExpressionPtr BindTranslate(Call& call) {
  const auto translate = [](std::string& out, Text x, Text from, Text to) {
    const StringUnits units(Type::Varchar());
    ForEachCharacter(x, [&](Text character) {
      const size_t at = from.find(character);
      out += at == Text::npos ? character
                              : units.First(units.Skip(to, units.Count(from.substr(0, at))), 1);
    });
  };
  return call.MakeTotal(Type::Varchar(), RowKernel(translate));
}

ExpressionPtr BindInsert(Call& call) {
  const auto insert = [](std::string& out, Text x, int64_t position, int64_t length, Text added) {
    const StringUnits units(Type::Varchar());
    const Text before = units.First(x, std::max<int64_t>(position, 1) - 1);
    out.append(before).append(added).append(units.Skip(x.substr(before.size()), length));
  };
  return call.MakeTotal(Type::Varchar(), RowKernel(insert));
}

ExpressionPtr BindReverse(Call& call) {
  const auto reverse = [is_text = call.type(0).id == TypeId::kVarchar](std::string& out, Text x) {
    out.assign(x.rbegin(), x.rend());
    if (!is_text) return;
    auto end = out.end();
    ForEachCharacter(x, [&](Text character) {
      end = std::copy_backward(character.begin(), character.end(), end);
    });
  };
  return call.MakeTotal(call.type(0), RowKernel(reverse));
}

ExpressionPtr BindChr(Call& call) {
  const auto character = [](std::string& out, int64_t code) {
    if (!FitsInt32(code) || !AppendCodePoint(static_cast<int>(code), out)) {
      Fail(ErrorKind::kData, "CHR is not defined for {}: no character has that code", code);
    }
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(character)});
}

ExpressionPtr BindHexEncode(Call& call) {
  return call.MakeTotal(Type::Varchar(),
                        RowKernel([](std::string& out, Text x) { AppendHex(x, out); }));
}

ExpressionPtr BindHexDecode(Call& call) {
  const auto decode = [](std::string& out, Text digits) {
    if (!DecodeHex(digits, out) || !IsValidUtf8(out)) {
      Fail(ErrorKind::kData, "{} is not UTF-8 text in hexadecimal", Describe(digits));
    }
  };
  return call.Make(Type::Varchar(), {.kernel = RowKernel(decode)});
}

constexpr ScalarFunction kFunctions[] = {
    {"|| concat", "string, ...", BindConcat},
    {"concat_ws", "string, string, ...", BindConcatWs},
    {"lower", "text", BindCase<LetterCase::kLower>},
    {"upper", "text", BindCase<LetterCase::kUpper>},
    {"initcap", "text [, text]", BindInitCap},
    {"lpad", "text, integer [, text]", BindPad},
    {"rpad", "text, integer [, text]", BindPad},
    {"repeat", "text, integer", BindRepeat},
    {"space", "integer", BindSpace},
    {"replace", "text, text [, text]", BindReplace},
    {"translate", "text, text, text", BindTranslate},
    {"insert", "text, integer, integer, text", BindInsert},
    {"reverse", "string", BindReverse},
    {"chr char", "integer", BindChr},
    {"hex_encode", "string", BindHexEncode},
    {"hex_decode_string", "text", BindHexDecode},
};

}  // namespace

FunctionFamily StringBuildingFunctions() { return kFunctions; }

}  // namespace drumlin
