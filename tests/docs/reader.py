"""Follows a page as a reader would: each block in turn, in one folder, one shell and one Python.

docs/reference/development.md gives the rules for writing a page.
"""

import contextlib
import doctest
import gc
import io
import os
import re
import select
import shlex
import signal
import subprocess
from unittest import mock

# Only a hang reaches it.
PATIENCE_S = 120
DATABASE = "shop"
BUCKET = "s3://lake"
# What differs from run to run, or from machine to machine.
VARYING = [
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?\+00:00", "WHEN"),
    (r"(\bin|^Time|which was) [\d.]+ (ms|s|min \d+ s)\b", r"\1 TIME"),
    (r'(?<="elapsed_ms":)[\d.]+', "TIME"),
    (r"(?<=on cpu )\(\w+\)", "(TARGET)"),
]


def steady(text):
    """Without what varies, and without the padding of columns, which follows from that."""
    for pattern, name in VARYING:
        text = re.sub(pattern, name, text, flags=re.MULTILINE)
    lines = (" ".join(re.sub("-{2,}", "--", line).split()) for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def matches(shown, printed):
    """`...` stands for any text."""
    return doctest.OutputChecker().check_output(
        steady(shown) + "\n", steady(printed) + "\n", doctest.ELLIPSIS
    )


def is_whole(command):
    if command.endswith("\\\n"):
        return False
    # Asking bash costs a process, so it is spared for the usual line.
    if not re.search(r"""["'(|&]|<<|\b(for|while|if)\b""", command):
        return True
    parsed = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True)
    return parsed.returncode == 0 and not parsed.stderr


def commands_of(session):
    """Each command of a console block, with the output that is shown below it."""
    for example in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *rest = example.splitlines(keepends=True)
        while rest and not is_whole(command):
            command += rest.pop(0)
        yield command, "".join(rest)


class Shell:
    """One bash, which keeps its variables from command to command."""

    END = b"\0status "

    def __init__(self, folder):
        self.process = subprocess.Popen(
            ["bash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            cwd=folder,
            start_new_session=True,
        )
        # The first failure within a script counts, though the shell goes on.
        self.process.stdin.write(b"trap 'failure=${failure:-$?}' ERR\n")

    def run(self, script):
        """Gives the status, and both kinds of output as a terminal would show them."""
        ending = r'printf "\0status %03d" "${failure:-0}"'
        self.process.stdin.write(
            f"failure=; eval {shlex.quote(script)} </dev/null; {ending}\n".encode()
        )
        printed = b""
        while not printed[:-3].endswith(self.END):
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], script
            received = self.process.stdout.read(65536)
            assert received, f"the shell ended: {script}\n{printed.decode()}"
            printed += received
        return int(printed[-3:]), printed[: -3 - len(self.END)].decode()

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


class Reader:
    """`bucket` is the URL that takes the place of s3://lake."""

    def __init__(self, folder, bucket=BUCKET):
        self.folder = folder
        self.bucket = bucket
        self.shell = Shell(folder)
        self.names = {"__name__": "__main__"}

    def close(self):
        self.shell.close()
        if len(self.names) > 1:
            self.names.clear()
            gc.collect()  # Closes the page's databases, as its end would.

    def follow(self, page):
        for block in page.blocks:
            if block.runs:
                getattr(self, f"run_{block.language}")(block)

    def compare(self, block, shown, printed):
        printed = printed.replace(self.bucket, BUCKET).replace(f"{self.folder}/", "/data/")
        if (last := block.marks.get("compared up to")) and last in shown:
            shown = shown[: shown.index(last)] + last + "..."
        assert matches(shown, printed), f"{block.place} shows\n{shown}\nbut it printed\n{printed}"

    def run_script(self, block, script, shown):
        """It must fail if its output is shown with an error, and otherwise succeed."""
        status, printed = self.shell.run(script.replace(BUCKET, self.bucket))
        should_fail = bool(re.search("^error: ", shown or "", re.MULTILINE))
        assert bool(status) == should_fail, f"{block.place} gave {status}:\n{script}\n{printed}"
        if shown:
            self.compare(block, shown, printed)

    def run_sh(self, block):
        self.run_script(block, block.text, block.shown)

    def run_console(self, block):
        assert block.text.startswith("$ "), f"{block.place} starts with no command"
        for command, shown in commands_of(block.text):
            self.run_script(block, command, shown)

    def run_sql(self, block):
        """What is shown is the end of the output: that of the last statement."""
        script = f"drumlin sql {DATABASE} <<'END_OF_BLOCK'\n{block.text}END_OF_BLOCK"
        self.run_script(block, script, block.shown and "..." + block.shown)

    @contextlib.contextmanager
    def in_python(self):
        # Dask sets its workers' variables in this process too.
        with contextlib.chdir(self.folder), mock.patch.dict(os.environ):
            yield

    def run_python(self, block):
        with self.in_python(), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block.text, block.place, "exec"), self.names)
        if block.shown:
            self.compare(block, block.shown, printed.getvalue())

    def run_pycon(self, block):
        test = doctest.DocTestParser().get_doctest(block.text, {}, block.place, block.place, 0)
        test.globs = self.names
        report = []
        with self.in_python():
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False)
            outcome = runner.run(test, out=report.append, clear_globs=False)
        assert outcome.attempted and not outcome.failed, "".join(report)
