// The verdicts, what each layout scans, and what a reader who goes no further must know.
#include <algorithm>

#include "report/figures.h"
#include "report/measurement/sections.h"
#include "report/measurement/wording.h"
#include "report/page/charts.h"
#include "report/quotes.h"
#include "report/text.h"

namespace drumlin::report {
namespace {

constexpr size_t kNameColumns = 80;
// A name of more than this would make over two lines of the largest type.
constexpr size_t kShortHeadlineColumns = 32;

Html Headline(const Measurement& measurement) {
  size_t columns = 0;
  const auto name = [&](size_t table) {
    columns += DisplayWidth(measurement.tables.at(table).name);
    return Markup(R"(<code class="good">{}</code>)", measurement.tables[table].name);
  };
  const std::optional<size_t> cold = measurement.cold.winner;
  const std::optional<size_t> warm = measurement.warm.winner;
  Html text;
  if (!measurement.differences.empty()) {
    text = Markup("The layouts give different answers");
  } else if (measurement.tables.size() == 1) {
    text = Markup("{}, measured alone", name(0));
  } else if (cold && cold == warm) {
    text = Markup("{} wins, cold and warm", name(*cold));
  } else if (cold && warm) {
    text = Markup("{} wins cold, and {} warm", name(*cold), name(*warm));
  } else if (cold) {
    text = Markup("{} wins cold; warm is a tie", name(*cold));
  } else if (warm) {
    text = Markup("{} wins warm{}", name(*warm), measurement.is_cold ? "; cold is a tie" : "");
  } else {
    text = Html::Text(measurement.is_cold ? "A tie, cold and warm" : "A tie when warm");
  }
  return Markup("<h1 class=\"{}\">{}</h1>\n", columns > kShortHeadlineColumns ? "long" : "short",
                text);
}

// Bars of one count, which the greatest `whole` would fill. The least stand out, unless all are
// equal.
Html Counts(const Measurement& measurement, std::string_view title, uint64_t Performance::* count,
            uint64_t Performance::* whole, std::string (*format)(const Performance&)) {
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  uint64_t full = 1;
  for (const MeasuredTable& table : measurement.tables) {
    least = std::min(least, table.overall.*count);
    most = std::max(most, table.overall.*count);
    full = std::max(full, table.overall.*whole);
  }
  std::vector<NamedBar> bars;
  for (const MeasuredTable& table : measurement.tables) {
    const uint64_t value = table.overall.*count;
    bars.push_back({ShortName(table), static_cast<double>(value) / static_cast<double>(full),
                    format(table.overall),
                    value == least && least < most ? Tone::kGood : Tone::kPlain});
  }
  return Markup("<div><p><b>{}</b><small>Over {}, each taken once</small></p>{}</div>", title,
                Scope(measurement).Size(), Bars(bars));
}

Fact VerdictTile(const Measurement& measurement, const Phase& phase) {
  const MeasureVerdict& verdict = measurement.*phase.verdict;
  const std::string label(phase.title);
  if (verdict.winner) {
    const MeasuredTable& table = measurement.tables.at(*verdict.winner);
    return {label, Html::Text(FormatTime((table.overall.*phase.timing).median_ms)),
            "a query, on " + CutToWidth(EscapeControls(table.name), kNameColumns)};
  }
  if (measurement.tables.size() == 1) {
    const Timing& timing = measurement.tables[0].overall.*phase.timing;
    if (!timing.runs_ms.empty())
      return {label, Html::Text(FormatTime(timing.median_ms)), "a query"};
  }
  std::string outcome = Outcome(measurement, verdict);
  outcome[0] = static_cast<char>(outcome[0] - 'a' + 'A');
  return {label, Html::Text(outcome), ""};
}

Html Summary(const Measurement& measurement) {
  const size_t differences = measurement.differences.size();
  const bool is_alone = measurement.tables.size() == 1;
  return Tiles({VerdictTile(measurement, kCold),
                VerdictTile(measurement, kWarm),
                {"Answers",
                 Html::Text(differences > 0 ? "Differ"
                            : is_alone      ? "Not compared"
                                            : "None differ"),
                 differences > 0 ? "in " + FormatCount(differences, "case")
                                 : "on " + FormatCount(measurement.tables.size(), "layout")},
                {"Runs", Html::Text(FormatCount(measurement.runs)),
                 measurement.is_cold ? "cold, and as many warm" : "warm"}});
}

Html Reasons(const Measurement& measurement) {
  Html points;
  for (const Phase& phase : {kCold, kWarm}) {
    const MeasureVerdict& verdict = measurement.*phase.verdict;
    const bool warns = verdict.finding == MeasureFinding::kNotCold ||
                       verdict.finding == MeasureFinding::kAnswersDiffer;
    points += Point(verdict.winner ? Tone::kGood
                    : warns        ? Tone::kWarning
                                   : Tone::kPlain,
                    Markup("<b>{}:</b> {}", phase.title, verdict.reason));
  }
  points += SkippedWarning(measurement.skipped);
  return Markup("<ul class=\"points\">{}</ul>\n", points);
}

}  // namespace

Html ShortName(const MeasuredTable& table) {
  return Code(CutToWidth(EscapeControls(table.name), kNameColumns));
}

Html Opening(const Measurement& measurement) {
  const auto bytes = [](const Performance& each) { return FormatBytes(each.bytes_scanned); };
  return Markup("{}<div class=\"card\"><div class=\"padded counts\">{}{}</div>{}</div>\n{}",
                Headline(measurement),
                Counts(measurement, "Partitions scanned", &Performance::partitions_scanned,
                       &Performance::partitions_total, PartitionsScanned),
                Counts(measurement, "Bytes scanned", &Performance::bytes_scanned,
                       &Performance::bytes_scanned, bytes),
                Summary(measurement), Reasons(measurement));
}

}  // namespace drumlin::report
