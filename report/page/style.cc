#include "report/page/style.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "report/page/style_rules.h"

namespace drumlin::report {
namespace {

constexpr std::string_view kDocumentRules = R"css(
html { -webkit-text-size-adjust: 100%; text-size-adjust: 100%; print-color-adjust: exact; }
body {
  max-width: 66rem; margin: 0 auto; padding: 0 clamp(1rem, 4vw, 2rem);
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere;
  font: 1rem/1.55 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
}
.masthead {
  display: flex; flex-wrap: wrap; gap: .5rem 2rem; justify-content: space-between;
  padding: 1.25rem 0; border-bottom: 1px solid var(--rule); color: var(--soft); font-size: .875rem;
}
.masthead b { color: var(--ink); margin: 0 .4rem 0 .5rem; }
.masthead svg { width: 1.6rem; fill: var(--good); }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1.1rem; }
nav a:not(:hover) { text-decoration: none; }
footer { margin-top: 4rem; padding: 1.25rem 0 3rem; border-top: 1px solid var(--rule); color: var(--soft); font-size: .82rem; }
@media screen and (max-width: 34rem) {
  nav { gap: .25rem .8rem; font-size: .8rem; }
}
@page { margin: 14mm; }
@media print {
  :root { --paper: #fff; font-size: 13px; }
  body { max-width: none; padding: 0; }
  nav { display: none; }
  section, .opening { margin-top: 1.75rem; }
  h1 { font-size: 2rem; }
  section > header, summary, h3 { break-after: avoid; break-inside: avoid; }
  summary { list-style: none; }
  details::details-content { content-visibility: visible; }
  .scatter { grid-template-columns: minmax(0, 5fr) minmax(0, 3fr); }
  .marks { gap: .3rem; font-size: .75rem; }
  .marks small { font-size: inherit; }
  .ranges { height: 12rem; }
  .ranges line { stroke-width: 2; }
  .heat { min-width: 0; }
  .heat thead th { padding-inline: 0; font-size: .68rem; }
  .scroller { overflow: visible; break-inside: avoid; break-after: avoid; }
}
)css";

// Comes first within the scope. "revert-layer" keeps a shape's attributes, which "revert" would
// not.
constexpr std::string_view kResetRules = R"css(
all: initial; display: block; container-type: inline-size;
width: 100%; min-width: 16rem; max-width: 66rem; direction: ltr;
*, *::before, *::after, *::marker { all: revert; }
:where(svg *) { all: revert-layer; }
)css";

// Tighter than a page, to leave the screen to the cells around it.
constexpr std::string_view kFragmentRules = R"css(
.sheet {
  color-scheme: var(--scheme);
  padding: clamp(.8rem, 2.5vw, 1.25rem); border: 1px solid var(--rule); border-radius: 10px;
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere; print-color-adjust: exact;
  font: 1rem/1.45 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
}
section, .opening { margin-top: 0; }
section > * + * { margin-top: .8rem; }
h1, h1.long { font-size: 1.4rem; }
h2 { font-size: 1.1rem; }
.opening > h1 + p { max-width: none; margin-top: .35rem; font-size: 1rem; }
small, .badge, .ends, .heat thead th, .list small { font-size: .82rem; }
.padded { padding: .75rem 1rem; }
.tiles > div { padding: .6rem 1rem; }
.tiles dd { font-size: 1.2rem; }
.bars { row-gap: .3rem; margin-top: .5rem; }
.bar { height: .8rem; }
.ranges { height: 11rem; margin-top: .5rem; }
.ranges line { stroke-width: 2; }
.folds { display: flex; flex-wrap: wrap; gap: .4rem; margin-top: .9rem; }
.folds > details { padding: 0; border: 0; }
.folds > details[open] { width: 100%; }
.folds > details > summary {
  width: fit-content; padding: .15rem .7rem; border: 1px solid var(--rule); border-radius: 1rem;
  background: var(--card);
}
.folds > details[open] > summary { border-color: var(--good); color: var(--good); }
.folds > details > section { margin: .9rem 0 .5rem; }
@supports selector(::details-content) {
  .folds > details { display: contents; }
  .folds > details::details-content { order: 1; width: 100%; min-width: 0; }
  .folds > details:not([open])::details-content { display: none; }
}
)css";

// How JupyterLab, VS Code, Colab and documentation sites mark a theme that the reader has chosen.
constexpr std::string_view kLightHosts =
    R"([data-jp-theme-light="true"], .vscode-light, .vscode-high-contrast-light, [theme="light"], [data-theme="light"])";
constexpr std::string_view kDarkHosts =
    R"([data-jp-theme-light="false"], .vscode-dark, [theme="dark"], [data-theme="dark"])";

// The size of a notebook's own text.
constexpr double kFragmentRemPixels = 14;

// "rem" goes by the host's root, and "vw" and media queries by its window.
std::string ForContainer(std::string_view rules) {
  constexpr std::pair<std::string_view, std::string_view> kSubstitutes[] = {
      {"@media screen and (", "@container ("}, {"@media (", "@container ("}};
  std::string out;
  while (!rules.empty()) {
    for (const auto& [query, substitute] : kSubstitutes) {
      if (!rules.starts_with(query)) continue;
      out += substitute;
      rules.remove_prefix(query.size());
    }
    const std::string number(rules.substr(0, rules.find_first_not_of("0123456789.")));
    rules.remove_prefix(number.size());
    const bool is_number = !number.empty() && number.back() != '.';
    if (is_number && rules.starts_with("rem")) {
      double rems = 0;
      std::from_chars(number.data(), number.data() + number.size(), rems);
      out += fmt::format("{:.4g}px", rems * kFragmentRemPixels);
      rules.remove_prefix(3);
    } else if (is_number && rules.starts_with("vw")) {
      out += number + "cqw";
      rules.remove_prefix(2);
    } else if (number.empty()) {
      out += rules.front();
      rules.remove_prefix(1);
    } else {
      out += number;
    }
  }
  return out;
}

}  // namespace

std::string StyleSheet() {
  return fmt::format(
      ":root {{{}}}\n@media screen and (prefers-color-scheme: dark) {{ :root {{{}}} }}{}{}",
      kLightColours, kDarkColours, kContentRules, kDocumentRules);
}

std::string ScopedStyleSheet(std::string_view class_name) {
  // Each ":not(#_)" weighs as an id does, so that the host's rules lose.
  return fmt::format(R"css(.{name}:not(#_):not(#_) {{{light}{reset}
@media screen and (prefers-color-scheme: dark) {{ & {{{dark}}} }}
:where({light_hosts}) & {{{light}}}
@media screen {{ :where({dark_hosts}) & {{{dark}}} }}{content}{fragment}}}
)css",
                     fmt::arg("name", class_name), fmt::arg("reset", ForContainer(kResetRules)),
                     fmt::arg("light", kLightColours), fmt::arg("dark", kDarkColours),
                     fmt::arg("light_hosts", kLightHosts), fmt::arg("dark_hosts", kDarkHosts),
                     fmt::arg("content", ForContainer(kContentRules)),
                     fmt::arg("fragment", ForContainer(kFragmentRules)));
}

}  // namespace drumlin::report
