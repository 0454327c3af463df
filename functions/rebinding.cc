#include "functions/rebinding.h"

#include <algorithm>

#include "core/error.h"
#include "functions/building/comparer.h"
#include "functions/building/comparison.h"
#include "functions/building/node.h"
#include "functions/scalar/date_part.h"

namespace drumlin {
namespace {

// Each subset of this many constants is tried.
constexpr size_t kMaxDoubtedConstants = 4;

// The builder's own calls take the types of their arguments on trust.
bool AreComparable(const ExpressionPtr& first, const ExpressionPtr& other) {
  ExpressionPtr left = first;
  ExpressionPtr right = other;
  MakeComparable(left, right, {});
  return first->type == Type::Null() || other->type == Type::Null() ||
         (left->type.lane() == first->type.lane() && right->type.lane() == other->type.lane());
}

bool FitsDecode(std::span<const ExpressionPtr> arguments) {
  if (arguments.size() < 4 || arguments.size() % 2 != 0) return false;
  for (size_t i = 1; i + 1 < arguments.size(); i += 2) {
    if (!AreComparable(arguments[0], arguments[i])) return false;
    if (arguments[i + 1]->type != arguments.back()->type) return false;
  }
  return true;
}

// Null, or a kBinding, where the arguments do not fit.
ExpressionPtr Bind(const FunctionSignature& signature,
                   const std::vector<ExpressionPtr>& arguments) {
  const std::string& name = signature.name;
  const auto compares = [&](const ExpressionPtr& other) {
    return AreComparable(arguments[0], other);
  };
  if (name == kCastName || name == kTryCastName) {
    const CastMode mode = name == kCastName ? CastMode::kExplicit : CastMode::kTry;
    return arguments.size() == 1 ? MakeCast(arguments[0], signature.result, mode) : nullptr;
  }
  if (name == kThreeWayName) {
    const auto is_exact = [](const ExpressionPtr& side) {
      return IsIntegerLane(side->type.lane());
    };
    const bool fits = arguments.size() == 2 && std::ranges::all_of(arguments, is_exact);
    return fits && compares(arguments[1]) ? MakeThreeWay(arguments[0], arguments[1], {}) : nullptr;
  }
  if (name == kInAnyName) {
    const bool fits = arguments.size() >= 2 && std::ranges::all_of(arguments, compares);
    return fits ? MakeInCall(arguments, {}) : nullptr;
  }
  if (name == "decode") return FitsDecode(arguments) ? MakeDecodeCall(arguments, {}) : nullptr;
  if (arguments.size() == 1 && FindDatePart(name)) {
    return MakeCall("date_part", {MakeDatePart(name, {}), arguments[0]}, {});
  }
  return MakeCall(name, arguments, {});
}

// The builder is given the first `written` arguments, and must supply the others.
std::optional<BoundFunction> TryBinding(const FunctionSignature& signature,
                                        std::span<const ExpressionPtr> arguments, size_t written) {
  ExpressionPtr call;
  try {
    call = Bind(signature, {arguments.begin(), arguments.begin() + written});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kOutOfMemory) throw;
  }
  const auto same = [](const ExpressionPtr& a, const ExpressionPtr& b) {
    return Equivalent(*a, *b);
  };
  if (call == nullptr || !IsCallOf(*call, signature.name) || call->type != signature.result ||
      call->function->makes_nulls != signature.makes_nulls ||
      !std::ranges::equal(call->arguments, arguments, same)) {
    return std::nullopt;
  }
  return *call->function;
}

}  // namespace

// Plain columns stand for the arguments, so that the builder rewrites nothing. A constant may have
// been a column too when the call was bound, since the optimizer substitutes them.
std::optional<BoundFunction> RebindFunction(const FunctionSignature& signature,
                                            std::span<const ExpressionPtr> arguments) {
  const size_t constants = std::ranges::count_if(arguments, IsConstant);
  const size_t subsets = size_t{1} << std::min(constants, kMaxDoubtedConstants);
  for (size_t hidden = 0; hidden < subsets; ++hidden) {
    std::vector<ExpressionPtr> stand_ins;
    size_t constant = 0;
    for (const ExpressionPtr& argument : arguments) {
      // Those past the last bit follow it.
      const bool is_kept = IsConstant(argument) &&
                           (hidden >> std::min(constant++, kMaxDoubtedConstants - 1) & 1) == 0;
      stand_ins.push_back(is_kept ? argument : MakeColumn(stand_ins.size(), argument->type));
    }
    std::optional<BoundFunction> function = TryBinding(signature, stand_ins, stand_ins.size());
    // A type may depend on whether the last argument was written.
    if (!function && !stand_ins.empty() && stand_ins.back()->implicit) {
      function = TryBinding(signature, stand_ins, stand_ins.size() - 1);
    }
    if (function) return function;
  }
  return std::nullopt;
}

}  // namespace drumlin
