#include "report/page/style_rules.h"

namespace drumlin::report {

// Text and its background have a contrast of 4.5 or more in both schemes, and no meaning rests on
// colour alone.
constexpr std::string_view kLightColours = R"css(
  --paper: #faf9f6; --card: #fff; --ink: #1b2327; --soft: #566168; --rule: #e2e0d9;
  --track: #edebe5; --mark: #8b959b; --good: #0a6e66; --good-wash: #e5f2ef;
  --warning: #a3450a; --warning-wash: #fcefe2;
  --heat-0: #edf1f5; --heat-1: #dce6f0; --heat-2: #c4d6e7; --heat-3: #a7c1dc; --heat-4: #7fa3ca;
  --heat-5: #44709f; --heat-6: #28496f; --on-heat: #fff; --scheme: light;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
)css";

constexpr std::string_view kDarkColours = R"css(
  --paper: #111618; --card: #182023; --ink: #e7ecec; --soft: #9eabb0; --rule: #2b363a;
  --track: #252f33; --mark: #6f7e85; --good: #5fd0c1; --good-wash: #15302e;
  --warning: #f4ac6b; --warning-wash: #352616;
  --heat-0: #1b2429; --heat-1: #1f2e3b; --heat-2: #253b50; --heat-3: #2d4b69; --heat-4: #386088;
  --heat-5: #6c9aca; --heat-6: #9dc0e4; --on-heat: #0d1418; --scheme: dark;
)css";

constexpr std::string_view kContentRules = R"css(
* { box-sizing: border-box; margin: 0; }
a { color: inherit; text-underline-offset: .2em; text-decoration-color: var(--mark); }
:focus-visible { outline: 2px solid var(--good); outline-offset: 2px; }
b, h1, h2, h3, th { font-weight: 600; }
code, pre { font-family: var(--mono); font-size: .92em; unicode-bidi: isolate; direction: ltr; }
.term { display: inline-block; max-width: 100%; }
pre { white-space: pre-wrap; tab-size: 2; font-size: .82rem; }
small { display: block; color: var(--soft); font-size: .78rem; font-weight: 400; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

figcaption { color: var(--soft); font-size: .82rem; }
section { margin-top: 4rem; }
section > * + * { margin-top: 1.25rem; }
section > header p { max-width: 46rem; margin-top: .35rem; color: var(--soft); font-size: .94rem; }
h1 { font-size: clamp(1.6rem, 5vw, 2.6rem); line-height: 1.2; letter-spacing: -.022em; }
h1.long { font-size: clamp(1.2rem, 3.5vw, 1.7rem); line-height: 1.3; }
h1 code { display: inline-block; max-width: 100%; font-size: .9em; letter-spacing: -.04em; word-spacing: -.2em; }
h1 .good { color: var(--good); }
h2 { font-size: 1.35rem; line-height: 1.3; letter-spacing: -.012em; }
h3 { font-size: .94rem; }
.opening { margin-top: clamp(1.75rem, 6vw, 3.25rem); }
.opening > h1 + p { max-width: 50rem; margin-top: .9rem; font-size: 1.12rem; }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
.padded { padding: clamp(.9rem, 2.5vw, 1.5rem); }

.badge {
  display: inline-block; padding: 0 .5em; border-radius: 1em; background: var(--track);
  color: var(--soft); font-size: .72rem; font-weight: 600; white-space: nowrap;
}
.badge.good { background: var(--good); color: var(--card); }
.badge.warning { background: var(--warning-wash); color: var(--warning); }
.rank { color: var(--soft); font-weight: 400; font-variant-numeric: tabular-nums; }
.named { display: grid; grid-template-columns: 2em minmax(0, 1fr); align-items: start; }
.named > :only-child { grid-column: 2; }
.points { padding: 0; list-style: none; font-size: .94rem; }
.points li { position: relative; padding-left: 1.6em; }
.points li + li { margin-top: .35em; }
.points li::before { position: absolute; left: 0; width: 1em; text-align: center; }
.points .plain::before { content: "•"; color: var(--mark); }
.points .good::before { content: "✓"; color: var(--good); font-weight: 700; }
.points .warning::before { content: "▲"; color: var(--warning); transform: scale(.75); }

dt { color: var(--soft); font-size: .82rem; }
.tiles { display: grid; grid-template-columns: repeat(4, 1fr); border-top: 1px solid var(--rule); }
.tiles > div { padding: 1.1rem clamp(.9rem, 2.5vw, 1.5rem); }
.tiles > div + div { border-left: 1px solid var(--rule); }
.tiles dd { font-size: 1.45rem; font-weight: 600; line-height: 1.35; letter-spacing: -.015em; }
.tiles small { letter-spacing: 0; }
.facts { display: grid; gap: 1rem 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(13rem, 40%), 1fr)); }

details { border-top: 1px solid var(--rule); padding-top: .75rem; }
section > details + details { margin-top: .75rem; }
details[open] { padding-bottom: .5rem; }
details > summary + * { margin-top: .75rem; }
summary { cursor: pointer; font-size: .94rem; }
summary .rank { margin: 0 .4em 0 .2em; }
summary::marker { color: var(--mark); }

