// The verdict, its few figures, and what a reader who goes no further must know.
#include <algorithm>

#include "report/advice/sections.h"
#include "report/advice/wording.h"
#include "report/figures.h"
#include "report/page/charts.h"
#include "report/quotes.h"
#include "report/text.h"

namespace drumlin::report {
namespace {

// Names of more than this would make over two lines of the largest type.
constexpr size_t kShortHeadlineColumns = 56;

Html Headline(const Advice& advice) {
  const Candidate* best = Recommended(advice);
  const size_t columns = DisplayWidth(advice.table) + (best ? DisplayWidth(best->key) : 0);
  const Html table = Markup("<bdi>{}</bdi>", advice.table);
  return Markup("<h1 class=\"{}\">{}</h1>\n", columns > kShortHeadlineColumns ? "long" : "short",
                best ? Markup(R"(Cluster {} by <code class="good">{}</code>)", table, best->key)
                     : Markup("Keep {} as it is", table));
}

Html Comparison(const Advice& advice) {
  const auto bar = [](Html name, double fraction, bool is_advised) {
    return NamedBar{std::move(name), fraction, FormatPercent(fraction),
                    is_advised ? Tone::kGood : Tone::kPlain};
  };
  const bool clusters = Recommended(advice) != nullptr;
  std::vector<NamedBar> bars = {
      bar(Html::Text(kBaselineName), advice.baseline.scanned_fraction, !clusters)};
  if (!advice.candidates.empty()) {
    const Candidate& first = advice.candidates.front();
    const Html key = Code(CutToWidth(EscapeControls(first.key), kShortHeadlineColumns));
    bars.push_back(bar(clusters ? Html::Text("With this key") : Markup("Best key, {}", key),
                       first.score.scanned_fraction, clusters));
  }
  bars.push_back(bar(Html::Text(kFloorName), advice.floor_fraction, false));
  return Markup(
      R"(<div class="padded"><p><b>Share of the table that a query scans</b><small>Weighted mean over the whole workload</small></p>{}</div>)",
      Bars(bars));
}

Html Costs(const Advice& advice, const Candidate& first) {
  return Tiles({{Recommended(advice) ? "A query then reads" : "With that key, a query reads",
                 Html::Text(FormatEstimatedBytes(first.score.bytes_scanned)),
                 FormatEstimatedBytes(advice.baseline.bytes_scanned) + " now"},
                {"First rewrite", Html::Text(FormatBytes(first.rewrite_bytes)),
                 "Depth " + DepthChange(first)},
                {"Upkeep a day", Html::Text(FormatEstimatedBytes(first.upkeep_bytes_per_day)),
                 FormatEstimatedBytes(first.retained_bytes) + " of history retained"},
                {"Payback", Html::Text(Payback(first)),
                 first.saved_bytes_per_day > 0
                     ? FormatEstimatedBytes(first.saved_bytes_per_day) + " less scanned a day"
                     : "No scans saved"}});
}

Html Evidence(const Advice& advice, const Candidate& first) {
  const bool is_advised = Recommended(advice) != nullptr;
  const std::string_view key = is_advised ? "the key" : "the best key";
  Html points;
  if (const auto& verified = first.score.verified) {
    points += Point(
        verified->confirms ? Tone::kGood : Tone::kWarning,
        Markup(
            R"(<a href="#verified">{}</a>: a copy built with {} scans {}, against {} predicted.)",
            verified->confirms ? "Verified" : "Not confirmed", key,
            FormatPercent(verified->scanned_fraction),
            FormatPercent(first.score.scanned_fraction)));
  }
  if (advice.held_out_queries > 0) {
    const Estimate& later = first.score.held_out_fraction;
    points += Point(Tone::kPlain,
                    Markup("The later {} of the {} queries had no part in the choice. On them {} "
                           "scans {}, with a 95% interval of {}.",
                           FormatCount(advice.held_out_queries), FormatCount(advice.queries), key,
                           FormatPercent(later.value), FormatPercentRange(later.low, later.high)));
  }
  if (!is_advised) return points;
  if (const auto ties = std::ranges::count_if(advice.candidates, &Candidate::ties_with_best)) {
    points +=
        Point(Tone::kPlain, Markup(R"(This workload cannot tell it from <a href="#keys">{}</a>.)",
                                   FormatCount(ties, "other key")));
  }
  if (const std::string worse = WorseShapes(advice, first); !worse.empty()) {
    points += Point(Tone::kWarning,
                    Markup(R"(<a href="#shapes">Some queries scan more</a>: {}.)", worse));
  }
  for (const std::string& warning : first.warnings) {
    points += Point(Tone::kWarning, Html::Text(warning));
  }
  return points;
}

}  // namespace

Html Opening(const Advice& advice) {
  Html card = Comparison(advice);
  Html points;
  if (!advice.candidates.empty()) {
    card += Costs(advice, advice.candidates.front());
    points = Evidence(advice, advice.candidates.front());
  }
  points += SkippedWarning(advice.skipped);
  return Markup("{}<p>{}</p>\n<div class=\"card\">{}</div>\n{}", Headline(advice), advice.reason,
                card, points.empty() ? Html() : Markup("<ul class=\"points\">{}</ul>\n", points));
}

}  // namespace drumlin::report
