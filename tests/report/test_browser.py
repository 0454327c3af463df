"""The pages of made-up and of real results, in a real browser."""

import math

import pytest
from page_checks import COLLISIONS, FAINT_TEXT, HOSTILE, OPEN_ALL, OVERFLOWS, PAGES, texts

# The least width of each layout, and the width of A4 within its margins.
VIEWS = [(320, "screen"), (560, "screen"), (752, "screen"), (912, "screen"), (688, "print")]


@pytest.fixture
def show(browser, pages):
    def open_page(name):
        browser.show_as(1200)
        browser.open(pages / f"{name}.html")
        return browser

    return open_page


def test_every_sample_is_tested(pages):
    assert {page.stem for page in pages.glob("*.html")} == set(PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_loads_nothing_and_fits_every_width(show, pages, name):
    page = show(name)
    page.evaluate(OPEN_ALL)
    for width, media in VIEWS:
        page.show_as(width, media=media)
        assert page.evaluate(OVERFLOWS) == [], width
        assert page.evaluate(COLLISIONS) == [], width
    assert page.requests == [(pages / f"{name}.html").as_uri()]
    assert page.complaints == []
    assert not {"nan", "-nan", "inf", "nan%", "inf%"} & set(texts(page, "main")[0].lower().split())
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_the_checks_notice_a_faulty_page(browser, tmp_path):
    path = tmp_path / "faulty.html"
    path.write_text(
        '<!DOCTYPE html><body style="background:#fff"><img src="missing.png">'
        f'<p style="color:#aaa">{"W" * 200}</p><svg class="plot">'
        '<text x="5" y="20">one</text><text x="9" y="24">two</text></svg>'
    )
    browser.show_as(320)
    browser.open(path)
    assert browser.evaluate(OVERFLOWS)
    assert browser.evaluate(COLLISIONS) == ["one", "two"]
    assert len(browser.evaluate(FAINT_TEXT)) == 1
    assert (tmp_path / "missing.png").as_uri() in browser.requests
    assert browser.complaints


def test_names_and_sql_stay_text(show):
    page = show("hostile")
    assert page.evaluate("window.bad") is None
    assert texts(page, "x-bad, script, img") == []
    assert page.evaluate("document.title") == f"Clustering advice: {HOSTILE}"
    assert texts(page, "h1") == [f"Cluster {HOSTILE} by {HOSTILE}"]
    assert set(texts(page, "pre")) == {HOSTILE}
    assert set(texts(page, "#keys th code")) == {HOSTILE}
    assert page.evaluate("document.querySelector('.heat code').title") == HOSTILE
    assert not {"\u202e", "\ufffd"} & set(page.evaluate("document.documentElement.outerHTML"))


def test_the_verdict_comes_first_and_every_part_follows(show):
    page = show("real")
    assert texts(page, "h1, h2")[0].startswith("Cluster orders by ")
    assert texts(page, "h2") == [
        "Gain against cost",
        "The keys, ranked",
        "Predicted beside actual",
        "Query shapes by layout",
        "Partition ranges, before and after",
        "Apply the key",
        "What this rests on",
    ]
    assert texts(page, "#apply details:first-of-type dt") == [
        *("Drumlin", "Snowflake", "Delta", "Iceberg")
    ]
    assert texts(show("none"), "h1") == ["Keep events as it is"]


@pytest.mark.parametrize("name", ["usual", "fifty", "crowded", "long", "zero"])
def test_the_best_keys_are_labelled_at_every_width(show, name):
    page = show(name)
    legend = texts(page, ".marks b")
    assert legend[:6] == list("123456")
    for chart in ("wide", "narrow"):
        assert sorted(texts(page, f".{chart} .point text"), key=int) == legend
        levels = [label.partition(":")[0] for label in texts(page, f".{chart} text.level")]
        assert levels == ["As it is now", "Floor"]


def test_a_dot_lies_between_the_floor_and_the_baseline_as_its_share_does(show):
    page = show("usual")
    baseline, floor, dot = page.evaluate("""
        [...document.querySelectorAll('.wide line.level, .wide .good circle')]
          .map(each => +(each.getAttribute('y1') ?? each.getAttribute('cy')))""")
    expected = (0.12 * 1.02 - 0.012) / (0.68 * 1.02 - 0.012)
    assert (floor - dot) / (floor - baseline) == pytest.approx(expected, abs=0.001)


def test_a_light_shape_that_gets_worse_is_shown_and_marked(show):
    page = show("many_shapes")
    marked = texts(page, ".heat tbody td:nth-child(3).flagged")
    assert len(marked) == 4
    assert all(text.endswith("(scans clearly more than now)") for text in marked)
    assert "Not shown: 279 lighter shapes" in texts(page, "#shapes")[0]


@pytest.mark.parametrize("name", ["usual", "measured_usual", "depth_sorted"])
def test_text_is_legible_in_light_and_dark(show, name):
    page = show(name)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.show_as(1200, scheme)
        assert page.evaluate(FAINT_TEXT) == [], scheme
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_print_is_on_white_and_hides_nothing(show):
    page = show("usual")
    hidden = "[...document.querySelectorAll('pre')].some(each => !each.checkVisibility())"
    assert page.evaluate(hidden)
    page.show_as(688, "dark", "print")
    assert not page.evaluate(hidden)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize("name", ["hostile", "hostile_differing"])
def test_a_measurements_names_and_sql_stay_text(show, name):
    page = show(f"measured_{name}")
    assert page.evaluate("window.bad") is None
    assert texts(page, "x-bad, script, img") == []
    assert set(texts(page, "pre, #scans code")) == {HOSTILE}
    assert not {"\u202e", "\ufffd"} & set(page.evaluate("document.documentElement.outerHTML"))


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("usual", "events [key c1; zstd] wins, cold and warm"),
        ("not_cold", "events [key c1; zstd] wins warm"),
        ("tie", "A tie, cold and warm"),
        ("alone", "events, measured alone"),
        ("differing", "The layouts give different answers"),
    ],
)
def test_a_measurement_opens_with_its_verdict(show, name, headline):
    assert texts(show(f"measured_{name}"), "h1") == [headline]