table { width: 100%; border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; }
th { text-align: left; }
thead th { vertical-align: bottom; font-size: .8rem; line-height: 1.3; }
.list th, .list td { padding: .55rem .6rem; }
.list thead th { overflow-wrap: normal; }
.list tbody { border-top: 1px solid var(--rule); break-inside: avoid; }
.list tbody th { width: 36%; min-width: 9rem; font-weight: 400; }
.list tbody th, .list td { vertical-align: baseline; }
.list tbody.good { background: var(--good-wash); }
.list .number { text-align: right; }
.list td.number { white-space: nowrap; }
.list .remarks { padding: 0 .6rem .55rem calc(.6rem + 2em); }
.list tr:not(:last-child) > * { padding-bottom: .15rem; }
.remarks .points { color: var(--soft); font-size: .8rem; }
.remarks .points li + li { margin-top: .1em; }
.statements > div { display: grid; grid-template-columns: 7rem minmax(0, 1fr); align-items: baseline; break-inside: avoid; }
.statements > div + div { margin-top: 1rem; }
.statements dt { color: var(--ink); font-size: .875rem; font-weight: 600; }
.statements p { margin: .35rem 0; font-size: .875rem; }
.statements small { margin-top: .25rem; font-size: .82rem; }
pre.sql { padding: .65rem .9rem; border: 1px solid var(--rule); border-radius: 8px; background: var(--card); }
pre.whole { -webkit-user-select: all; user-select: all; }
.quotes { padding: 0; list-style: none; font-size: .875rem; }
.quotes li + li { margin-top: .9rem; }
.quotes pre { margin-top: .25rem; }

.bars { display: grid; grid-template-columns: fit-content(32%) 1fr auto; gap: .6rem 1rem; align-items: center; margin-top: .9rem; font-size: .94rem; }
.bars > div { display: contents; }
.bars b { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.bars .good b { color: var(--good); }
.bar { display: block; height: 1.1rem; border-radius: 3px; background: var(--track); overflow: hidden; }
.bar i { display: block; height: 100%; background: var(--mark); }
.good .bar i { background: var(--good); }
.list .bar { display: inline-block; width: 3.5rem; height: .5rem; margin-left: .6rem; }

figure { break-inside: avoid; }
figcaption { margin-top: .6rem; }
.scatter { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 1fr); gap: 1rem 1.5rem; align-items: center; }
.plot { width: 100%; height: auto; font-size: 12px; font-variant-numeric: tabular-nums; }
.plot.narrow { display: none; }
.plot text { fill: var(--soft); }
.plot .grid { stroke: var(--track); }
.plot line.level { stroke: var(--soft); stroke-dasharray: 5 4; }
.plot text.level, .point text { fill: var(--ink); paint-order: stroke; stroke: var(--card); stroke-width: 4px; stroke-linejoin: round; }
.plot .faint { fill: var(--mark); opacity: .45; }
.point text { font-weight: 600; }
.point path { stroke: var(--soft); stroke-width: 1.25; }
.point circle { fill: var(--ink); stroke: var(--card); stroke-width: 1.5; }
.point.good circle, .point.good text { fill: var(--good); }
.point.good path { stroke: var(--good); stroke-width: 2; }
.marks { display: grid; gap: .6rem 1.5rem; padding: 0; font-size: .85rem; line-height: 1.35; }
.marks .good { color: var(--good); font-weight: 600; }

.scroller { position: relative; overflow-x: auto; }
.heat { table-layout: fixed; border-collapse: separate; border-spacing: 2px; min-width: calc(8rem + var(--columns) * 5.2rem); }
.heat thead th { padding: 0 .2rem .4rem; text-align: center; font-size: .74rem; font-weight: 400; }
.heat thead b { display: block; margin-top: .2rem; font-size: .8rem; }
.heat thead th:first-child { width: 18%; padding-left: 0; text-align: left; }
.heat tbody th { padding: .3rem .75rem .3rem 0; font-weight: 400; line-height: 1.3; }
.heat tr > :first-child { position: sticky; left: 0; background: var(--paper); box-shadow: -2px 0 var(--paper); }
.heat tr { break-inside: avoid; }
.heat tbody tr:last-child td { font-weight: 600; }
.heat thead .good { color: var(--good); font-weight: 600; }
.heat td { border-radius: 4px; text-align: center; white-space: nowrap; font-size: .82rem; }
.heat-0 { background: var(--heat-0); } .heat-1 { background: var(--heat-1); }
.heat-2 { background: var(--heat-2); } .heat-3 { background: var(--heat-3); }
.heat-4 { background: var(--heat-4); }
.heat-5 { background: var(--heat-5); color: var(--on-heat); }
.heat-6 { background: var(--heat-6); color: var(--on-heat); }
.flagged { box-shadow: inset 0 0 0 2px var(--warning), inset 0 0 0 3px var(--paper); font-weight: 600; }
.flagged::before { content: "▲ "; font-size: .7em; }
.legend { display: flex; flex-wrap: wrap; gap: .4rem 1.5rem; color: var(--soft); font-size: .8rem; }
.legend > span { display: flex; align-items: center; gap: .4rem; }
.legend .ramp { display: flex; }
.legend i { display: block; width: 1.3rem; height: 1.2rem; font-style: normal; line-height: 1.1rem; text-align: center; }
.legend .flagged { width: 1.7rem; border-radius: 4px; }

