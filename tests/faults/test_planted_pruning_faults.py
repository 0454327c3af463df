"""The short run of edge queries notices when pruning is wrong."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import soak
from tests.faults import narrowed_statistics
from tests.faults.first_mismatch import first_mismatch
from tests.faults.pruning_mutants import (
    EDITS,
    MUTANTS,
    NO_MUTANT,
    ROOT,
    build_mutated_library,
    mutated_source,
)

only_when_long = pytest.mark.skipif(not soak.IS_LONG, reason="it compiles; ./dev soak runs it")


@pytest.mark.parametrize("field", narrowed_statistics.FIELDS)
def test_statistics_narrowed_by_one_step_are_noticed(field, tmp_path):
    def tamper(folder):
        narrowed_statistics.narrow(folder, field)

    mismatch = first_mismatch(tmp_path / "db", tamper)
    assert mismatch is not None
    # The unpruned answer is compared first, so the files were sound in all else.
    assert mismatch.way != "unpruned" and mismatch.is_wrong_answer, mismatch.description
    soak.tally("kinds of false statistics noticed")


@pytest.mark.parametrize("file", EDITS)
def test_mutants_fit_the_source(file):
    assert mutated_source(file).count("IsMutant(") == 1 + len(EDITS[file])


@pytest.fixture(scope="module")
def mutated_library(tmp_path_factory):
    build = Path(shutil.which("drumlin")).resolve().parents[1]
    return build_mutated_library(build, tmp_path_factory.mktemp("mutants"))


def short_run(library, mutant_number, folder):
    variables = {
        "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}",
        "DRUMLIN_MUTANT": str(mutant_number),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run(
        [sys.executable, "-m", "tests.faults.first_mismatch", folder],
        cwd=ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


@only_when_long
def test_the_scratch_library_passes_with_no_mutant_chosen(mutated_library, tmp_path):
    assert short_run(mutated_library, NO_MUTANT, tmp_path / "db") is None


@only_when_long
@pytest.mark.parametrize("number", range(len(MUTANTS)), ids=[mutant.name for mutant in MUTANTS])
def test_a_mutant_gives_a_wrong_answer(number, mutated_library, tmp_path):
    mismatch = short_run(mutated_library, number, tmp_path / "db")
    assert mismatch is not None, "the short run does not notice it"
    print(f"query {mismatch['number']}: {mismatch['description']}")
    assert mismatch["is_wrong_answer"]
    soak.tally("mutants of pruning caught by the short run")
