#include "engine/advice/verification.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "layout/advice/first_rewrite.h"
#include "layout/advice/ranking.h"
#include "layout/depth.h"
#include "layout/partition_ranges.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// Near 0, no prediction is held to a share of the true figure.
constexpr double kAbsoluteTolerance = 0.01;

class LayoutBuilder {
 public:
  LayoutBuilder(StatementRun& run, const advisor::Question& question, const BuildingSite& site,
                uint64_t partition_rows, double scale)
      : run_(run),
        question_(question),
        site_(site),
        replay_(question.queries),
        queries_(question.queries, 0, question.queries.size()),
        partition_rows_(partition_rows),
        scale_(scale) {}

  TableCopy Build(const ClusteringKey* key,
                  const std::function<void(const WriteProgress&)>& on_progress) const {
    TableOptions options = site_.table->definition().options;
    options.partition_rows = partition_rows_;
    return BuildCopy(run_, site_, question_.table, options, key, on_progress);
  }

  // Whether RECLUSTER would leave the bounds of its partitions, where a copy would be cut anew.
  bool IsInOrder(const TableSnapshot& table, const ClusteringKey& key) const {
    if (key.needs_ranks()) return false;
    const KeyRanges ranges = RangesOf(table, key, {.cancelled = question_.model.cancelled}).ranges;
    return advisor::FirstRewriteOf(ranges, table, key, partition_rows_).is_in_order();
  }

  // `key` is null for the baseline, and otherwise has its ranks.
  Verification Measure(const TableSnapshot& table, uint64_t stored_bytes, const ClusteringKey* key,
                       double predicted) const {
    const advisor::QueryCosts costs = replay_.OnTable(table);
    const double actual = std::min(queries_.Mean(costs.fractions), 1.0);
    Verification verified{
        .scanned_fraction = actual,
        .bytes_scanned = queries_.Mean(costs.bytes) * scale_,
        .partitions = table.zones().size(),
        .stored_bytes = static_cast<uint64_t>(static_cast<double>(stored_bytes) * scale_),
        .confirms = std::abs(predicted - actual) <=
                    std::max(advisor::kRelativeTolerance * actual, kAbsoluteTolerance)};
    if (key != nullptr) {
      const RangeOptions exact{.exact = true, .cancelled = question_.model.cancelled};
      verified.average_depth = MeasureDepth(RangesOf(table, *key, exact).ranges).average_depth;
    }
    return verified;
  }

 private:
  StatementRun& run_;
  const advisor::Question& question_;
  const BuildingSite& site_;
  const advisor::Replay replay_;
  const advisor::QuerySet queries_;
  const uint64_t partition_rows_;
  const double scale_;  // The rows that are modelled for each that is there.
};

// Measures the table as it lies, for each candidate in whose order that is.
void VerifyInPlace(const LayoutBuilder& builder, const TableSnapshot& table, uint64_t stored_bytes,
                   std::span<const ClusteringKey> keys, std::span<Candidate> candidates) {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!builder.IsInOrder(table, keys[i])) continue;
    LayoutScore& score = candidates[i].score;
    score.verified = builder.Measure(table, stored_bytes, &keys[i], score.scanned_fraction);
  }
}

// The first candidate has been verified.
bool GainIsReal(const Advice& advice) {
  const LayoutScore& baseline = advice.baseline;
  return advisor::IsClearGain(
      baseline.verified ? baseline.verified->scanned_fraction : baseline.scanned_fraction,
      advice.candidates[0].score.verified->scanned_fraction);
}

}  // namespace

void Verify(StatementRun& run, const advisor::Question& question, const BuildingSite& site,
            size_t count, const std::function<void(double)>& on_progress, Advice& advice) {
  count = std::min(count, advice.candidates.size());
  const auto rows = static_cast<double>(RowCount(question.table));
  if (rows == 0) return;
  const double scale = static_cast<double>(advice.rows) / rows;
  const auto partition_rows = static_cast<uint64_t>(
      std::clamp(std::round(static_cast<double>(advice.partition_rows) / scale), 1.0, rows));
  if (scale > 1) {
    advice.notes.push_back(fmt::format(
        "Verifying builds as many partitions from the extract, of {} rows each. Those have "
        "narrower bounds and compress worse than the full table's, so they may prune more.",
        fmt::group_digits(partition_rows)));
  }

  const LayoutBuilder builder(run, question, site, partition_rows, scale);
  const auto layouts = static_cast<double>(count + (question.models_baseline ? 1 : 0));
  double finished = 0;
  const auto verify = [&](const ClusteringKey* key, LayoutScore& score) {
    TableCopy copy = builder.Build(key, [&](const WriteProgress& done) {
      on_progress((finished + static_cast<double>(done.rows) / rows) / layouts);
    });
    score.verified = builder.Measure(*copy.table, copy.table->summary().stored_bytes,
                                     copy.key ? &*copy.key : nullptr, score.scanned_fraction);
    ++finished;
    return std::move(copy.table);
  };
  std::vector<ClusteringKey> keys;
  for (const Candidate& candidate : std::span(advice.candidates).first(count)) {
    keys.push_back(candidate.is_current
                       ? *question.current_key
                       : ClusteringKey::Bind(candidate.key, question.table.schema()));
  }
  if (question.models_baseline) {
    const std::shared_ptr<const StoredTable> baseline = verify(nullptr, advice.baseline);
    VerifyInPlace(builder, *baseline, baseline->summary().stored_bytes, keys, advice.candidates);
  } else {
    VerifyInPlace(builder, question.table, question.stored_bytes, keys, advice.candidates);
  }
  for (size_t i = 0; i < count; ++i) {
    if (!advice.candidates[i].score.verified) verify(&keys[i], advice.candidates[i].score);
  }
  if (scale == 1 && advice.verdict == Verdict::kCluster && !GainIsReal(advice)) {
    advice.verdict = Verdict::kKeep;
    advice.reason =
        fmt::format("The gain that was predicted for {} did not show once it was built.",
                    advice.candidates[0].key);
  }
}

}  // namespace drumlin
