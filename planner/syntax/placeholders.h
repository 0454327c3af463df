// Gives each placeholder of one statement its value, as the parser meets it. The syntax tree then
// holds a literal, so no later step knows of parameters. One caller at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/value.h"
#include "drumlin/parameter.h"
#include "planner/syntax/lexer.h"

namespace drumlin::syntax {

// Typed as a literal of the same value is. Throws kData if it is no value of its type.
Value ValueOf(const Parameter& parameter);

class Placeholders {
 public:
  // With no values.
  Placeholders() = default;
  // `parameters` must outlive it.
  explicit Placeholders(const Parameters& parameters) : parameters_(&parameters) {}

  // Call it once for each placeholder, in the order of the text.
  Value Take(const Token& placeholder);
  // Throws kUsage if a value by position has had no placeholder.
  void RequireAllUsed() const;

 private:
  enum class Style : uint8_t { kNext, kNumber, kName };

  size_t CountByPosition() const;
  const Parameter& ByPosition(size_t number, const Token& placeholder);
  const Parameter& ByName(const Token& placeholder);

  const Parameters* parameters_ = nullptr;
  std::optional<Style> style_;
  size_t taken_ = 0;
  std::vector<bool> is_used_;  // For each value by position, from the first that is taken.
  // By folded name, from the first that is taken. Null where two names fold alike.
  std::unordered_map<std::string, const Parameter*> by_name_;
};

}  // namespace drumlin::syntax
