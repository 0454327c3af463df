"""Keeps every test's S3 clients on loopback, and gives a real server to the tests that ask."""

import os
import uuid
from pathlib import Path

import pytest

import drumlin
from tests import soak
from tools import s3_server

OWN_SERVER = pytest.StashKey()


def pytest_configure(config):
    endpoint = os.environ.get(s3_server.ENDPOINT_VARIABLE)
    if not endpoint:
        server = config.stash[OWN_SERVER] = s3_server.Server()
        config.add_cleanup(server.close)
        endpoint = server.endpoint
    s3_server.isolate(endpoint)


def pytest_terminal_summary(terminalreporter):
    for what, count in soak.TALLIES.items():
        terminalreporter.write_line(f"{count:>12,} {what}")


class Prefix:
    """A test's own part of the bucket. Names are relative to it."""

    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.files = s3_server.file_system(endpoint)
        self.root = f"{s3_server.BUCKET}/{uuid.uuid4().hex}"

    def path(self, name=""):
        """As `files`, a pyarrow file system, takes it."""
        return f"{self.root}/{name}" if name else self.root

    def url(self, name=""):
        return f"s3://{self.path(name)}"

    def write(self, name, data):
        with self.files.open_output_stream(self.path(name), compression=None) as out:
            out.write(data)
        return self.url(name)

    def read(self, name):
        with self.files.open_input_file(self.path(name)) as source:
            return source.read()

    def delete(self, name):
        self.files.delete_file(self.path(name))

    def sizes(self, folder=""):
        """The size of each object under `folder`, by name."""
        from pyarrow.fs import FileSelector

        selector = FileSelector(self.path(folder), recursive=True, allow_not_found=True)
        found = sorted(self.files.get_file_info(selector), key=lambda info: info.path)
        return {each.path[len(self.root) + 1 :]: each.size for each in found if each.is_file}

    def names(self, folder=""):
        return list(self.sizes(folder))


@pytest.fixture(scope="session")
def s3_endpoint(pytestconfig):
    """The address of a server that is ready."""
    if server := pytestconfig.stash.get(OWN_SERVER, None):
        server.start()
        server.wait_until_ready()
        return server.endpoint
    if started := os.environ.get(s3_server.STARTED_VARIABLE):
        s3_server.wait_for_start(Path(started))
    return os.environ[s3_server.ENDPOINT_VARIABLE]


@pytest.fixture
def s3(s3_endpoint):
    prefix = Prefix(s3_endpoint)
    yield prefix
    prefix.files.delete_dir_contents(prefix.root, missing_dir_ok=True)


@pytest.fixture
def db():
    """A connection to a temporary database."""
    with drumlin.connect() as connection:
        yield connection
