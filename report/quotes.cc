#include "report/quotes.h"

#include <algorithm>

#include "report/figures.h"
#include "report/page/page.h"
#include "report/text.h"

namespace drumlin::report {
namespace {

// A history may hold thousands of skipped statements, and an INSERT may run to megabytes.
constexpr size_t kMostQuoted = 100;
constexpr size_t kSqlColumns = 2000;
constexpr size_t kMostSkippedShownOpen = 3;

}  // namespace

Html QuotedQueries(const std::vector<Advice::SkippedQuery>& queries) {
  Html items;
  for (size_t i = 0; i < std::min(queries.size(), kMostQuoted); ++i) {
    items += Markup("<li>{}<pre class=\"sql\">\n{}</pre></li>\n", queries[i].reason,
                    CutToWidth(queries[i].sql, kSqlColumns));
  }
  if (queries.size() > kMostQuoted) {
    items += Markup("<li>And {} more, which <code>--format json</code> lists.</li>",
                    FormatCount(queries.size() - kMostQuoted));
  }
  return Markup(R"(<ul class="quotes">{}</ul>)", items);
}

Html NotesAndSkipped(const std::vector<std::string>& notes,
                     const std::vector<Advice::SkippedQuery>& skipped) {
  Html points;
  for (const std::string& note : notes) points += Point(Tone::kPlain, Html::Text(note));
  Html all = points.empty() ? Html() : Markup("<ul class=\"points\">{}</ul>\n", points);
  if (skipped.empty()) return all;
  return Markup(
      "{}<div id=\"skipped\">{}</div>\n", all,
      Disclosure(Markup("Skipped queries: {}", FormatCount(skipped.size())), QuotedQueries(skipped),
                 /*open=*/skipped.size() <= kMostSkippedShownOpen));
}

Html SkippedWarning(const std::vector<Advice::SkippedQuery>& skipped) {
  if (skipped.empty()) return {};
  return Point(Tone::kWarning,
               Markup(R"(The figures leave out <a href="#skipped">{} skipped {}</a>.)",
                      FormatCount(skipped.size()), skipped.size() == 1 ? "query" : "queries"));
}

}  // namespace drumlin::report
