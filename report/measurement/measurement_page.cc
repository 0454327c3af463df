#include "drumlin/report.h"
#include "report/measurement/sections.h"
#include "report/page/fragment.h"

namespace drumlin {
namespace {

report::Page PageOf(const Measurement& measurement) {
  std::string names;
  for (const MeasuredTable& table : measurement.tables) {
    if (!table.is_built) names += (names.empty() ? "" : ", ") + table.name;
  }
  return {.kind = "Measurement",
          .subject = names,
          .opening = report::Opening(measurement),
          .sections = {report::DifferencesSection(measurement), report::ScansSection(measurement),
                       report::TimesSection(measurement), report::RatiosSection(measurement),
                       report::ShapesSection(measurement), report::EvictionSection(measurement),
                       report::BasisSection(measurement)},
          .footer = report::Markup(
              "Made by <code>drumlin measure</code>, which changed no table. This file needs no "
              "network. It holds names, SQL and the command as it was typed.")};
}

}  // namespace

std::string ToHtml(const Measurement& measurement) { return Render(PageOf(measurement)); }

std::string ToHtmlFragment(const Measurement& measurement) {
  return RenderFragment(PageOf(measurement));
}

}  // namespace drumlin
