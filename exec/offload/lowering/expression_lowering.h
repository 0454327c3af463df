// Turns expressions over a table into nodes, and lists the inputs that those read. What a device
// has no operation for becomes a lookup by code if it reads one column, and is refused otherwise.
// One thread.
#pragma once

#include <unordered_map>

#include "exec/offload/lowering/node_list.h"
#include "exec/offload/lowering/numbering.h"

namespace drumlin::lowering {

struct InputSource {
  size_t column = 0;
  ExpressionPtr function;  // To look up by code. Null for the stored values.
  NumberingPtr numbering;  // If the lookup gives the numbers of the function's values.
};

// A node that gives an expression's values, or with a numbering, their numbers.
struct LoweredValue {
  gpu::NodeId node = 0;
  NumberingPtr numbering;
};

// A trial reads no chunk, and so takes every numbering to be empty.
enum class Purpose : uint8_t { kTrial, kRun };

class ExpressionLowering {
 public:
  ExpressionLowering(const PrunedScan& scan, Purpose purpose) : scan_(scan), purpose_(purpose) {}

  NodeList& nodes() { return nodes_; }
  const std::vector<InputSource>& inputs() const { return inputs_; }

  // Not a string.
  gpu::NodeId Lower(const ExpressionPtr& expression);
  // Any type: a string is numbered.
  LoweredValue LowerInOrder(const ExpressionPtr& expression);
  // Any type, as an integer with as narrow bounds as is worth finding.
  LoweredValue LowerKey(const ExpressionPtr& key);
  // A node that lies within `allowed`, or faults. Refuses a column that is known not to.
  gpu::NodeId LowerWithin(const ExpressionPtr& expression, gpu::Range allowed);

  // Whether it needs no lookup, and so runs on chunks of any encoding.
  bool IsDirect(const ExpressionPtr& expression) { return TraitsOf(expression).is_direct; }

 private:
  struct Traits {
    static constexpr size_t kNoColumn = SIZE_MAX;
    static constexpr size_t kManyColumns = SIZE_MAX - 1;

    size_t column = kNoColumn;
    bool is_direct = true;
  };
  struct Known {
    gpu::Range bounds;
    bool may_be_null = true;
  };

  Traits TraitsOf(const ExpressionPtr& expression);
  Known KnownOf(const ExpressionPtr& expression) const;
  uint32_t InputOf(const InputSource& source);

  gpu::NodeId LowerAnew(const ExpressionPtr& expression);
  gpu::NodeId LowerOnStrings(const Expression& expression);

  void FindSources(const ExpressionPtr& expression, std::vector<ExpressionPtr>& sources);
  NumberingPtr TryNumbering(const NumberingRequest& request);
  NumberingPtr NumberingOf(std::span<const ExpressionPtr> expressions);
  gpu::NodeId LowerNumbers(const ExpressionPtr& expression, const NumberingPtr& numbering);

  const PrunedScan& scan_;
  Purpose purpose_;
  NodeList nodes_;
  std::vector<InputSource> inputs_;
  std::unordered_map<ExpressionPtr, Traits> traits_;
  std::unordered_map<ExpressionPtr, gpu::NodeId> lowered_;
  std::vector<std::pair<std::vector<ExpressionPtr>, NumberingPtr>> numberings_;  // By sources.
};

}  // namespace drumlin::lowering
