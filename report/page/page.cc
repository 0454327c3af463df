#include "report/page/page.h"

#include "report/page/style.h"

namespace drumlin::report {
namespace {

Html Detail(const std::string& detail) {
  return detail.empty() ? Html() : Markup("<small>{}</small>", detail);
}

Html Facts(std::string_view style, const std::vector<Fact>& facts) {
  Html items;
  for (const Fact& fact : facts) {
    items +=
        Markup("<div><dt>{}</dt><dd>{}{}</dd></div>", fact.label, fact.value, Detail(fact.detail));
  }
  return Markup("<dl class=\"{}\">{}</dl>\n", style, items);
}

Html Row(const std::vector<Column>& columns, const TableRow& row) {
  Html cells = Markup(R"(<th scope="row">{}</th>)", row.cells.front());
  for (size_t c = 1; c < row.cells.size(); ++c) {
    cells += Markup(R"(<td class="{}" data-label="{}">{}</td>)",
                    columns[c].numeric ? "number" : "text", columns[c].title, row.cells[c]);
  }
  Html remarks;
  if (!row.remarks.empty()) {
    remarks =
        Markup(R"(<tr><td class="remarks" colspan="{}">{}</td></tr>)", columns.size(), row.remarks);
  }
  return Markup("<tbody class=\"{}\"><tr>{}</tr>{}</tbody>\n", ClassOf(row.tone), cells, remarks);
}

}  // namespace

std::string Render(const Page& page) {
  Html links;
  Html sections;
  for (const Section& section : page.sections) {
    if (section.body.empty()) continue;
    links += Markup(R"(<a href="#{}">{}</a>)", section.id, section.short_title);
    sections += Markup(
        "<section id=\"{0}\" aria-labelledby=\"{0}-title\">\n"
        "<header><h2 id=\"{0}-title\">{1}</h2><p>{2}</p></header>\n{3}</section>\n",
        section.id, section.title, section.lead, section.body);
  }
  // Without an icon of its own, a page that is served makes the browser ask for one.
  return Markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{0}: {1}</title>
<style>{2}</style>
</head>
<body>
<header class="masthead">
<p><svg viewBox="0 0 30 14" aria-hidden="true"><path d="M0 14C2 4 5 0 10 0c7 0 12 9 20 14z"/></svg><b>Drumlin</b> {0}</p>
<nav aria-label="Sections">{3}</nav>
</header>
<main>
<section id="verdict" class="opening">
{4}</section>
{5}</main>
<footer>{6}</footer>
</body>
</html>
)",
                page.kind, page.subject, Html::Trusted(StyleSheet()), links, page.opening, sections,
                page.footer)
      .markup();
}

std::string_view ClassOf(Tone tone) {
  return tone == Tone::kGood ? "good" : tone == Tone::kWarning ? "warning" : "plain";
}

Html Badge(Tone tone, std::string_view text) {
  return Markup(R"( <span class="badge {}">{}</span>)", ClassOf(tone), text);
}

Html Point(Tone tone, const Html& text) {
  return Markup(R"(<li class="{}">{}</li>)", ClassOf(tone), text);
}

Html Tiles(const std::vector<Fact>& facts) { return Facts("tiles", facts); }

Html FactList(const std::vector<Fact>& facts) { return Facts("facts", facts); }

Html Disclosure(const Html& summary, const Html& body, bool open) {
  return Markup("<details{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "", summary,
                body);
}

Html Table(std::string_view label, const std::vector<Column>& columns,
           const std::vector<TableRow>& rows) {
  Html head;
  for (const Column& column : columns) {
    head += Markup(R"(<th scope="col" class="{}">{}{}</th>)", column.numeric ? "number" : "text",
                   column.title, Detail(column.detail));
  }
  Html body;
  for (const TableRow& row : rows) body += Row(columns, row);
  return Markup("<table class=\"list\" aria-label=\"{}\"><thead><tr>{}</tr></thead>\n{}</table>\n",
                label, head, body);
}

}  // namespace drumlin::report
