#include "report/measurement/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/figures.h"

namespace drumlin::report {
namespace {

std::string ThreeDigits(double value) {
  return fmt::format("{:.{}f}", value,
                     value < 0.9995  ? 3
                     : value < 9.995 ? 2
                     : value < 99.95 ? 1
                                     : 0);
}

std::string BareRatio(double ratio) {
  if (!IsFigure(ratio)) return std::string(kNoFigure);
  if (ratio == 0) return "0";
  if (ratio < 0.001) return "<0.001";
  return ratio >= 0.0995 && ratio < 1 ? fmt::format("{:.2f}", ratio) : ThreeDigits(ratio);
}

}  // namespace

std::vector<Phase> TimedPhases(const Measurement& measurement) {
  if (measurement.is_cold) return {kCold, kWarm};
  return {kWarm};
}

const MeasuredShape* Scope::shape() const {
  return shape_ ? &measurement_.shapes.at(*shape_) : nullptr;
}

const Performance& Scope::Of(size_t table) const {
  const MeasuredTable& measured = measurement_.tables.at(table);
  return shape_ ? measured.shapes.at(*shape_) : measured.overall;
}

const MeasureVerdict& Scope::VerdictOf(const Phase& phase) const {
  return shape_ ? shape()->*phase.shape_verdict : measurement_.*phase.verdict;
}

std::string Scope::Size() const {
  const uint64_t queries = shape_ ? shape()->queries : measurement_.queries.size();
  std::string size = FormatCount(queries) + (queries == 1 ? " query" : " queries");
  if (shape_) size += ", " + FormatPercent(shape()->weight_share) + " of the weight";
  return size;
}

std::vector<Scope> ShapeScopes(const Measurement& measurement, size_t most) {
  std::vector<Scope> scopes;
  if (measurement.shapes.size() < 2) return scopes;
  for (size_t shape = 0; shape < std::min(measurement.shapes.size(), most); ++shape) {
    scopes.emplace_back(measurement, shape);
  }
  return scopes;
}

std::string Outcome(const Measurement& measurement, const MeasureVerdict& verdict) {
  if (verdict.winner) return measurement.tables.at(*verdict.winner).name + " wins";
  switch (verdict.finding) {
    case MeasureFinding::kAnswersDiffer:
      return "answers differ";
    case MeasureFinding::kNotCold:
      return "not cold";
    case MeasureFinding::kNotCompared:
      return "not compared";
    default:
      return "tie";
  }
}

bool TriedCold(const Measurement& measurement) {
  return measurement.is_cold || measurement.cold.finding == MeasureFinding::kNotCold ||
         std::ranges::any_of(measurement.tables, [](const MeasuredTable& table) {
           return table.resident_fraction.has_value();
         });
}

std::string FormatTime(double milliseconds) {
  if (!IsFigure(milliseconds)) return std::string(kNoFigure);
  return milliseconds < 999.5 ? ThreeDigits(milliseconds) + " ms"
                              : ThreeDigits(milliseconds / 1000) + " s";
}

std::string FormatRatio(double ratio) { return BareRatio(ratio) + (IsFigure(ratio) ? "×" : ""); }

std::string FormatInterval(const Estimate& ratio) {
  if (!IsFigure(ratio.low) || !IsFigure(ratio.high)) return std::string(kNoFigure);
  return BareRatio(ratio.low) + "–" + BareRatio(ratio.high);
}

std::string FormatSpread(double spread) {
  return IsFigure(spread) ? fmt::format("{:.0f}%", spread * 100) : std::string(kNoFigure);
}

std::string PartitionsScanned(const Performance& performance) {
  return FormatCount(performance.partitions_scanned) + " of " +
         FormatCount(performance.partitions_total);
}

std::string BytesRatio(const Scope& scope, size_t table) {
  const auto first = static_cast<double>(scope.Of(0).bytes_scanned);
  if (table == 0 || first == 0) return "";
  return FormatRatio(static_cast<double>(scope.Of(table).bytes_scanned) / first);
}

std::string Processor(const Machine& machine) {
  return fmt::format(
      "{}, {} on {}, {}{}", machine.cpu.empty() ? "an unknown processor" : machine.cpu,
      FormatCount(machine.threads, "thread"), FormatCount(machine.cores, "core"),
      machine.simd_target, machine.device == "cpu" ? "" : ", device " + machine.device);
}

std::string Describe(const Measurement& measurement, const AnswerDifference& difference) {
  return fmt::format("{}, the query on line {}: {}", measurement.tables.at(difference.table).name,
                     measurement.queries.at(difference.query).line, difference.detail);
}

}  // namespace drumlin::report
