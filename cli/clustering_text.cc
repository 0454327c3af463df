#include "cli/clustering_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/quantities.h"
#include "report/clustering/wording.h"

namespace drumlin::cli {
namespace {

using report::DepthBucket;
using report::FormatMean;

constexpr size_t kLineWidth = 80;
constexpr size_t kHistogramWidth = 40;
constexpr size_t kPictureRows = 12;
// Room for a timestamp.
constexpr size_t kMostLabelWidth = 19;
constexpr size_t kMostPictureWidth = 60;

std::string Repeat(std::string_view piece, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += piece;
  return text;
}

std::string Padding(std::string_view text, size_t width) {
  return Repeat(" ", width - DisplayWidth(text));
}

std::string Figures(const ClusteringDepth& depth, std::string_view noun, const Painter& painter) {
  struct Figure {
    std::string_view label;
    std::string value;
    std::string meaning;
  };
  const double share = depth.average_lookup_partitions / static_cast<double>(depth.partitions);
  const std::vector<Figure> figures = {
      {"Average depth", FormatMean(depth.average_depth),
       "ranges that pile up on one key; 1 or 2 if sorted"},
      {"Average overlaps", FormatMean(depth.average_overlaps),
       fmt::format("other {}s that each one meets", noun)},
      {"A lookup opens", FormatMean(depth.average_lookup_partitions),
       fmt::format("of the {}s, or {}", noun,
                   share < 0.001 ? "under 0.1%" : fmt::format("{:.1f}%", share * 100))},
      {"Constant", FormatCount(depth.constant_partitions), "with one key in all their rows"},
      {"Isolated", FormatCount(depth.isolated_partitions), "whose range meets no other"}};
  size_t width = 0;
  for (const Figure& figure : figures) width = std::max(width, figure.value.size());
  std::string text;
  for (const Figure& figure : figures) {
    text += fmt::format("  {:<16}  {}{}  {}\n", figure.label, Padding(figure.value, width),
                        painter.Bold(figure.value), painter.Dim(figure.meaning));
  }
  return text;
}

std::string Histogram(const ClusteringDepth& depth, const Painter& painter) {
  const std::vector<DepthBucket> buckets = report::BucketsOf(depth);
  const uint64_t most = std::ranges::max(buckets, {}, &DepthBucket::partitions).partitions;
  size_t label_width = 0;
  for (const DepthBucket& bucket : buckets)
    label_width = std::max(label_width, bucket.label().size());
  std::string text;
  for (const DepthBucket& bucket : buckets) {
    const std::string figures =
        fmt::format("  {:>{}}  {:>{}}", bucket.label(), label_width, FormatCount(bucket.partitions),
                    FormatCount(most).size());
    const std::string bar = Repeat("█", (bucket.partitions * kHistogramWidth + most - 1) / most);
    text += bar.empty() ? painter.Dim(figures)
                        : figures + "  " +
                              (bucket.last <= report::kSortedDepth ? painter.Green(bar)
                                                                   : painter.Yellow(bar));
    text += "\n";
  }
  return text;
}

std::string RangeBar(const DrawnRange& range, size_t width, const Painter& painter) {
  const auto place = [&](double share) {
    return static_cast<size_t>(std::lround(share * static_cast<double>(width)));
  };
  const size_t begin = std::min(place(range.begin), width - 1);
  const size_t end = std::clamp(place(range.end), begin + 1, width);
  return painter.Dim(Repeat("·", begin)) + Repeat("━", end - begin) +
         painter.Dim(Repeat("·", width - end));
}

std::string Picture(const std::vector<DrawnRange>& ranges, const Painter& painter) {
  std::vector<DrawnRange> shown(std::min(ranges.size(), kPictureRows));
  size_t lo_width = 0;
  size_t hi_width = 0;
  for (size_t i = 0; i < shown.size(); ++i) {
    DrawnRange& range = shown[i];
    range = ranges[i * (ranges.size() - 1) / std::max<size_t>(shown.size() - 1, 1)];
    range.lo = CutToWidth(EscapeControls(range.lo), kMostLabelWidth);
    range.hi = CutToWidth(EscapeControls(range.hi), kMostLabelWidth);
    lo_width = std::max(lo_width, DisplayWidth(range.lo));
    hi_width = std::max(hi_width, DisplayWidth(range.hi));
  }
  const size_t width = std::min(kMostPictureWidth, kLineWidth - lo_width - hi_width - 6);
  std::string text;
  for (const DrawnRange& range : shown) {
    text += fmt::format("  {}{}  {}  {}\n", Padding(range.lo, lo_width), range.lo,
                        RangeBar(range, width, painter), range.hi);
  }
  return text;
}

// Its later lines stand `indent` from the margin.
std::string Paragraph(std::string_view text, size_t indent) {
  const std::vector<std::string> lines = report::Wrap(EscapeControls(text), kLineWidth - indent);
  return fmt::to_string(fmt::join(lines, "\n" + std::string(indent, ' ')));
}

}  // namespace

std::string ClusteringText(const ClusteringReport& report, std::string_view noun,
                           const Painter& painter) {
  const ClusteringDepth& depth = report.depth;
  const std::string title =
      fmt::format("{}: {} by ({})", report.table, FormatCount(depth.partitions, noun), report.key);
  std::string text = painter.Bold(Paragraph(title, 0)) + "\n";
  if (depth.partitions > 0) {
    text += "\n" + Figures(depth, noun, painter);
    text += fmt::format("\n{}{}\n{}", painter.Bold("Depth"),
                        painter.Dim(fmt::format(", and the {}s that have it", noun)),
                        Histogram(depth, painter));
  }
  if (!report.ranges.empty()) {
    const size_t shown = std::min(report.ranges.size(), kPictureRows);
    const std::string which = shown < depth.partitions
                                  ? fmt::format(" ({} of {})", shown, FormatCount(depth.partitions))
                                  : "";
    text += fmt::format("\n{}{}\n{}", painter.Bold("Key ranges"),
                        painter.Dim(which + ", across all rows in key order"),
                        Picture(report.ranges, painter));
  }
  if (!report.notes.empty()) text += "\n";
  constexpr std::string_view kLabel = "note: ";
  for (const std::string& note : report.notes) {
    text += painter.Yellow(kLabel) + Paragraph(note, kLabel.size()) + "\n";
  }
  return text;
}

}  // namespace drumlin::cli
