"""A SeaweedFS server on loopback, and the environment that keeps S3 clients on it.

    python tools/s3_server.py CMD...

runs CMD beside a new server, without waiting for that to be ready, and then stops the server.
"""

import contextlib
import ctypes
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# tests/environment/s3.cc repeats these for the C++ tests.
HOST = "127.0.0.1"
BUCKET = "drumlin-test"
REGION = "us-east-1"
ACCESS_KEY = "drumlin"
SECRET_KEY = "drumlin-secret"
# Names a running server.
ENDPOINT_VARIABLE = "DRUMLIN_TEST_S3_ENDPOINT"
# Names a file that appears once that server has started: empty, or with the reason it failed.
STARTED_VARIABLE = "DRUMLIN_TEST_S3_STARTED"

START_TIMEOUT_S = 180
# The server takes small objects long before those that need a volume and several parts.
LARGE_OBJECT_BYTES = 12 << 20
PORT_FLAGS = [
    f"-{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")
]
PR_SET_PDEATHSIG = 1


def client_environment(base: Mapping[str, str], endpoint: str) -> dict[str, str]:
    """`base` without the user's AWS settings and proxies, and with all that a client needs."""
    if not re.fullmatch(rf"http://{re.escape(HOST)}:\d+", endpoint):
        raise ValueError(f"{ENDPOINT_VARIABLE} must be http://{HOST}:PORT, not {endpoint!r}")
    kept = {
        name: value
        for name, value in base.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    }
    return kept | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def isolate(endpoint: str) -> None:
    """Gives this process, and so its children, the client's environment."""
    environment = client_environment(os.environ, endpoint)
    os.environ.clear()
    os.environ.update(environment)


def file_system(endpoint: str, attempts: int = 3) -> Any:
    from pyarrow import fs

    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=REGION,
        access_key=ACCESS_KEY,
        secret_key=SECRET_KEY,
        allow_bucket_creation=True,
        request_timeout=60,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=attempts),
    )


def wait_for_start(started: Path) -> None:
    deadline = time.monotonic() + 2 * START_TIMEOUT_S
    while not started.exists():
        if time.monotonic() > deadline:
            raise RuntimeError(f"the S3 server never wrote {started}")
        time.sleep(0.1)
    if failure := started.read_text():
        raise RuntimeError(failure)


class Server:
    """Owns its ports from the outset, so that `endpoint` refuses connections until `start`."""

    def __init__(self) -> None:
        self._sockets = [socket.socket() for _ in PORT_FLAGS]
        for each in self._sockets:
            # The server may then bind the port too, while nobody else is handed it.
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            each.bind((HOST, 0))
        self.ports: list[int] = [each.getsockname()[1] for each in self._sockets]
        self.endpoint = f"http://{HOST}:{self.ports[0]}"
        self.folder = Path(tempfile.mkdtemp(prefix="drumlin-s3-"))
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Call it from the main thread: the server dies with the thread that started it."""
        weed = shutil.which("weed")
        if weed is None:
            raise RuntimeError("SeaweedFS (weed) is not on PATH: run the tests through ./dev")
        identity = {
            "name": "tests",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin", "Read", "Write", "List", "Tagging"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        prctl = ctypes.CDLL(None).prctl
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [weed, "server", *self._flags()],
                cwd=self.folder,
                env=client_environment(
                    {"HOME": str(self.folder), "TMPDIR": str(self.folder)}, self.endpoint
                ),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def _flags(self) -> list[str]:
        return [
            f"-dir={self.folder}",
            f"-ip={HOST}",
            f"-ip.bind={HOST}",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=200",
            "-volume.minFreeSpace=100MiB",
            "-filer.localSocket=filer.sock",
            "-s3",
            "-s3.config=s3.json",
            "-s3.localSocket=s3.sock",
            "-s3.port.iceberg=0",
            *(f"{flag}={port}" for flag, port in zip(PORT_FLAGS, self.ports, strict=True)),
        ]

    def wait_until_ready(self) -> None:
        """Makes the bucket, and returns once a large object has gone in."""
        assert self.process is not None
        files = file_system(self.endpoint, attempts=1)
        deadline = time.monotonic() + START_TIMEOUT_S
        reason = "it ended"
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                files.create_dir(BUCKET)
                with files.open_output_stream(f"{BUCKET}/ready") as out:
                    out.write(bytes(LARGE_OBJECT_BYTES))
                return
            except OSError as error:
                reason = str(error)
                time.sleep(0.5)
        log = (self.folder / "log").read_text(errors="replace")
        raise RuntimeError(f"the S3 server did not start: {reason}\n{log[-2000:]}")

    def close(self) -> None:
        if self.process is not None:
            # It takes over 20 s to obey SIGTERM, and holds nothing worth keeping.
            self.process.kill()
            self.process.wait()
            # No flag moves the sockets of its gRPC services.
            for port in self.ports:
                for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    path.unlink(missing_ok=True)
        for each in self._sockets:
            each.close()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextlib.contextmanager
def starting_server() -> Iterator[None]:
    """Names a new server in this process's environment while it starts in the background."""
    with contextlib.closing(Server()) as server:
        started = server.folder / "started"
        isolate(server.endpoint)
        os.environ.update({ENDPOINT_VARIABLE: server.endpoint, STARTED_VARIABLE: str(started)})
        server.start()

        def announce() -> None:
            failure = ""
            try:
                server.wait_until_ready()
            except (RuntimeError, OSError) as error:
                failure = str(error)
            # The folder is gone if the command ended first.
            with contextlib.suppress(FileNotFoundError):
                draft = started.with_suffix(".draft")
                draft.write_text(failure)
                draft.rename(started)

        waiter = threading.Thread(target=announce)
        waiter.start()
        try:
            yield
        finally:
            server.close()
            waiter.join()


def main(command: list[str]) -> int:
    if not command:
        print(__doc__, file=sys.stderr)
        return 2
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with contextlib.ExitStack() as stack:
        if endpoint := os.environ.get(ENDPOINT_VARIABLE):
            isolate(endpoint)
        else:
            stack.enter_context(starting_server())
        status = subprocess.call(command)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
