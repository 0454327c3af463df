// The kinds of operand and flag that commands take. Each writes to `target`, which must outlive the
// parse, and refuses wrong text with a message that says what it takes. One thread at a time.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/quantities.h"

namespace drumlin::cli {

template <typename T>
using Choices = std::vector<std::pair<std::string, T>>;

// As the option COMPRESSION spells them.
inline Choices<std::string> Compressions() {
  return {{"auto", "AUTO"}, {"none", "NONE"}, {"lz4", "LZ4"}, {"zstd", "ZSTD"}};
}

template <typename T>
std::optional<T> Choose(const Choices<T>& choices, std::string_view name) {
  const std::string lower = CLI::detail::to_lower(std::string(name));
  for (const auto& [known, value] : choices) {
    if (known == lower) return value;
  }
  return std::nullopt;
}

template <typename T>
inline constexpr bool kIsVector = false;
template <typename T>
inline constexpr bool kIsVector<std::vector<T>> = true;

// An option whose text `parse` turns into the value for `target`, or into nothing if it is wrong.
// If `target` is a vector, the option may be repeated.
template <typename Target, typename Parse>
CLI::Option* AddParsed(CLI::App& app, const std::string& flag, Target& target, const Parse& parse,
                       const std::string& expected, const std::string& help) {
  const auto assign = [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value) throw CLI::ValidationError(flag + " takes " + expected + ", not \"" + text + "\"");
    if constexpr (kIsVector<Target>) {
      target.push_back(*value);
    } else {
      target = *value;  // NOLINT(bugprone-optional-value-conversion): not every target is optional.
    }
  };
  return app.add_option_function<std::string>(flag, assign, help)
      ->trigger_on_parse(kIsVector<Target>);
}

template <typename Target, typename T>
CLI::Option* AddChoice(CLI::App& app, const std::string& flag, Target& target,
                       const Choices<T>& choices, const std::string& help) {
  const std::string names = CLI::detail::join(choices, [](const auto& c) { return c.first; }, "|");
  const auto parse = [choices](std::string_view text) { return Choose(choices, text); };
  return AddParsed(app, flag, target, parse, names, help)->type_name(names);
}

// CLI11's own conversion would read 010 as octal.
template <typename Target>
CLI::Option* AddCount(CLI::App& app, const std::string& flag, Target& target, uint64_t least,
                      const std::string& help) {
  const auto parse = [least](const std::string& text) {
    const std::optional<uint64_t> count = ParseCount(text);
    return count >= least ? count : std::nullopt;
  };
  const std::string expected = "a whole number from " + std::to_string(least);
  return AddParsed(app, flag, target, parse, expected, help)->type_name("N");
}

template <typename Target>
CLI::Option* AddRate(CLI::App& app, const std::string& flag, Target& target,
                     const std::string& help) {
  return AddParsed(app, flag, target, ParseRate, "a number from 0", help)->type_name("N");
}

template <typename Target>
CLI::Option* AddSize(CLI::App& app, const std::string& flag, Target& target,
                     const std::string& help) {
  return AddParsed(app, flag, target, ParseSize, "a size such as 500MB or 4GiB", help)
      ->type_name("SIZE");
}

// Bound to a vector by CLI11, an option would take [NULL] for a list, and drop its brackets.
template <typename Target>
CLI::Option* AddText(CLI::App& app, const std::string& flag, Target& target,
                     const std::string& help) {
  const auto keep = [](const std::string& text) { return std::optional(text); };
  return AddParsed(app, flag, target, keep, "text", help)->type_name("");
}

// An empty name, as from a variable that is not set, must not pass for the lack of the flag.
inline CLI::Option* AddFile(CLI::App& app, const std::string& flag, std::string& target,
                            const std::string& help) {
  const auto named = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  return AddParsed(app, flag, target, named, "the name of a file", help)->type_name("FILE");
}

template <typename Target>
CLI::Option* AddOperand(CLI::App& app, const std::string& name, Target& target,
                        const std::string& help) {
  return app.add_option(name, target, help)->required()->type_name("");
}

}  // namespace drumlin::cli
