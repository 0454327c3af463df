#include "report/page/fragment.h"

#include <algorithm>
#include <functional>

#include "report/page/style.h"

namespace drumlin::report {
namespace {

// These two work on finished markup. Users' text within it has no "<" and no quote.

void Replace(std::string& markup, std::string_view old_part, std::string_view new_part) {
  for (size_t at = markup.find(old_part); at != std::string::npos;
       at = markup.find(old_part, at + new_part.size())) {
    markup.replace(at, old_part.size(), new_part);
  }
}

void RemoveAttribute(std::string& markup, std::string_view name) {
  const std::string start = fmt::format(" {}=\"", name);
  for (size_t at = markup.find(start); at != std::string::npos; at = markup.find(start, at + 1)) {
    // Another attribute's value may end in the name and "=", just before its closing quote.
    const bool is_in_value =
        std::count(markup.begin() + markup.rfind('<', at), markup.begin() + at, '"') % 2 == 1;
    if (!is_in_value) markup.erase(at, markup.find('"', at + start.size()) + 1 - at);
  }
}

Html Fold(const Section& section) {
  if (section.body.empty()) return {};
  return Disclosure(Html::Text(section.short_title),
                    Markup("<section><header><h2>{}</h2><p>{}</p></header>\n{}</section>",
                           section.title, section.lead, section.body));
}

}  // namespace

std::string RenderFragment(const Page& page) {
  Html folds;
  for (const Section& section : page.sections) folds += Fold(section);
  std::string body = Markup(R"(<section class="opening">{}</section><div class="folds">{}</div>)",
                            page.opening, folds)
                         .markup();
  RemoveAttribute(body, "id");
  RemoveAttribute(body, "href");
  // Keeps the headings out of JupyterLab's table of contents.
  Replace(body, "<h1 class=\"", "<h1 class=\"jp-toc-ignore ");
  Replace(body, "<h2>", "<h2 class=\"jp-toc-ignore\">");
  Replace(body, "<h3>", "<h3 class=\"jp-toc-ignore\">");

  // A saved notebook may also hold fragments from a version with other styles.
  static const std::string kScope =
      fmt::format("drumlin-{:06x}", std::hash<std::string>()(ScopedStyleSheet("")) & 0xffffff);
  // The other two classes keep MathJax from reading "$" in names and notes as mathematics.
  return fmt::format(
      "<div class=\"{} tex2jax_ignore mathjax_ignore\" lang=\"en\"><style>{}</style>\n"
      "<div class=\"sheet\">{}</div></div>\n",
      kScope, ScopedStyleSheet(kScope), body);
}

}  // namespace drumlin::report
