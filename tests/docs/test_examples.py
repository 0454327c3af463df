"""Every example of the README and of docs/ runs, and prints what is shown."""

import re
import subprocess
import sys

import pytest

from .commands import FLAG, faults_in
from .pages import COMPILED, PAGES, ROOT, RUNNABLE, Page

BLOCKS = [block for page in PAGES.values() for block in page.blocks]
# The only reasons to leave an example out, and how many blocks may give each.
EXCUSES = {
    "it installs or builds": 6,
    "it needs a GPU": 2,
    "it needs other machines": 1,
    "it runs in Snowflake": 1,
    "the program supplies its values": 1,
}


def to_run(page):
    return "".join(block.text for block in page.blocks if block.runs)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if to_run(page)])
def test_the_page(reader_for, name):
    reader_for(to_run(PAGES[name])).follow(PAGES[name])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nfalse\ntrue\n```", "gave 1"),
        ("```sh\necho 12\n```\n```text\n13\n```", "but it printed"),
        ("```console\n$ echo 'a\n  b'\na\nc\n```", "but it printed"),
        ("```console\n$ echo error: a\nerror: a\n```", "gave 0"),
        ("<!-- compared up to: b -->\n```console\n$ echo a b c\nx b c\n```", "but it printed"),
        ("```sql\nSELECT 1 / 0;\n```", "division by zero"),
        ("```sql\nSELECT 1; SELECT 2 AS n;\n```\n```text\nn\n-\n1\n(1 row)\n```", "but it printed"),
        ("```python\nprint(1)\n```\n```text\n2\n```", "but it printed"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
    ],
)
def test_a_wrong_example_is_noticed(reader_for, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        reader_for(text).follow(Page("wrong.md", text))


def test_no_example_escapes_the_run():
    for block in BLOCKS:
        assert block.language in RUNNABLE | COMPILED | {"text"}, f"{block.place}: name its language"
        assert set(block.marks) <= {"not run", "compared up to"}, block.place
        assert block.language != "text" or not block.text.startswith("$ "), block.place
    for page in PAGES.values():
        assert not re.search(r"\n\n {4,}\S.*|```", page.prose), f"{page.name}: use a plain fence"


def test_few_examples_are_excused():
    given = [block.marks["not run"] for block in BLOCKS if "not run" in block.marks]
    assert {reason for reason in given if given.count(reason) > EXCUSES.get(reason, 0)} == set()


@pytest.mark.parametrize("name", PAGES)
def test_commands_and_flags_exist(name):
    page = PAGES[name]
    texts = [block.text for block in page.blocks if not block.runs] + page.code_spans
    assert [fault for text in texts for fault in faults_in(text)] == []


def test_a_wrong_command_or_flag_is_noticed():
    text = "drumlin lode a\ndrumlin keys new a \\\n  --runs 3\ndrumlin sql a '--no' --profile"
    assert list(faults_in(text)) == ["drumlin lode", "drumlin keys new --runs"]


def test_the_jobs_of_dev_and_the_flags_of_its_benchmarks_exist():
    jobs = subprocess.check_output([ROOT / "dev", "--help"], text=True)
    flags = subprocess.check_output([sys.executable, "-m", "bench", "--help"], cwd=ROOT, text=True)
    known = set(FLAG.findall(flags))
    texts = [block.text for block in BLOCKS]
    texts += [span for page in PAGES.values() for span in page.code_spans]
    uses = re.findall(r"\./dev ([a-z]+)([^#\n]*)", "\n".join(texts))
    assert {job for job, _ in uses} <= set(re.findall(r"^  (\w+)", jobs, re.MULTILINE))
    assert {flag for job, rest in uses if job == "bench" for flag in FLAG.findall(rest)} <= known


def test_c_cpp_and_cmake_are_taken_from_the_examples():
    """tests/packaging builds and runs those. A comment of three dots stands for lines left out."""
    files = {"c": "example.c", "cpp": "example.cc", "cmake": "CMakeLists.txt"}
    for block in BLOCKS:
        if block.language in COMPILED:
            source = (ROOT / "examples" / files[block.language]).read_text(encoding="utf-8")
            for part in re.split(r"(?://|#) \.\.\.\n", block.text):
                assert " ".join(part.split()) in " ".join(source.split()), block.place