.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; }
.pair > * { min-width: 0; }
.ranges { display: block; width: 100%; height: 15rem; margin: .75rem 0 .5rem; overflow: visible; }
.ranges line { stroke: var(--mark); stroke-width: 3; stroke-linecap: round; }
.ranges.good line { stroke: var(--good); }
.ranges line:hover { stroke: var(--ink); }
.ends { display: flex; justify-content: space-between; gap: 1.5rem; padding-top: .35rem; border-top: 1px solid var(--rule); color: var(--soft); font-size: .75rem; }
.ends > :last-child { text-align: right; }

.counts { display: grid; grid-template-columns: 1fr 1fr; gap: 1.5rem 3rem; }
.counts > *, .strips > * > * { min-width: 0; }
.counts .bars { display: block; }
.counts .bars > div { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: .15rem 1rem; margin-top: .6rem; }
.counts .bar { grid-area: 2 / 1 / 3 / 3; height: .7rem; }
.shape > * + * { margin-top: .9rem; }
summary > code + small { margin-left: 1.1rem; }
.strips { display: grid; grid-template-columns: fit-content(28%) minmax(0, 1fr) auto; gap: 0 1rem; align-items: center; font-size: .875rem; }
h3 + .strips { margin-top: .5rem; }
.strips > div { display: contents; }
.strips > div svg { width: 100%; height: 100%; min-height: 2.75rem; contain: size; }
.strips span:not(.badge) { padding: .25rem 0; line-height: 1.3; }
.strips b { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.strips .good b { color: var(--good); }
.strips > .plot { grid-column: 2; height: 20px; }
.strips > small { grid-column: 2; text-align: center; }
.strips .grid { stroke: var(--rule); }
.strips .band { fill: var(--heat-1); }
.strips .even { stroke: var(--mark); }
.strips .median, .strips .interval { stroke: var(--ink); stroke-width: 2; }
.strips .p95 { stroke: var(--soft); stroke-dasharray: 3 3; }
.strips circle { fill: var(--ink); }
.strips .run { fill: var(--soft); opacity: .55; }
.strips .good circle { fill: var(--good); }
.strips .good .interval { stroke: var(--good); }

@media (max-width: 56rem) {
  .scatter { grid-template-columns: minmax(0, 1fr); }
  .marks { grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); }
  .list .bar { display: none; }
  .list th, .list td { padding-inline: .35rem; }
  .list { font-size: .8rem; }
  .list td small { white-space: normal; overflow-wrap: normal; }
}
@media screen and (max-width: 46rem) {
  section { margin-top: 3rem; }
  .counts { grid-template-columns: minmax(0, 1fr); }
  .strips { display: block; }
  .strips b { white-space: normal; }
  .strips > div { display: grid; grid-template-columns: minmax(6rem, 1fr) auto; gap: 0 1rem; align-items: baseline; margin-top: .4rem; }
  .strips > div svg { grid-area: 2 / 1 / 3 / 3; min-height: 2rem; }
  .tiles { grid-template-columns: 1fr 1fr; }
  .tiles > div:nth-child(odd) { border-left: 0; }
  .tiles > div:nth-child(n + 3) { border-top: 1px solid var(--rule); }
  .tiles dd { font-size: 1.2rem; }
  .list, .list tbody { display: block; font-size: .875rem; }
  .list thead { display: none; }
  .list tbody { padding: .7rem .6rem; }
  .list tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(5.3rem, 1fr)); gap: .45rem .3rem; }
  .list tbody th, .list td, .list .remarks { width: auto; padding: 0; }
  .list tbody th, .list .remarks { grid-column: 1 / -1; }
  .list tbody th { font-weight: 600; }
  .list .remarks { margin-top: .5rem; }
  .list td.number { text-align: left; white-space: normal; }
  .list small { font-size: .72rem; line-height: 1.3; }
  .list td:empty { display: none; }
  .list td[data-label]::before { content: attr(data-label); display: block; color: var(--soft); font-size: .72rem; }
}
@media screen and (max-width: 34rem) {
  .plot.wide { display: none; }
  .plot.narrow { display: block; max-width: 24rem; }
  .opening > h1 + p { font-size: 1rem; }
  .pair, .statements > div { grid-template-columns: minmax(0, 1fr); }
  .ranges { height: 12rem; }
  .ranges line { stroke-width: 2.5; }
  .bars { display: block; }
  .bars > div { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: .15rem 1rem; margin-top: .6rem; }
  .bars .bar { grid-area: 2 / 1 / 3 / 3; height: .7rem; }
  .heat { min-width: calc(7.5rem + var(--columns) * 5.4rem); }
  .heat thead th:first-child { width: 7.5rem; }
}
)css";

}  // namespace drumlin::report
