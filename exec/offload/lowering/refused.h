// How the parts of lowering give up. It never leaves this folder: lowering.cc makes it a Refusal.
#pragma once

#include <stdexcept>

#include "functions/expression.h"

namespace drumlin::lowering {

class Refused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  // `what_is_wrong` completes a sentence that the expression begins.
  Refused(const Expression& expression, const std::string& what_is_wrong)
      : std::runtime_error(ToString(expression) + " " + what_is_wrong) {}
};

}  // namespace drumlin::lowering
