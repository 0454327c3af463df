"""`drumlin repair`, and every example of docs/reference/repair.md."""

import csv
import re
import shlex
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/reference/repair.md"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def blocks_of(heading):
    """The fenced blocks of one section, as (language, text)."""
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```(\w+)\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)


def lines_of(text):
    return [line.rstrip() for line in UUID.sub("ID", text).strip().splitlines()]


class Reader:
    """Follows the page. A `text` block is the result of the last statement before it, as CSV."""

    def __init__(self, drumlin):
        self.drumlin = drumlin
        self.bad = None
        self.checked = 0

    def follow(self, heading):
        result = None
        for language, text in blocks_of(heading):
            text = text.replace("$BAD", str(self.bad))
            if language == "sql":
                result = self.drumlin.json("sql", text)
                if "QUERY_HISTORY" in text:
                    [[self.bad]] = result["rows"]
            elif language == "text":
                names = [column["name"] for column in result["columns"]]
                rows = [[str(value) for value in row] for row in result["rows"]]
                assert [names, *rows] == list(csv.reader(text.splitlines()))
                self.checked += 1
            else:
                self.run_commands(text)

    def run_commands(self, text):
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            _, name, _, *arguments = shlex.split(command)
            assert lines_of(self.drumlin.run(name, *arguments).stdout) == lines_of(shown)
            self.checked += 1


@pytest.fixture
def reader(drumlin):
    reader = Reader(drumlin)
    reader.follow("The accident")
    return reader


@pytest.mark.parametrize(("heading", "checks"), [("With `drumlin repair`", 5), ("In plain SQL", 4)])
def test_the_page_repairs_the_total(drumlin, reader, heading, checks):
    reader.follow(heading)
    assert reader.checked == checks
    assert drumlin.rows("SELECT SUM(amount) FROM orders") == [[215]]
    drumlin.run("check")


def test_json_has_the_counts_totals_and_rows(drumlin, reader):
    preview = drumlin.json("repair", "orders", "--statement", reader.bad)
    assert (preview["ready"], preview["conflict"], preview["missing_target"]) == (1, 1, 0)
    assert (preview["applied"], preview["statement_id"]) == (False, None)
    assert preview["totals"] == [{"column": "amount", "now": 115, "repaired": 215}]
    conflict = preview["rows"][1]
    assert (conflict["status"], conflict["was"]) == ("CONFLICT", "updated")
    assert [conflict[stage]["amount"] for stage in ("before", "after", "now")] == [80, 0, 85]

    assert drumlin.json("repair", "orders", "--statement", reader.bad, "--apply")["applied"]
    files = drumlin.data_files()
    again = drumlin.json("repair", "orders", "--statement", reader.bad, "--apply")
    assert (again["ready"], again["already_undone"], again["applied"]) == (0, 1, False)
    assert drumlin.data_files() == files


def test_csv_says_when_it_lists_only_some_rows(drumlin, reader):
    done = drumlin.run("repair", "orders", "--statement", reader.bad, "--format=csv", "--list=1")
    [row] = csv.DictReader(done.stdout.splitlines())
    assert (row["status"], row["before.amount"], row["now.amount"]) == ("CONFLICT", "80", "85")
    assert "listed 1 of 2 rows" in done.stderr


def test_bad_arguments_are_named(drumlin, reader):
    assert "--statement" in drumlin.run("repair", "orders", status=2).stderr
    assert "nonsense" in drumlin.run("repair", "orders", "--statement=nonsense", status=1).stderr
    assert "orders" in drumlin.run("repair", "order", "--statement", reader.bad, status=1).stderr
