// Calls: by SIMD where bounds prove an intrinsic safe, and by the function's kernel otherwise.
#include <algorithm>

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/limits.h"
#include "functions/building/row_kernel.h"
#include "functions/evaluation/node.h"
#include "kernels/simd/arithmetic.h"

namespace drumlin::evaluation {
namespace {

bool IsNarrow(const Vector& vector) { return vector.lane <= Lane::kInt64; }

IntegerRange BoundsOf(ArithmeticOp op, IntegerRange a, IntegerRange b) {
  if (op == ArithmeticOp::kAdd) return {a.min + b.min, a.max + b.max};
  if (op == ArithmeticOp::kSubtract) return {a.min - b.max, a.max - b.min};
  const auto [min, max] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  return {min, max};
}

// Gives the least quotient that the bounds allow, rounded down, and how far each row's is above it.
// Nothing if the bounds are too wide.
std::optional<int64_t> DivideFromLeast(const Vector& in, int64_t divisor, size_t rows,
                                       uint32_t* above_least) {
  if (!IsNarrow(in) || divisor >= kQuotientLimit) return std::nullopt;
  const int64_t least = FloorDiv(in.min, divisor);
  const Int128 origin = Int128{least} * divisor;
  const Int128 span = in.max - origin;
  if (origin <= INT64_MIN || span >= std::min<Int128>(kQuotientLimit, Int128{divisor} << 31)) {
    return std::nullopt;
  }
  Quotients(in, static_cast<int64_t>(origin), divisor, rows, above_least);
  return least;
}

class CallNode final : public Node {
 public:
  CallNode(const Scope& scope, const Expression& call, std::vector<Node*> arguments)
      : Node(scope),
        call_(call),
        function_(*call.function),
        arguments_(std::move(arguments)),
        allowed_(RangeOf(call.type)),
        result_(call.type) {
    allowed_ = {std::max<Int128>(allowed_.min, INT64_MIN),
                std::min<Int128>(allowed_.max, INT64_MAX)};
  }

 private:
  Vector Compute() override {
    const Mask* validity = nullptr;
    for (Node* argument : arguments_) {
      const Mask* valid = argument->Evaluate().validity;
      if (valid == nullptr || !function_.propagates_nulls) continue;
      buffer().validity() = validity == nullptr ? *valid : *validity & *valid;
      validity = &buffer().validity();
    }
    const Mask wanted = validity == nullptr ? active() : active() & *validity;
    Vector result;
    if (!RunIntrinsic(wanted, result)) {
      result = RunKernel(wanted);
      if (validity == nullptr) return result;
      if (result.validity != nullptr) buffer().validity() &= *result.validity;
    }
    result.validity = validity;
    return result;
  }

  Vector RunKernel(const Mask& wanted) {
    vectors_.clear();
    for (size_t i = 0; i < arguments_.size(); ++i) {
      vectors_.push_back(arguments_[i]->EvaluateIn(call_.arguments[i]->type.lane()));
    }
    result_.Clear();
    result_.Resize(rows());
    try {
      if (wanted.Any()) function_.kernel({vectors_, rows(), wanted, result_});
      if (result_.arena().allocated_bytes() > kMaxValueBytes) CheckSizes(wanted);
    } catch (const Error& error) {
      if (error.position()) throw;
      throw Error(error.kind(), error.what(), call_.position);
    }
    return result_.View();
  }

  // Only the functions that can multiply a length check for themselves, before they take memory.
  void CheckSizes(const Mask& wanted) const {
    if (!call_.type.IsString()) return;
    wanted.ForEach([&](size_t row) {
      if (result_.IsNull(row)) return;
      CheckedSize("this function", result_.values<std::string_view>()[row].size());
    });
  }

  bool RunIntrinsic(const Mask& wanted, Vector& result) {
    switch (function_.intrinsic) {
      case Intrinsic::kAdd:
        return RunArithmetic(ArithmeticOp::kAdd, result);
      case Intrinsic::kSubtract:
        return RunArithmetic(ArithmeticOp::kSubtract, result);
      case Intrinsic::kMultiply:
        return RunArithmetic(ArithmeticOp::kMultiply, result);
      case Intrinsic::kDivide:
        return !HasZeroDivisor(wanted) && RunArithmetic(ArithmeticOp::kDivide, result);
      case Intrinsic::kRescale:
        return RunRescale(result);
      case Intrinsic::kToDouble:
        return RunToDouble(result);
      case Intrinsic::kDivideDown:
        return RunDivideDown(1, result);
      case Intrinsic::kRoundDown:
        return RunDivideDown(static_cast<int64_t>(function_.factor), result);
      case Intrinsic::kRemainder:
        return RunRemainder(result);
      case Intrinsic::kNone:
      case Intrinsic::kLike:
        break;
    }
    return false;
  }

  // Gives `result` these bounds and the narrowest lane for them. False if they might overflow.
  bool SetBounds(IntegerRange bounds, Vector& result) const {
    if (bounds.min < allowed_.min || bounds.max > allowed_.max) return false;
    result.min = static_cast<int64_t>(bounds.min);
    result.max = static_cast<int64_t>(bounds.max);
    result.lane = FitsInt32(bounds.min) && FitsInt32(bounds.max) ? Lane::kInt32 : Lane::kInt64;
    return true;
  }

