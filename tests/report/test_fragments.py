"""The fragments that notebooks show, within pages that have styles and themes of their own."""

import json

import pytest
from page_checks import COLLISIONS, FAINT_TEXT, HOSTILE, OPEN_ALL, OVERFLOWS, texts

USUAL = ["usual", "measured_usual", "depth_sorted"]
FRAGMENTS = [*USUAL, "long", "none", "measured_long", "measured_differing", "depth_long"]
LIGHT, DARK = "rgb(250, 249, 246)", "rgb(17, 22, 24)"

# What notebooks and their frameworks do, and worse.
OVERBEARING = """
html { font-size: 10px; }
body { color: red; font: italic 30px/3 serif; text-align: right; white-space: pre; }
#cell * { color: lime; background: blue; margin: 9px; letter-spacing: 2px; }
#cell.output table tbody tr:nth-child(odd) td { padding: 20px; text-align: right; }
#cell summary { display: block; } #cell h1::before { content: "§"; } #cell svg * { fill: red; }
.card, .badge, .good, .bar { display: none; border: 5px solid; }
@layer base { figure, h2 { padding: 2em; } }
"""
# Things of the host's that have the fragments' element and class names.
NEIGHBOURS = """<div id="neighbours" style="width:500px">
<h1 class="long">a</h1><p class="card badge good">b</p>
<table class="list"><tr><th>c<td>d</table>
<details><summary>e</summary></details><pre>f</pre></div>"""

APPEARANCE = """
[...document.querySelectorAll('{}')].filter(each => each.checkVisibility()).map(each => {{
  const style = getComputedStyle(each);
  return [each.tagName, each.clientWidth, each.clientHeight, style.color, style.fill,
          style.backgroundColor, style.font, style.textAlign, style.margin, style.padding].join();
}})
"""
PAPER = "getComputedStyle(document.querySelector('.sheet')).backgroundColor"


def differences(these, those):
    """The first few. pytest takes long to compare such lists itself."""
    return [pair for pair in zip(these, those, strict=True) if pair[0] != pair[1]][:3]


@pytest.fixture
def notebook(browser, pages, tmp_path):
    """Opens a page with one cell, and puts the fragments into it as JupyterLab does."""

    def open_with(*names, style="", body="", width=900):
        path = tmp_path / "notebook.html"
        path.write_text(
            f'<!DOCTYPE html><meta charset="utf-8"><style>{style}</style><body {body}>{NEIGHBOURS}'
            f'<div id="cell" class="output" style="width:{width}px"></div>'
        )
        browser.show_as(1200)
        browser.open(path)
        markup = "".join((pages / f"{name}.fragment").read_text() for name in names)
        browser.evaluate(f"cell.innerHTML = {json.dumps(markup)}")
        return browser

    return open_with


@pytest.mark.parametrize("name", FRAGMENTS)
def test_a_fragment_fits_a_narrow_cell_in_a_wide_window(notebook, name):
    page = notebook(name)
    page.evaluate(OPEN_ALL)
    for width in (320, 490, 660, 800):
        page.evaluate(f"cell.style.width = '{width}px'")
        assert page.evaluate(OVERFLOWS) == [], width
        assert page.evaluate(COLLISIONS) == [], width
    assert texts(page, "#cell :is([id], [href], [src], script)") == []
    assert len(page.requests) == 1
    assert page.complaints == []


def test_the_notebooks_styles_change_nothing_within(notebook):
    def appearance(style):
        page = notebook(*USUAL, style=style)
        page.evaluate(OPEN_ALL)
        return page.evaluate(APPEARANCE.format(".sheet, .sheet *"))

    plain = appearance("")
    assert len(plain) > 1000
    assert differences(appearance(OVERBEARING), plain) == []


def test_its_styles_change_nothing_outside(notebook):
    outside = APPEARANCE.format("#neighbours, #neighbours *")
    assert notebook().evaluate(outside) == notebook(*USUAL).evaluate(outside)
    assert notebook(*USUAL).evaluate("getComputedStyle(cell).getPropertyValue('--ink')") == ""


def test_a_second_fragment_does_not_change_the_first(notebook):
    first = APPEARANCE.format("#cell > :first-child *")
    assert notebook("usual", "usual", "depth_long").evaluate(first) == notebook("usual").evaluate(
        first
    )


@pytest.mark.parametrize(
    ("body", "system", "paper"),
    [
        ("", "light", LIGHT),
        ("", "dark", DARK),
        ('data-jp-theme-light="true"', "dark", LIGHT),
        ('data-jp-theme-light="false"', "light", DARK),
        ('class="vscode-dark"', "light", DARK),
    ],
)
def test_it_is_legible_in_the_notebooks_theme_or_else_the_systems(notebook, body, system, paper):
    page = notebook(*USUAL, body=body, style="#neighbours { display: none; }")
    page.show_as(1200, system)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(PAPER) == paper
    assert page.evaluate(FAINT_TEXT) == []


@pytest.mark.parametrize("name", USUAL)
def test_the_details_are_folded_until_they_are_asked_for(notebook, name):
    page = notebook(name)
    shown = "[...cell.querySelectorAll('h2')].filter(each => each.checkVisibility()).length"
    assert page.evaluate("cell.offsetHeight") < 600
    assert page.evaluate(shown) == 0
    page.evaluate("cell.querySelector('.folds summary').click()")
    assert page.evaluate(shown) == 1


@pytest.mark.parametrize("name", ["hostile", "measured_hostile", "depth_hostile"])
def test_names_and_sql_stay_text(notebook, name):
    page = notebook(name)
    assert texts(page, "x-bad, script, img") == []
    assert HOSTILE in texts(page, "#cell code")
    assert page.evaluate("cell.children.length") == 1
