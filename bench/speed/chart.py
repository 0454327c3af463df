"""Draws the warm times as an SVG chart: a panel for each workload and layout."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from bench.speed import verdicts
from bench.speed.contenders import KINDS
from bench.speed.figures import Case
from bench.speed.source import LAYOUTS
from bench.speed.workloads import WORKLOADS

# There is no background, so each colour must be legible on white and on black.
INK, OURS, THEIRS = "#737d89", "#1f7fe0", "#8c96a3"
# In pixels.
PANEL_WIDTH, NAME_WIDTH, LONGEST_BAR = 296, 76, 112
LINE, BAR_HEIGHT, HEADING = 20, 13, 40
PANEL_HEIGHT = LINE * (len(KINDS) + 2)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(text)}</text>'


def _panel(case: Case, left: int, top: int) -> list[str]:
    """A peer's bar is Drumlin's times their mean ratio, on the queries that both answered."""
    queries = case.queries.values()
    our_ms = verdicts.mean(verdicts.warm_ms(query, "drumlin") for query in queries) or 0
    ratios = {
        name: ratio
        for name in KINDS
        if (ratio := verdicts.mean(verdicts.speed_up(query, name) for query in queries))
    }
    rows = f"{case.rows / 1e6:.0f}M" if case.rows >= 1e6 else f"{case.rows:,}"
    shapes = [_text(left, top, f"{case.suite}, {case.layout}, {rows} rows", 'font-weight="600"')]
    for line, (name, ratio) in enumerate(ratios.items(), 1):
        x, y, ms = left + NAME_WIDTH, top + line * LINE, our_ms * ratio
        width = round(max(1, LONGEST_BAR * ratio / max(ratios.values())), 1)
        label = f"{ms:.1f} ms" if ms < 10 else f"{ms:.0f} ms"
        style, fill = f'fill="{OURS}" font-weight="600"', OURS
        if name != "drumlin":
            is_partial = any(q.warm and verdicts.warm_ms(q, name) is None for q in queries)
            label += f", {ratio:.1f}\N{MULTIPLICATION SIGN}{'*' if is_partial else ''}"
            style, fill = "", THEIRS
        shapes += [
            _text(left, y, KINDS[name].title, style),
            f'<rect x="{x}" y="{y - BAR_HEIGHT + 2}" width="{width:g}" height="{BAR_HEIGHT}" '
            f'rx="2" fill="{fill}"/>',
            _text(x + width + 6, y, label, style),
        ]
    return shapes


def draw(cases: Sequence[Case]) -> str | None:
    """None if no workload has warm times."""
    shown = [case for case in cases if case.suite in WORKLOADS and verdicts.standing(case).ranked]
    if not shown:
        return None
    suites = [name for name in WORKLOADS if any(case.suite == name for case in shown)]
    layouts = [name for name in LAYOUTS if any(case.layout == name for case in shown)]
    title = "Warm query time, as a geometric mean. Shorter is faster."
    shapes = [_text(0, 16, title, 'font-size="15" font-weight="600"')]
    for case in shown:
        top = HEADING + 8 + layouts.index(case.layout) * PANEL_HEIGHT
        shapes += _panel(case, suites.index(case.suite) * PANEL_WIDTH, top)
    versions = {name: version for case in shown for name, version in case.versions.items()}
    notes = [
        *sorted({f"{case.machine}; threads: {case.threads}." for case in shown}),
        ", ".join(f"{KINDS[name].title} {versions[name]}" for name in KINDS if name in versions),
    ]
    notes[-1] += ". Each panel has its own scale."
    if any("*<" in shape for shape in shapes):
        notes.append("* Without the queries that it failed or did not run.")
    bottom = HEADING + len(layouts) * PANEL_HEIGHT
    shapes += [_text(0, bottom + 16 * i, note, 'font-size="11"') for i, note in enumerate(notes)]
    width, height = len(WORKLOADS) * PANEL_WIDTH, bottom + 16 * len(notes) - 8
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" fill="{INK}" font-size="12" '
        'font-family="system-ui, Helvetica, Arial, sans-serif">'
    )
    return "\n".join([opening, f"<title>{title}</title>", *shapes, "</svg>\n"])