  bool RunArithmetic(ArithmeticOp op, Vector& result) {
    const Vector& a = arguments_[0]->Evaluate();
    const Vector& b = arguments_[1]->Evaluate();
    if (a.lane == Lane::kDouble) {
      result.lane = Lane::kDouble;
    } else if (IsNarrow(a) && IsNarrow(b) &&
               SetBounds(BoundsOf(op, {a.min, a.max}, {b.min, b.max}), result)) {
      result.lane = std::max({result.lane, a.lane, b.lane});
    } else {
      return false;
    }
    void* out = buffer().values(result.lane);
    result.data = out;
    if (op == ArithmeticOp::kMultiply && result.lane > std::max(a.lane, b.lane)) {
      MultiplyWidening(a.As<int32_t>(), b.As<int32_t>(), rows(), static_cast<int64_t*>(out));
    } else {
      Calculate(op, result.lane, arguments_[0]->EvaluateIn(result.lane).data,
                arguments_[1]->EvaluateIn(result.lane).data, rows(), out);
    }
    return true;
  }

  bool HasZeroDivisor(const Mask& wanted) const {
    static constexpr std::array<double, kBlockRows> kZeros{};
    Mask zeros = wanted;
    KeepComparing(CompareOp::kEqual, Lane::kDouble, arguments_[1]->Evaluate().data, kZeros.data(),
                  rows(), zeros);
    return zeros.Any();
  }

  bool RunRescale(Vector& result) {
    const Vector& in = arguments_[0]->Evaluate();
    const Int128 factor = function_.factor;
    if (!IsNarrow(in) || !FitsInt64(factor) ||
        !SetBounds(BoundsOf(ArithmeticOp::kMultiply, {in.min, in.max}, {factor, factor}), result)) {
      return false;
    }
    if (factor == 1 && result.lane == in.lane) {
      result.data = in.data;
    } else if (result.lane == Lane::kInt32) {
      result.data = buffer().values<uint32_t>();
      AddScaled(nullptr, in, 0, static_cast<uint32_t>(factor), rows(), buffer().values<uint32_t>());
    } else {
      result.data = buffer().values<uint64_t>();
      AddScaled(nullptr, in, 0, static_cast<uint64_t>(factor), rows(), buffer().values<uint64_t>());
    }
    return true;
  }

  bool RunToDouble(Vector& result) {
    const Vector& in = arguments_[0]->Evaluate();
    // A larger integer would be rounded twice, and the kernel gives the nearest double.
    const bool converts_exactly = in.min >= -kLargestWholeDouble && in.max <= kLargestWholeDouble;
    if (!IsNarrow(in) || (function_.factor != 1 && !converts_exactly)) return false;
    DivideAsDouble(in, static_cast<double>(function_.factor), rows(), buffer().values<double>());
    result = {.data = buffer().values<double>(), .lane = Lane::kDouble};
    return true;
  }

  // The quotients, times `scale`.
  bool RunDivideDown(int64_t scale, Vector& result) {
    const Vector& in = arguments_.back()->Evaluate();
    const auto divisor = static_cast<int64_t>(function_.factor);
    alignas(Buffer::kAlignment) uint32_t quotients[kBlockRows];
    const std::optional<int64_t> least = DivideFromLeast(in, divisor, rows(), quotients);
    if (!least ||
        !SetBounds({Int128{*least} * scale, Int128{FloorDiv(in.max, divisor)} * scale}, result)) {
      return false;
    }
    if (result.lane == Lane::kInt32) {
      AddScaled(nullptr, {.data = quotients, .lane = Lane::kInt32}, -*least,
                static_cast<uint32_t>(scale), rows(), buffer().values<uint32_t>());
    } else {
      JoinPlanes(quotients, nullptr, result.min, scale, rows(), buffer().values<uint64_t>());
    }
    result.data = buffer().values(result.lane);
    return true;
  }

  bool RunRemainder(Vector& result) {
    const Vector& in = arguments_[0]->Evaluate();
    const Vector& by = arguments_[1]->Evaluate();
    if (!IsNarrow(in) || in.min < 0 || by.lane != Lane::kInt32 || by.min != by.max || by.min <= 0) {
      return false;
    }
    alignas(Buffer::kAlignment) uint32_t quotients[kBlockRows];
    const std::optional<int64_t> least = DivideFromLeast(in, by.min, rows(), quotients);
    if (!least || !SetBounds({0, std::min(by.min - 1, in.max)}, result)) return false;
    auto* out = buffer().values<uint32_t>();
    AddScaled(nullptr, in, *least * by.min, 1, rows(), out);
    AddScaled(out, {.data = quotients, .lane = Lane::kInt32}, 0, static_cast<uint32_t>(-by.min),
              rows(), out);
    result.data = out;
    return true;
  }

  const Expression& call_;
  const BoundFunction& function_;
  std::vector<Node*> arguments_;
  IntegerRange allowed_;  // By the result's type, within 64 bits.
  std::vector<Vector> vectors_;
  Column result_;
};

}  // namespace

NodePtr NewCallNode(const Scope& scope, const Expression& call, std::vector<Node*> arguments) {
  return std::make_unique<CallNode>(scope, call, std::move(arguments));
}

}  // namespace drumlin::evaluation
