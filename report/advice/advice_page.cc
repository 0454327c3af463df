#include "drumlin/report.h"
#include "report/advice/sections.h"
#include "report/page/fragment.h"

namespace drumlin {
namespace {

report::Page PageOf(const Advice& advice) {
  return {.kind = "Clustering advice",
          .subject = advice.table,
          .opening = report::Opening(advice),
          .sections = {report::GainSection(advice), report::RankingSection(advice),
                       report::VerificationSection(advice), report::ShapesSection(advice),
                       report::RangesSection(advice), report::DdlSection(advice),
                       report::BasisSection(advice)},
          .footer = report::Markup(
              "Made by <code>drumlin advise</code>, which changed no table. This file needs no "
              "network. It holds names, SQL and key values from the table.")};
}

}  // namespace

std::string ToHtml(const Advice& advice) { return Render(PageOf(advice)); }

std::string ToHtmlFragment(const Advice& advice) { return RenderFragment(PageOf(advice)); }

}  // namespace drumlin
