"""Runs the shell sessions of docs/reference/measure.md, and checks all but their times."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from conftest import PATIENCE_S

PAGE = (Path(__file__).parents[2] / "docs/reference/measure.md").read_text(encoding="utf-8")
# A command goes on over indented lines, and what it prints starts with one that is not.
COMMAND = re.compile(r"^\$ (.*\n(?: .*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("measuring")


@pytest.fixture(scope="module")
def sessions(folder):
    """For each command whose output the page shows: that output, the real one, and the status."""
    blocks = re.findall(r"^```console\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
    commands = COMMAND.findall("".join(blocks))
    script = "".join(f"{command}printf '\\f%d\\f' $?\n" for command, _ in commands)
    done = subprocess.run(
        ["bash", "-c", "exec 2>&1\n" + script],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_S,
    )
    parts = done.stdout.split("\f")
    results = list(zip([shown for _, shown in commands], parts[:-1:2], parts[1::2], strict=True))
    assert {status for shown, _, status in results if not shown} == {"0"}, done.stdout
    return [(shown, printed, int(status)) for shown, printed, status in results if shown]


def test_with_reuse_the_second_run_of_either_table_scans_nothing(sessions):
    shown, printed, _ = sessions[0]
    for text in (shown, printed):
        runs = [json.loads("{" + ",".join(line.split()) + "}") for line in text.splitlines()]
        assert [(run["partitions_scanned"], run["result_reused"]) for run in runs] == [
            *((40, False), (0, True), (2, False), (0, True))
        ]


def test_measure_shows_2_of_40_partitions_against_all_40(sessions):
    shown, printed, status = sessions[1]
    assert status == 0
    scans = printed[printed.index("Scanned by") :].split("\n\n")[0]
    assert shown.startswith(scans)
    assert re.findall(r"(\w+) +(\d+ of 40)", scans) == [
        *(("scattered", "40 of 40"), ("sorted", "2 of 40"))
    ]


def test_the_table_that_lost_its_order_regresses(sessions):
    shown, printed, status = sessions[2]
    assert status == 1
    counts = re.compile(r".* scanned rose .*")
    assert counts.findall(printed) == counts.findall(shown)
    assert "partitions scanned rose from 2 to 40" in printed


def fields(value):
    if isinstance(value, dict):
        return set(value).union(*map(fields, value.values()))
    return set().union(*map(fields, value)) if isinstance(value, list) else set()


def test_every_field_of_the_json_is_described(sessions, folder):
    described = set(re.findall(r"`(\w+)`", PAGE.split("\n## JSON\n")[1]))
    assert fields(json.loads((folder / "good.json").read_text())) - described == set()
