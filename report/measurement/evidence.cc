// Why the figures can be trusted, or cannot: the answers, the eviction, and how they were taken.
#include "report/figures.h"
#include "report/measurement/sections.h"
#include "report/measurement/wording.h"
#include "report/page/charts.h"
#include "report/quotes.h"

namespace drumlin::report {

Section DifferencesSection(const Measurement& measurement) {
  if (measurement.differences.empty()) return {};
  std::vector<Advice::SkippedQuery> queries;
  queries.reserve(measurement.differences.size());
  for (const AnswerDifference& difference : measurement.differences) {
    queries.push_back(
        {measurement.queries.at(difference.query).sql, Describe(measurement, difference)});
  }
  return {"answers", "Answers", "Answers that differ",
          Markup("Each answer was compared with that of {}. Layouts that disagree do not do the "
                 "same work, so none wins.",
                 ShortName(measurement.tables.front())),
          QuotedQueries(queries)};
}

Section EvictionSection(const Measurement& measurement) {
  if (!TriedCold(measurement)) return {};
  std::vector<NamedBar> bars;
  for (const MeasuredTable& table : measurement.tables) {
    const std::optional<double> resident = table.resident_fraction;
    bars.push_back({ShortName(table), resident.value_or(0),
                    resident ? FormatPercent(*resident) : std::string(kNoFigure)});
  }
  const Html finding =
      measurement.is_cold
          ? Point(Tone::kGood,
                  Markup("Every eviction worked. A cache in the disk, in the host of a virtual "
                         "machine or in a remote store cannot be seen from here."))
          : Point(Tone::kWarning, Markup("<b>Not cold.</b> Files stayed in memory, as they do on "
                                         "tmpfs or while a process maps them, or in a disk cache "
                                         "that could not be emptied."));
  return {"cold", "Cold", measurement.is_cold ? "The evidence for cold" : "Why no run was cold",
          Markup("Before a cold query, Drumlin drops its own caches and asks the kernel to evict "
                 "the layout's files. It then counts the pages that are still in memory. On a "
                 "remote store, it empties its disk cache and counts what is left there."),
          Markup("<div class=\"card padded\"><p><b>Resident after eviction</b><small>The greatest "
                 "share of a layout's pages</small></p>{}</div>\n<ul class=\"points\">{}</ul>\n",
                 Bars(bars), finding)};
}

Section BasisSection(const Measurement& measurement) {
  const Machine& machine = measurement.machine;
  const auto fact = [](std::string label, const std::string& value, std::string detail) {
    return Fact{std::move(label), Html::Text(value), std::move(detail)};
  };
  Section section{
      "basis", "Basis", "What this rests on",
      Markup("Result reuse was off, and each table's version was pinned. The runs were interleaved "
             "in a random order, which the seed repeats."),
      FactList({fact("Processor", machine.cpu, machine.simd_target),
                fact("Threads", FormatCount(machine.threads),
                     "on " + FormatCount(machine.cores, "core")),
                fact("Memory", FormatBytes(machine.memory_bytes), ""),
                {"System", Code(machine.system)},
                fact("Drumlin", measurement.version, ""),
                fact("Seed", std::to_string(measurement.seed), ""),
                fact("Started", measurement.started_at,
                     "took " + FormatTime(measurement.elapsed_seconds * 1000)),
                fact("Workload", Scope(measurement).Size(),
                     FormatCount(measurement.shapes.size(), "shape"))})};
  if (!measurement.command.empty()) {
    section.body += Markup("<pre class=\"sql whole\">\n{}</pre>\n", measurement.command);
  }
  section.body += NotesAndSkipped(measurement.notes, measurement.skipped);
  return section;
}

}  // namespace drumlin::report
