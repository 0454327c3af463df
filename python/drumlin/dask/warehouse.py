"""A session whose work runs on a Dask cluster."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from distributed import Client

from drumlin._arguments import PathLike, optional_count, path_bytes, size
from drumlin._handle import ProgressCallback
from drumlin.dask import link, worker
from drumlin.database import Connection, _load_native, connect
from drumlin.errors import UsageError, warn, wrong_type

if TYPE_CHECKING:
    from drumlin import _native


class Warehouse(Connection):
    """`db` with a cluster: its queries, loads, reclustering and advice run on the workers.

    It has every method of a Connection, and shares `db`'s session: its settings, its transaction
    and its temporary tables. Calls on `db` itself still run here. `db` may also be a path.

    `threads`, `memory_limit` and `folder` are for the engine of every worker, whichever client it
    serves. Without any, the workers keep the engines and the caches that they have. `key_file` is
    where the workers find the key of an encrypted `db`, if not at `db`'s own path to it.
    """

    def __init__(
        self,
        client: Client,
        db: Connection | PathLike,
        *,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        folder: PathLike | None = None,
        key_file: PathLike | None = None,
    ) -> None:
        if not isinstance(client, Client):
            raise wrong_type("client", "a distributed.Client", client)
        if not isinstance(db, Connection | str | bytes | os.PathLike):
            raise wrong_type("db", "a drumlin.Connection or a path", db)
        _load_native()
        settings = {
            "threads": optional_count(threads, "threads", least=1),
            "memory_limit": None if memory_limit is None else size(memory_limit, "memory_limit"),
            "folder": _path_on_workers(folder, "folder"),
        }
        server = link.Server(client, {k: v for k, v in settings.items() if v is not None})
        server.key_files = worker.KeyFiles(given=_path_on_workers(key_file, "key_file"))
        self._client = client
        self._owns_db = not isinstance(db, Connection)
        if isinstance(db, Warehouse):
            db = db._db
        self._db: Connection = db if isinstance(db, Connection) else connect(db)
        if self._db.closed:
            raise UsageError("the connection is closed")
        self._path = self._db.path
        self._on_cluster = _OnCluster(self._db._native, client, server)
        self._native = cast("_native.Connection", self._on_cluster)
        if not server.workers:
            warn("the Dask cluster has no worker yet, and a statement will wait for one")

    @property
    def client(self) -> Client:
        return self._client

    @property
    def on_progress(self) -> ProgressCallback | None:
        """That of `db`."""
        return self._db.on_progress

    @on_progress.setter
    def on_progress(self, callback: ProgressCallback | None) -> None:
        self._db.on_progress = callback

    def connect(self, *, on_progress: ProgressCallback | None = None) -> Warehouse:
        """Another session, on the same cluster."""
        db = super().connect(on_progress=on_progress)
        other = Warehouse(self._client, db, key_file=self._on_cluster.server.key_files.given)
        other._owns_db = True
        return other

    def close(self) -> None:
        """Leaves open the client, the workers' caches, open results, and a `db` that was given."""
        self._on_cluster.cluster = None
        if self._owns_db:
            self._db.close()

    def __repr__(self) -> str:
        place = "(temporary)" if self._path is None else repr(self._path)
        scheduler = self._client.scheduler
        state = ", closed" if self.closed or not scheduler else f" on {scheduler.address}"
        return f"<drumlin.dask.Warehouse {place}{state}>"


class _OnCluster:
    """A native connection, each of whose calls has the cluster."""

    def __init__(self, native: _native.Connection, client: Client, server: link.Server) -> None:
        self._native = native
        self._client = client
        self.server = server
        self.cluster: _native.Cluster | None = _link(client, server)

    def closed(self) -> bool:
        return self.cluster is None or self._native.closed()

    def cancel(self) -> None:
        self._native.cancel()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._native, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if self.cluster is None:
                raise UsageError("the warehouse is closed")
            _require_usable(self._client)
            # A rotation may have changed it.
            key_file = os.fsdecode(self._native.key_file())
            self.server.key_files = self.server.key_files.with_clients(key_file)
            before = self._native.use_cluster(None)
            try:
                self._native.use_cluster(self.cluster)
                return method(*arguments, **keywords)
            finally:
                self._native.use_cluster(before)

        return call


def _require_usable(client: Client) -> None:
    if client.status in ("closing", "closed"):
        raise UsageError("the warehouse's Dask client is closed")
    if client.asynchronous:
        raise UsageError(
            "a Warehouse waits for its Dask client's event loop, and so cannot be used on it; "
            "use a Client without asynchronous=True, or another thread"
        )


def _path_on_workers(path: PathLike | None, name: str) -> str | None:
    if path is None:
        return None
    if not path_bytes(path, name).startswith(b"/"):
        raise UsageError(f"{name} is a path on the workers, so it must be absolute, not {path!r}")
    return os.fsdecode(path)


def _link(client: Client, server: link.Server) -> _native.Cluster:
    from drumlin import _native

    _require_usable(client)
    ours, theirs = socket.socketpair()
    with ours:
        client.sync(link.serve_in_background, server, theirs)
        return _native.link_to_cluster(ours.fileno())
