// How a table's partitions overlap under one key: the figures, the ranges and the depths.
#include <algorithm>

#include "drumlin/report.h"
#include "report/clustering/wording.h"
#include "report/figures.h"
#include "report/page/charts.h"
#include "report/page/fragment.h"
#include "report/quotes.h"
#include "report/text.h"

namespace drumlin {
namespace report {
namespace {

// Names of more than this would make over two lines of the largest type.
constexpr size_t kShortHeadlineColumns = 48;

Html Headline(const ClusteringReport& report) {
  const size_t columns = DisplayWidth(report.table) + DisplayWidth(report.key);
  return Markup("<h1 class=\"{}\">Clustering of <bdi>{}</bdi> by {}</h1>\n",
                columns > kShortHeadlineColumns ? "long" : "short", report.table, Code(report.key));
}

Html Finding(const ClusteringDepth& depth) {
  if (depth.partitions == 0) return Markup("There is no partition to measure.");
  if (depth.partitions == 1) return Markup("One partition has nothing to overlap with.");
  return Markup(
      "On average, a lookup of one key opens <b>{} of {}</b> and skips {} of them.",
      FormatMean(depth.average_lookup_partitions), FormatCount(depth.partitions, "partition"),
      FormatPercent(1 - depth.average_lookup_partitions / static_cast<double>(depth.partitions)));
}

Html Ranges(const ClusteringReport& report) {
  if (report.ranges.empty()) return {};
  const size_t lines = std::min(report.ranges.size(), kMostDrawnRanges);
  const uint64_t partitions = report.depth.partitions;
  const std::string drawn =
      lines < partitions ? fmt::format(" {} of {} are drawn.", lines, FormatCount(partitions)) : "";
  // So few partitions have a low depth in any order.
  const bool is_sorted = partitions > kSortedDepth && report.depth.average_depth <= kSortedDepth;
  return Markup(
      R"(<figure class="padded"><p><b>Key ranges</b><small>Each line is a partition, from its lowest key to its highest. A staircase is cheap to search, and a block is costly.{}</small></p>{}</figure>)",
      drawn,
      DrawRanges(report.ranges, is_sorted ? Tone::kGood : Tone::kPlain,
                 "The key range of each partition"));
}

Html Figures(const ClusteringDepth& depth) {
  return Tiles(
      {{"Average depth", Html::Text(FormatMean(depth.average_depth)), "1 or 2 if sorted"},
       {"Average overlaps", Html::Text(FormatMean(depth.average_overlaps)),
        "others that each meets"},
       {"Constant", Html::Text(FormatCount(depth.constant_partitions)), "hold only one key"},
       {"Isolated", Html::Text(FormatCount(depth.isolated_partitions)), "meet no other"}});
}

Html Opening(const ClusteringReport& report) {
  Html opening = Markup("{}<p>{}</p>\n", Headline(report), Finding(report.depth));
  if (report.depth.partitions > 0) {
    opening += Markup("<div class=\"card\">{}{}</div>\n", Ranges(report), Figures(report.depth));
  }
  return opening += NotesAndSkipped(report.notes, {});
}

Section DepthSection(const ClusteringDepth& depth) {
  Section section{"depths", "Depths", "Partitions by depth",
                  Markup("A partition's depth is the most ranges that pile up on one key within "
                         "its own. A few deep partitions among shallow ones are often recent "
                         "loads.")};
  const std::vector<DepthBucket> buckets = BucketsOf(depth);
  if (buckets.empty()) return section;
  const uint64_t most = std::ranges::max(buckets, {}, &DepthBucket::partitions).partitions;
  std::vector<NamedBar> bars;
  bars.reserve(buckets.size());
  for (const DepthBucket& bucket : buckets) {
    const bool is_good = bucket.partitions > 0 && bucket.last <= kSortedDepth;
    bars.push_back({Markup("Depth {}", bucket.label()),
                    static_cast<double>(bucket.partitions) / static_cast<double>(most),
                    FormatCount(bucket.partitions), is_good ? Tone::kGood : Tone::kPlain});
  }
  section.body =
      Markup("<figure class=\"card padded\"><p><b>Partitions</b></p>{}</figure>\n", Bars(bars));
  return section;
}

Section TermsSection() {
  const auto term = [](std::string name, std::string_view meaning) {
    return Fact{std::move(name), Html::Text(meaning)};
  };
  return {
      "terms", "Terms", "What the figures mean",
      Markup("A query skips a partition whose range rules it out, so it skips the most where "
             "ranges do not overlap. In Parquet, a partition is a row group or a file."),
      FactList({term("Depth", "How many ranges pile up on one key. The rule is Snowflake-style."),
                term("Overlaps", "How many other partitions' ranges a partition meets."),
                term("Constant", "All its rows have one key, so sorting cannot improve it."),
                term("Isolated", "Its range meets no other, so a lookup there opens it alone.")})};
}

Page PageOf(const ClusteringReport& report) {
  return {.kind = "Clustering depth",
          .subject = report.table,
          .opening = Opening(report),
          .sections = {DepthSection(report.depth), TermsSection()},
          .footer = Markup("Made by <code>drumlin clustering</code>, which changed no table. This "
                           "file needs no network. It holds names and key values from the table.")};
}

}  // namespace
}  // namespace report

std::string ToHtml(const ClusteringReport& report) { return Render(report::PageOf(report)); }

std::string ToHtmlFragment(const ClusteringReport& report) {
  return RenderFragment(report::PageOf(report));
}

}  // namespace drumlin
