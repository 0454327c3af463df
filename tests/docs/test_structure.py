"""The manual's links lead somewhere, and it leaves out no page, flag or field."""

import json
import re
import subprocess

import pytest

from .commands import FLAG, all_commands, flags_of
from .pages import PAGES, ROOT, Page

# A topic's page is for a first reading. Look-up material goes in docs/reference/.
MOST_LINES = 150
TOPICS = [name for name in PAGES if name.count("/") == 1]


def broken_links(page):
    for path, anchor in page.links:
        name = str(path.relative_to(ROOT))
        if not path.exists() or (anchor and anchor not in PAGES[name].anchors):
            yield f"{name}#{anchor}"


@pytest.mark.parametrize("name", PAGES)
def test_links_and_anchors_exist(name):
    assert list(broken_links(PAGES[name])) == []


def test_a_broken_link_is_noticed():
    page = Page("docs/a.md", "[a](../README.md#limits) [b](../README.md#limit) [c](none.md)")
    assert list(broken_links(page)) == ["README.md#limit", "docs/none.md#"]


def test_each_page_is_listed():
    topics, others = (
        {str(path.relative_to(ROOT)) for path, _ in PAGES[index].links}
        for index in ("README.md", "docs/reference/README.md")
    )
    assert set(TOPICS) - topics == set()
    assert set(PAGES) - topics - others - {"README.md"} == set()


def test_a_topic_is_short():
    assert [name for name in TOPICS if PAGES[name].text.count("\n") > MOST_LINES] == []


def test_each_flag_is_described():
    described = set(FLAG.findall("".join(page.text for page in PAGES.values())))
    assert {flag for words in all_commands() for flag in flags_of(*words)} - described == set()


def fields(value):
    if isinstance(value, dict):
        return set(value).union(*map(fields, value.values()))
    return set().union(*map(fields, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize(
    ("page", "heading", "arguments"),
    [
        ("measure.md", "JSON", ["measure", "db", "--tables=orders", "--runs=3"]),
        ("advisor.md", "Figures", ["advise", "db", "orders", "--verify", "--verify-top=1"]),
    ],
)
def test_each_field_of_the_json_is_described(tmp_path, page, heading, arguments):
    def run(*words, text=""):
        return subprocess.check_output(["drumlin", *words], input=text, cwd=tmp_path, text=True)

    run("generate", "db", "orders", "--rows=4000", "--partition-rows=500")
    query = "SELECT SUM(amount) FROM orders WHERE tenant_id = 7"
    printed = json.loads(run(*arguments, "--workload=-", "--format=json", text=query))
    section = PAGES[f"docs/reference/{page}"].text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    assert fields(printed) - set(re.findall(r"`(\w+)`", section)) == set()
