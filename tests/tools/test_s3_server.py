"""The S3 server of the tests stays on loopback, and ends with the run."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tools import s3_server


def test_every_test_has_an_endpoint_and_keys():
    assert os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
    assert os.environ["AWS_ACCESS_KEY_ID"] == s3_server.ACCESS_KEY


def test_the_users_settings_are_dropped():
    theirs = {"AWS_PROFILE": "work", "AWS_ENDPOINT_URL_S3": "x", "HTTPS_PROXY": "x", "LANG": "C"}
    ours = s3_server.client_environment(theirs, os.environ["AWS_ENDPOINT_URL"])
    assert theirs.keys() & ours.keys() == {"LANG"}
    assert ours["AWS_CONFIG_FILE"] == ours["AWS_SHARED_CREDENTIALS_FILE"] == os.devnull


def test_only_a_loopback_address_is_an_endpoint():
    with pytest.raises(ValueError, match=r"must be http://127\.0\.0\.1:PORT"):
        s3_server.client_environment({}, "not an address")


def test_a_prefix_starts_empty_and_takes_large_objects(s3):
    assert s3.names() == []
    s3.write("a/large", bytes(s3_server.LARGE_OBJECT_BYTES))
    assert s3.sizes() == {"a/large": s3_server.LARGE_OBJECT_BYTES}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("how", [None, signal.SIGTERM, signal.SIGKILL])
def test_the_server_ends_with_the_run(how, tmp_path):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("DRUMLIN_TEST_S3")}
    with subprocess.Popen(
        [sys.executable, s3_server.__file__, "sh", "-c", "echo $$; read line; exit 3"],
        env=environment | {"TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as run:
        command = run.stdout.readline().decode().strip()
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        (server,) = set(children) - {command}
        assert is_running(server)
        if how:
            run.send_signal(how)
            run.wait()
    assert run.returncode == {None: 3, signal.SIGTERM: 143, signal.SIGKILL: -9}[how]
    deadline = time.monotonic() + 60
    while is_running(server):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert how == signal.SIGKILL or list(tmp_path.iterdir()) == []