def test_a_real_measurement_shows_every_run_and_how_to_repeat_it(show):
    page = show("measured_real")
    assert len(texts(page, "#warm-runs .run")) == 2 * 3
    assert len(texts(page, "#shapes details")) == 2
    assert texts(page, "#basis pre")[0].startswith("drumlin measure db --workload w.sql")


def test_a_run_that_was_not_cold_is_not_drawn_as_cold(show):
    page = show("measured_not_cold")
    assert texts(page, "#times h3") == ["Warm"]
    assert texts(page, "#cold h2") == ["Why no run was cold"]
    assert texts(page, "#cold .bars b") == ["100%"] * 3


def places(page, selector, attribute):
    found = f"document.querySelectorAll('{selector}')"
    return page.evaluate(f"[...{found}].map(each => parseFloat(each.getAttribute('{attribute}')))")


def test_medians_and_ratios_lie_where_their_axes_say(show):
    page = show("measured_usual")
    ticks = dict(
        zip(texts(page, "#warm-runs text"), places(page, "#warm-runs text", "x"), strict=True)
    )
    assert places(page, "#warm-runs .median", "x1")[:2] == [ticks["20"], ticks["5"]]

    ticks = dict(zip(texts(page, "#ratios text"), places(page, "#ratios text", "x"), strict=True))
    halving = ticks["1"] - ticks["0.5"]
    for selector, attribute, ratio in [
        ("circle", "cx", 0.25),
        (".interval", "x2", 0.275),
        (".band", "x", 0.95),
    ]:
        place = places(page, f"#ratios {selector}", attribute)[0]
        assert place == pytest.approx(ticks["1"] + halving * math.log2(ratio), abs=0.05)


def test_a_clustering_page_gives_the_figures_the_ranges_and_the_depths(show):
    page = show("depth_shuffled")
    assert texts(page, "h1") == ["Clustering of events by tenant_id, day"]
    assert "opens 90 of 120 partitions" in texts(page, "h1 + p")[0]
    assert texts(page, ".tiles dd")[0].startswith("96.25")
    assert len(texts(page, ".ranges line")) == 48
    depths = [name.removeprefix("Depth ") for name in texts(page, "#depths .bars span:first-child")]
    assert depths == ["1-2", "3", "4-16", "17-32", "33-64", "65-128"]
    assert texts(page, "#depths .bars b") == ["0", "2", "0", "18", "0", "100"]
    assert texts(page, ".points li") == ["Bounds come from column statistics."]
    assert texts(page, ".ranges.good") == []
    assert len(texts(show("depth_sorted"), ".ranges.good")) == 1
    assert texts(show("depth_empty"), "h1 + p") == ["There is no partition to measure."]


def test_a_clustering_pages_names_and_keys_stay_text(show):
    page = show("depth_hostile")
    assert texts(page, "x-bad, script, img") == []
    assert texts(page, "h1") == [f"Clustering of {HOSTILE} by {HOSTILE}"]
    assert texts(page, ".points li") == [HOSTILE]
