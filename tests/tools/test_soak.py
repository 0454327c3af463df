"""The driver of `./dev soak`."""

import sys

import pytest

from tools import soak


def test_every_test_with_a_full_size_is_in_a_part():
    arguments = soak.parse_arguments([])
    words = {w for part in soak.PARTS.values() for c in part.commands(arguments) for w in c}
    named = {word for word in words if word.startswith("tests/")}
    sized = {
        str(file.relative_to(soak.ROOT))
        for file in soak.ROOT.glob("tests/*/test_*.py")
        if any(f"soak.{name}" in file.read_text() for name in ("size", "IS_LONG"))
    }
    assert sized <= named
    assert all((soak.ROOT / file).is_file() for file in named)


def test_a_failed_part_fails_the_run_and_the_next_still_runs(monkeypatch, capsys):
    def part(check):
        return soak.Part("", lambda _: iter([[sys.executable, "-c", f"import os; assert {check}"]]))

    parts = {
        "bad": part("False"),
        "good": part("(os.environ['DRUMLIN_SOAK'], os.environ['DRUMLIN_SEED']) == ('1', '7')"),
    }
    monkeypatch.setattr(soak, "PARTS", parts)
    assert soak.main(["--seed", "7"]) == 1
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines()[-2:]] == [
        ["bad", "FAILED"],
        ["good", "passed"],
    ]
    assert soak.main(["good", "--seed", "7"]) == 0


def test_an_unknown_part_is_refused_with_the_list(capsys):
    with pytest.raises(SystemExit, match="2"):
        soak.main(["kill"])
    assert "there is no part kill; the parts are kills, power" in capsys.readouterr().err
