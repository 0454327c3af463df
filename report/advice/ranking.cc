// The candidates side by side: as a chart, as a table, and against what was built.
#include <algorithm>

#include "report/advice/sections.h"
#include "report/advice/wording.h"
#include "report/figures.h"
#include "report/page/charts.h"
#include "report/page/scatter.h"

namespace drumlin::report {
namespace {

// The first rewrite is much the same for every key. A month of upkeep sets them apart.
constexpr int kCostDays = 30;
constexpr size_t kLabelledKeys = 6;
constexpr size_t kListedKeys = 10;

bool IsRecommended(const Advice& advice, size_t position) {
  return &advice.candidates[position] == Recommended(advice);
}

std::string FormatPercentTick(double fraction) { return fmt::format("{:g}%", fraction * 100); }

std::string FormatBytesTick(double bytes) {
  std::string text = FormatEstimatedBytes(bytes);
  if (const size_t zero = text.find(".0 "); zero != std::string::npos) text.erase(zero, 2);
  return text;
}

Scatter::Point ChartPoint(const Advice& advice, size_t position, bool is_labelled) {
  const Candidate& candidate = advice.candidates[position];
  const Estimate scanned = ReportedFraction(advice, candidate.score);
  const double cost =
      static_cast<double>(candidate.rewrite_bytes) + kCostDays * candidate.upkeep_bytes_per_day;
  return {.x = cost,
          .y = scanned.value,
          .low = scanned.low,
          .high = scanned.high,
          .mark = is_labelled ? std::to_string(position + 1) : "",
          .name = candidate.key,
          .figures = fmt::format("scans {}, rewrites {}", FormatPercent(scanned.value),
                                 FormatEstimatedBytes(cost)),
          .highlighted = IsRecommended(advice, position)};
}

Html Unranked(std::string_view name) {
  return Markup(R"(<span class="named"><span>{}</span></span>)", name);
}

Html KeyCell(const Advice& advice, size_t position) {
  const Candidate& candidate = advice.candidates[position];
  Html badges = IsRecommended(advice, position) ? Badge(Tone::kGood, "advised") : Html();
  for (const std::string_view tag : Tags(candidate)) badges += Badge(Tone::kPlain, tag);
  return Markup(R"(<span class="named"><span class="rank">{}</span> <span>{}{}</span></span>)",
                position + 1, CodeList(candidate.key), badges);
}

Html Share(double fraction) {
  return Markup("<b>{}</b>{}", FormatPercent(fraction), Bar(fraction));
}

std::vector<Html> ScoreCells(const Advice& advice, Html name, const LayoutScore& score) {
  std::vector<Html> cells = {std::move(name), Share(score.scanned_fraction)};
  if (advice.held_out_queries > 0) {
    const Estimate& later = score.held_out_fraction;
    cells.push_back(
        WithDetail(FormatPercent(later.value), FormatPercentRange(later.low, later.high)));
  }
  cells.push_back(Html::Text(FormatEstimatedBytes(score.bytes_scanned)));
  return cells;
}

TableRow CandidateRow(const Advice& advice, size_t position) {
  const Candidate& candidate = advice.candidates[position];
  TableRow row{ScoreCells(advice, KeyCell(advice, position), candidate.score),
               ToneOf(advice, position)};
  row.cells.insert(row.cells.end(),
                   {WithDetail(FormatNumber(candidate.depth_after),
                               "from " + FormatNumber(candidate.depth_before)),
                    Html::Text(FormatBytes(candidate.rewrite_bytes)),
                    WithDetail(FormatEstimatedBytes(candidate.upkeep_bytes_per_day),
                               FormatEstimatedBytes(candidate.retained_bytes) + " held"),
                    Html::Text(Payback(candidate))});
  Html points;
  if (const std::string worse = WorseShapes(advice, candidate); !worse.empty()) {
    points += Point(Tone::kWarning, Markup("Worse: {}", worse));
  }
  for (const std::string& warning : candidate.warnings) {
    points += Point(Tone::kWarning, Html::Text(warning));
  }
  if (!points.empty()) row.remarks = Markup(R"(<ul class="points">{}</ul>)", points);
  return row;
}

Html RankingTable(const Advice& advice, std::string_view label, std::vector<TableRow> rows) {
  std::vector<Column> columns = {{"Key", "", false},
                                 {"Scanned", "all queries"},
                                 {"Later queries", "95% interval"},
                                 {"Read", "at today's sizes"},
                                 {"Depth", "once sorted"},
                                 {"Rewrite", "once"},
                                 {"Upkeep/day", "history held"},
                                 {"Payback", "time"}};
  if (advice.held_out_queries == 0) columns.erase(columns.begin() + 2);
  for (TableRow& row : rows) row.cells.resize(columns.size());
  return Table(label, columns, rows);
}

TableRow FloorRow(const Advice& advice) {
  TableRow row{{Unranked(kFloorName), Share(advice.floor_fraction)}};
  if (advice.held_out_queries > 0) row.cells.emplace_back();
  row.cells.push_back(Html::Text(FormatEstimatedBytes(advice.floor_bytes)));
  return row;
}

TableRow VerifiedRow(Html name, const LayoutScore& score, const Candidate* candidate) {
  const Verification& actual = *score.verified;
  const auto beside = [](const std::string& measured, const std::string& predicted) {
    return WithDetail(measured, predicted + " predicted");
  };
  const std::string depth = FormatNumber(actual.average_depth);
  return {{std::move(name), Html::Text(FormatPercent(score.scanned_fraction)),
           Markup("<b>{}</b>", FormatPercent(actual.scanned_fraction)),
           Html::Text(PredictionError(score)),
           Html::Text(FormatEstimatedBytes(actual.bytes_scanned)),
           candidate ? beside(depth, FormatNumber(candidate->depth_after)) : Html(),
           beside(FormatCount(actual.partitions), FormatCount(score.partitions)),
           actual.confirms ? Badge(Tone::kGood, "confirmed") : Badge(Tone::kWarning, "missed")}};
}

}  // namespace

Html RankedKey(const Advice& advice, size_t position) {
  return Markup(R"(<span class="rank">{}</span> {})", position + 1,
                Code(advice.candidates[position].key));
}

Tone ToneOf(const Advice& advice, size_t position) {
  return IsRecommended(advice, position) ? Tone::kGood : Tone::kPlain;
}

Section GainSection(const Advice& advice) {
  Section section{
      "gain", "Gain", "Gain against cost",
      Markup("Each dot is a key. The lower it lies, the less a query scans; the further "
             "left, the less the key costs to build and to keep up.")};
  const double baseline = ReportedFraction(advice, advice.baseline).value;
  Scatter chart{
      .description =
          "Share scanned against bytes rewritten, for each key. The ranked table has "
          "the figures.",
      .x = {fmt::format("Bytes rewritten in the first {} days", kCostDays), FormatBytesTick},
      .y = {"Share of the table scanned", FormatPercentTick},
      .upper = {baseline, fmt::format("{}: {}", kBaselineName, FormatPercent(baseline))},
      .lower = {advice.floor_fraction, "Floor: " + FormatPercent(advice.floor_fraction)}};
  const std::vector<size_t> labelled = NotableCandidates(advice, kLabelledKeys);
  for (size_t i = 0; i < advice.candidates.size(); ++i) {
    const Scatter::Point point = ChartPoint(advice, i, std::ranges::binary_search(labelled, i));
    if (!point.mark.empty() || point.y <= baseline) chart.points.push_back(point);
  }
  const Html drawing = Draw(chart);
  if (drawing.empty()) return section;
  section.body = Markup(
      "<figure>{}<figcaption>{}The floor is the share of rows that match, which no layout can "
      "beat. Numbered keys of nearly the same cost are set side by side, in order of "
      "cost.{}</figcaption></figure>\n",
      drawing,
      advice.held_out_queries > 0 ? "Shares are for the later queries, with 95% intervals. " : "",
      labelled.size() < chart.points.size()
          ? " Faint dots are the other keys that scan no more than now."
          : "");
  return section;
}

Section RankingSection(const Advice& advice) {
  Section section{
      "keys", "Keys", "The keys, ranked",
      Markup("{}A tie is a key that this workload cannot tell from the first. Depth is how many "
             "partitions overlap under the key.",
             advice.held_out_queries > 0
                 ? "The earlier queries chose the order, so the later ones are a fair test of it. "
                 : "")};
  if (advice.candidates.empty()) return section;
  const std::vector<size_t> notable = NotableCandidates(advice, kListedKeys);
  std::vector<TableRow> rows = {{ScoreCells(advice, Unranked(kBaselineName), advice.baseline)}};
  std::vector<TableRow> others;
  for (size_t i = 0; i < advice.candidates.size(); ++i) {
    (std::ranges::binary_search(notable, i) ? rows : others).push_back(CandidateRow(advice, i));
  }
  rows.push_back(FloorRow(advice));
  section.body = RankingTable(advice, "The best keys", rows);
  if (!others.empty()) {
    section.body += Disclosure(Html::Text(FormatCount(others.size(), "more key")),
                               RankingTable(advice, "The other keys", others));
  }
  return section;
}

Section VerificationSection(const Advice& advice) {
  Section section{"verified", "Verified", "Predicted beside actual",
                  Markup("These layouts were built on temporary copies, and the whole workload was "
                         "pruned against them. A prediction is confirmed if it lies within a tenth "
                         "of the actual share, or within one percentage point. {}",
                         kBuiltBytesRemark)};
  std::vector<TableRow> rows;
  if (advice.baseline.verified) {
    rows.push_back(VerifiedRow(Unranked(kBaselineName), advice.baseline, nullptr));
  }
  for (size_t i = 0; i < advice.candidates.size(); ++i) {
    const Candidate& candidate = advice.candidates[i];
    if (!candidate.score.verified) continue;
    rows.push_back(VerifiedRow(KeyCell(advice, i), candidate.score, &candidate));
  }
  if (rows.empty()) return section;
  section.body = Table(section.title,
                       {{"Key", "", false},
                        {"Predicted"},
                        {"Actual"},
                        {"Error"},
                        {"Read", "as built"},
                        {"Depth"},
                        {"Partitions"},
                        {"Result"}},
                       rows);
  return section;
}

}  // namespace drumlin::report
