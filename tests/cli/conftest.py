"""Runs the `drumlin` on PATH against a database in a fresh folder."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
from decimal import Decimal

import pytest
from fault_proxy import FaultProxy

# Only a hang reaches it.
PATIENCE_S = 60


class Drumlin:
    def __init__(self, folder):
        self.folder = folder
        self.db = folder / "db"

    def beside(self, name):
        """The same, for another database in the folder."""
        other = Drumlin(self.folder)
        other.db = self.folder / name
        return other

    def command(self, name, *arguments):
        return ["drumlin", name, str(self.db), *map(str, arguments)]

    def run(self, name, *arguments, status=0, stdin=b""):
        done = subprocess.run(
            self.command(name, *arguments),
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            timeout=PATIENCE_S,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def start(self, name, *arguments):
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.command(name, *arguments), stdin=pipe, stdout=pipe, stderr=pipe
        )

    def json(self, name, *arguments, status=0):
        """The last line of the output, with no digit lost."""
        lines = self.run(name, *arguments, "--format", "json", status=status).stdout.splitlines()
        return json.loads(lines[-1], parse_float=Decimal)

    def rows(self, sql):
        return self.json("sql", sql)["rows"]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def numbers(self, rows, *flags):
        """Loads table t, with the one column i from 0 up."""
        path = self.write("numbers.csv", "i\n" + "".join(f"{i}\n" for i in range(rows)))
        self.run("load", "t", path, *flags)

    def data_files(self):
        return sorted((self.db / "data").iterdir())


class Terminal:
    """A command on a pseudo-terminal of 80 columns, which also controls it."""

    def __init__(self, command, environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.unread = b""

    def receive(self):
        assert select.select([self.master], [], [], PATIENCE_S)[0], self.unread
        try:
            received = os.read(self.master, 65536)
        except OSError:
            return False
        self.unread += received
        return bool(received)

    def expect(self, text):
        """What was shown up to and including `text`."""
        while text.encode() not in self.unread:
            assert self.receive(), self.unread
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode().replace("\r\n", "\n") + text

    def prompt(self, text="drumlin> "):
        """Waits until the line editor reads keys, and gives what was shown, without styles."""
        shown = self.expect(text)
        while termios.tcgetattr(self.master)[3] & termios.ICANON:
            assert self.process.poll() is None
            select.select([], [], [], 0.01)
        return re.sub(r"\x1b\[[0-9;]*m", "", shown)

    def send(self, keys):
        os.write(self.master, keys.encode())

    def enter(self, line, prompt="drumlin> "):
        self.send(line + "\r")
        self.expect("\n")
        return self.prompt(prompt)

    def finish(self):
        while self.receive():
            pass
        assert self.process.wait(PATIENCE_S) == 0
        return self.unread.decode().replace("\r\n", "\n")


@pytest.fixture
def drumlin(tmp_path):
    return Drumlin(tmp_path)


@pytest.fixture
def terminal(drumlin):
    opened = []

    def open_terminal(*arguments, **variables):
        state = str(drumlin.folder / "state")
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm", "XDG_STATE_HOME": state}
        environment |= {name: os.environ[name] for name in os.environ if name.startswith("AWS_")}
        opened.append(Terminal(drumlin.command(*arguments), environment | variables))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.master)


@pytest.fixture
def proxy(s3, monkeypatch):
    """Stands between the command and the S3 server."""
    proxy = FaultProxy(s3.endpoint)
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
    yield proxy
    proxy.stop()
