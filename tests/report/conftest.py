"""One browser, and one folder of sample pages, for all of these tests."""

import os
import subprocess

import pytest
from browser import Browser, find_browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = find_browser()
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no Chromium is on PATH; on Debian, `apt-get install chromium`"
        )
    opened = Browser(program, tmp_path_factory.mktemp("browser"))
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "w.sql").write_text(
        "".join(
            f"SELECT COUNT(*) FROM orders WHERE tenant_id = {n};\n"
            f"SELECT SUM(amount) FROM orders WHERE order_date = '2025-03-{n:02}';\n"
            for n in range(1, 21)
        )
    )
    for command in (
        "report_samples .",
        "drumlin generate db orders --rows 50000 --partition-rows 1000",
        "drumlin advise db orders --workload w.sql --candidates 12 --verify --report real.html",
        "drumlin measure db --workload w.sql --tables orders --try tenant_id --runs 3"
        " --report measured_real.html",
        "drumlin clustering db orders --key order_date --report depth_real.html",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder
