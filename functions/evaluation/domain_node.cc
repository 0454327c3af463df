// A function of one coded column: computed once for each code, then looked up.
#include <algorithm>

#include "functions/evaluation/node.h"
#include "kernels/chunk.h"
#include "kernels/lookup_table.h"

namespace drumlin::evaluation {
namespace {

// Entries are read in order, and a row finds its value anywhere among them, which costs this much
// more.
constexpr size_t kEntriesPerRow = 4;

class DomainNode final : public Node {
 public:
  DomainNode(const Scope& scope, ExpressionPtr expression, size_t column, Node* direct)
      : Node(scope), expression_(std::move(expression)), column_(column), direct_(direct) {}

 private:
  Vector Compute() override {
    if (!HasTable()) return direct_->Evaluate();
    return results_->Fetch(input().ReadPlaces(column_).As<uint32_t>(), rows(), buffer());
  }

  // The table is built once the rows of a chunk have cost as much as it will, which bounds the loss
  // where few rows follow.
  bool HasTable() {
    const std::shared_ptr<const Chunk>* chunk = input().ChunkOf(column_);
    if (chunk == nullptr) return false;
    if (*chunk != chunk_) {
      chunk_ = *chunk;
      results_.reset();
      rows_until_table_ = chunk_->DomainSize() <= chunk_->rows() / 2
                              ? chunk_->DomainSize() / kEntriesPerRow
                              : SIZE_MAX;
    }
    if (results_ || rows_until_table_ == SIZE_MAX) return results_.has_value();
    rows_until_table_ -= std::min(rows_until_table_, CountRows(active()));
    if (rows_until_table_ > 0) return false;
    rows_until_table_ = SIZE_MAX;
    if (std::optional<Column> results = TryEvaluateOver(expression_, column_, chunk_->Domain())) {
      results_.emplace(std::move(*results));
    }
    return results_.has_value();
  }

  ExpressionPtr expression_;
  size_t column_;
  Node* direct_;
  std::shared_ptr<const Chunk> chunk_;
  size_t rows_until_table_ = SIZE_MAX;  // SIZE_MAX if none is to be built.
  std::optional<LookupTable> results_;
};

}  // namespace

NodePtr NewDomainNode(const Scope& scope, ExpressionPtr expression, size_t column, Node* direct) {
  return std::make_unique<DomainNode>(scope, std::move(expression), column, direct);
}

}  // namespace drumlin::evaluation
