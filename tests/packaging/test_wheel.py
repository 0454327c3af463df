"""What pip installs, from dist/ or from git, as a user with only the system's Python meets it."""

import itertools
import json
import os
import pty
import shutil
import ssl
import subprocess
import sys
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from installed import EXAMPLES, HISTORY, ROOT, in_dist, run

PYTHON = os.environ.get("DRUMLIN_TEST_PYTHON") or shutil.which("python3", path=os.defpath)
COMPILER = ["c++", "cc", "g++", "gcc", "ar", "as", "ld", "nm", "ranlib", "strip"]
# Debian's compiler also has longer names, and its Python asks for those.
COMPILER += [path.name for path in Path("/usr/bin").glob("*-linux-gnu-g[c+][c+]")]
# What a download needs, and what lets a compiler cache serve the build.
KEPT = ("HOME", "XDG_", "PIP_", "SSL_", "HTTP", "http", "NO_PROXY", "no_proxy", "CCACHE_", "CMAKE_")
SESSION = """
import json, sys, drumlin
db = drumlin.connect("warehouse")
db.load("flights", sys.argv[1], partition_rows=2000)
rows = db.sql("SELECT COUNT(*) FROM flights WHERE dest = ?", ["SEA"]).fetchone()[0]
advice = db.advise("flights", workload="queries.sql")
print(json.dumps({"rows": rows, "verdict": advice.verdict, "text": str(advice)}))
"""


@dataclass
class Venv:
    path: Path

    def run(self, program, *words, cwd=None, status=0, **variables):
        """With an empty environment, and so no PATH that leads to the venv."""
        command = self.path / "bin" / program
        return run(command, *words, env=variables, cwd=cwd or self.path, status=status)

    def install(self, *words):
        """With only git and the compiler on PATH."""
        variables = {name: value for name, value in os.environ.items() if name.startswith(KEPT)}
        variables["PATH"] = str(self.path / "tools")
        variables.setdefault("CMAKE_CXX_COMPILER_LAUNCHER", shutil.which("ccache"))
        # For the system's Python, which may be unable to put pip in a venv.
        pip = [sys.executable, "-m", "pip", "--python", self.path, "install"]
        run(*pip, "--no-compile", "--no-cache-dir", *words, env=variables, cwd=self.path)


def new_venv(folder):
    run(PYTHON, "-m", "venv", "--without-pip", folder, env={})
    (folder / "tools").mkdir()
    for name in ["git", *COMPILER]:
        (folder / "tools" / name).symlink_to(shutil.which(name, path=os.defpath))
    return Venv(folder)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("wheel", marks=pytest.mark.dist),
        pytest.param("git", marks=pytest.mark.from_git),
    ],
)
def venv(request, tmp_path_factory):
    """It has Drumlin and no extra."""
    venv = new_venv(tmp_path_factory.mktemp("a venv"))
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    venv.install(in_dist("*.whl") if request.param == "wheel" else f"git+{ROOT.as_uri()}@{commit}")
    return venv


@pytest.fixture(scope="module")
def extras(venv):
    """A folder for PYTHONPATH, with what all of the extras add."""
    script = "import importlib.metadata as m; print(*m.requires('drumlin'), sep='\\n')"
    needs = [line.split(";")[0] for line in venv.run("python", "-c", script).splitlines()]
    venv.install("--target", "extras", *(need for need in needs if "pyarrow" not in need))
    return venv.path / "extras"


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    shared = ROOT.parent / "shared/data/flights.parquet"
    if shared.exists():
        return shared
    generated = tmp_path_factory.mktemp("data") / "flights.parquet"
    pq.write_table(pa.table({"dest": ["SEA", *map(str, range(99))] * 3000}), generated)
    return generated


def test_python_and_the_command_load_query_and_advise(venv, flights, tmp_path):
    (tmp_path / "queries.sql").write_text("SELECT COUNT(*) FROM flights WHERE dest = 'SEA';")
    expected = pq.read_table(flights, filters=[("dest", "=", "SEA")]).num_rows
    seen = json.loads(venv.run("python", "-c", SESSION, flights, cwd=tmp_path))
    assert (seen["rows"], seen["verdict"]) == (expected, "cluster")
    assert "dest" in seen["text"]

    def command(*words):
        return json.loads(venv.run("drumlin", *words, "--format", "json", cwd=tmp_path))

    command("load", "warehouse", "flights", flights)
    assert command("sql", "warehouse", "-f", "queries.sql")["rows"] == [[2 * expected]]
    advice = command("advise", "warehouse", "flights", "--workload", "queries.sql")
    assert advice["verdict"] == "cluster"
    assert "oops" in venv.run("drumlin", "sql", "warehouse", "SELECT oops", cwd=tmp_path, status=1)


def test_the_example_runs(venv, extras, tmp_path):
    assert venv.run("python", EXAMPLES / "example.py", cwd=tmp_path, PYTHONPATH=extras)


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["drumlin", "duckdb", "polars", "pyarrow"])), ids="-".join
)
def test_it_shares_a_process_with_its_hosts(venv, extras, order):
    venv.run("python", Path(__file__).with_name("beside_hosts.py"), *order, PYTHONPATH=extras)


def test_workload_uses_the_venvs_python_or_names_the_extra(venv, extras, tmp_path):
    (tmp_path / "history.csv").write_text(HISTORY)
    venv.run("drumlin", "sql", "db", "CREATE TABLE t (a INTEGER)", cwd=tmp_path)
    command = ["drumlin", "workload", "db", "t", "history.csv"]
    message = venv.run(*command, cwd=tmp_path, status=1)
    assert f"{venv.path}/bin/python' -m pip install 'drumlin[workload]'" in message
    assert "= 7" in venv.run(*command, cwd=tmp_path, PYTHONPATH=extras)


def test_pyarrow_may_be_in_another_folder(venv, tmp_path):
    (site,) = venv.path.glob("lib/python3*/site-packages")
    shutil.copytree(site / "drumlin", tmp_path / "drumlin")
    shutil.copy(site / "_drumlin_command.py", tmp_path)
    script = "import drumlin; print(drumlin.__file__, drumlin.connect().sql('SELECT 7').fetchall())"
    shown = venv.run("python", "-c", script, PYTHONPATH=tmp_path)
    assert shown == f"{tmp_path}/drumlin/__init__.py [(7,)]\n"
    assert "42" in venv.run("drumlin", "sql", tmp_path / "db", "SELECT 6 * 7", PYTHONPATH=tmp_path)


def test_the_shell_knows_the_terminal(venv, tmp_path):
    terminal, device = pty.openpty()
    command = [venv.path / "bin/drumlin", "sql", tmp_path / "db"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
    with subprocess.Popen(command, env={"TERM": "xterm"}, **streams) as shell:
        os.close(device)
        shown = b""
        while b"> " not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, b".quit\n")
    os.close(terminal)
    assert shell.returncode == 0
    assert b"dumb terminal" not in shown


def aws_variables():
    return {name: value for name, value in os.environ.items() if name.startswith("AWS_")}


def test_s3_serves_it_and_pyarrow_in_one_process(venv, s3, tmp_path):
    source, copy = s3.write("t.csv", b"a\n1\n41\n"), s3.url("t.parquet")
    venv.run("drumlin", "load", "db", "t", source, cwd=tmp_path, **aws_variables())
    venv.run("drumlin", "export", "db", "t", copy, cwd=tmp_path, **aws_variables())
    script = f"""
import os, drumlin, pyarrow.fs, pyarrow.parquet
db = drumlin.connect()
db.load("t", "{copy}")
files = pyarrow.fs.S3FileSystem(
    endpoint_override="{s3.endpoint}", region=os.environ["AWS_REGION"],
    access_key=os.environ["AWS_ACCESS_KEY_ID"], secret_key=os.environ["AWS_SECRET_ACCESS_KEY"])
db.load("t", pyarrow.parquet.read_table("{s3.path("t.parquet")}", filesystem=files))
print(db.sql("SELECT SUM(a)::INT FROM t").fetchall())
"""
    assert venv.run("python", "-c", script, **aws_variables()) == "[(84,)]\n"


def test_https_is_checked_against_the_systems_certificates(venv, tmp_path):
    """pyarrow's libcurl looks for them only where Red Hat keeps them."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-noenc", *subject, "-keyout", key, "-out", certificate)

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

        do_GET = do_HEAD

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"https://127.0.0.1:{server.server_port}"
        variables = aws_variables() | {"AWS_ENDPOINT_URL_S3": endpoint, "AWS_MAX_ATTEMPTS": "1"}
        command = ["drumlin", "load", tmp_path / "db", "t", "s3://bucket/t.csv"]
        # 60 is a certificate that is not trusted, and 77 a list of them that cannot be read.
        assert "curlCode: 60" in venv.run(*command, status=1, **variables)
        assert "denied" in venv.run(*command, status=1, SSL_CERT_FILE=certificate, **variables)
        server.shutdown()


@pytest.mark.dist
def test_the_wheel_is_complete_stripped_and_safe_to_load_late(tmp_path):
    wheel = in_dist("*.whl")
    assert "-manylinux_2_" in wheel.name
    zipfile.ZipFile(wheel).extractall(tmp_path)
    (info,) = tmp_path.glob("*.dist-info")
    needs = [line for line in (info / "METADATA").read_text().splitlines() if "Dist:" in line]
    assert [line.split()[1][:7] for line in needs if "extra" not in line] == ["pyarrow"]
    for name in ("tbb/LICENSE.txt", "openssl/LICENSE.txt", "nanobind/LICENSE", "THIRD_PARTY.md"):
        assert (info / "licenses" / name).exists()
    assert (tmp_path / "drumlin/_native.pyi").exists()
    assert (tmp_path / "drumlin/py.typed").exists()

    libraries = list(tmp_path.rglob("*.so*"))
    assert len([path for path in libraries if path.name.startswith("libdrumlin.")]) == 1
    for library in libraries:
        facts = run("readelf", "--wide", "--dynamic", "--sections", library)
        assert ".symtab" not in facts
        # dlopen fails on such a library once others have used up the little room that there is.
        assert "STATIC_TLS" not in facts
        assert str(Path.home()) + "/" not in facts
