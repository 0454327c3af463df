"""Serves the engine's link to a cluster, whose other end is engine/cluster_link/.

Everything here runs on the Dask client's event loop.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import json
import socket
import struct
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, Future, KilledWorker

from drumlin.dask import graph, worker
from drumlin.errors import IoError, OutOfMemoryError, TaskError, UnsupportedError

_MAGIC = b"DCL\x01"  # The last byte is the version.
_HEAD = struct.Struct("<4sI")
# A paused worker counts, so that its partitions stay its own.
_TAKING_TASKS = ("init", "running", "paused")
_SCHEDULER_LOST = "the Dask client has lost its scheduler"
# The event loop holds its tasks only weakly.
_ERRANDS: set[asyncio.Task[None]] = set()


def encode(head: dict[str, Any], rest: Sequence[bytes] = ()) -> list[bytes]:
    """The bytes of one message, in several strings."""
    pieces = [json.dumps(head).encode(), *rest]
    sizes = struct.pack(f"<{len(pieces)}Q", *map(len, pieces))
    return [_HEAD.pack(_MAGIC, len(pieces)) + sizes + pieces[0], *rest]


def encode_error(head: dict[str, Any], error: TaskError) -> list[bytes]:
    return encode(head | {"kind": error.kind, "position": error.position}, [error.message])


def explain(error: BaseException) -> TaskError:
    """Whatever Dask raised, as an error of the engine."""
    if isinstance(error, TaskError):
        return error
    if isinstance(error, MemoryError):
        return TaskError.of(OutOfMemoryError, "a worker or the Dask client ran out of memory")
    if isinstance(error, KilledWorker):
        return TaskError.of(
            IoError,
            f"Dask gave up a task after {error.allowed_failures + 1} workers had died with it, "
            f"the last at {error.last_worker.address}; their logs may say why",
        )
    if isinstance(error, concurrent.futures.CancelledError | asyncio.CancelledError):
        reason = getattr(error, "reason", None)
        if reason == "scheduler-connection-lost":
            return TaskError.of(IoError, _SCHEDULER_LOST)
        if reason in (None, "unknown"):
            reason = "its client was closed, or its futures were cancelled"
        return TaskError.of(IoError, f"Dask called the work off: {reason}")
    # The scheduler names only the cause of a graph that it cannot read.
    for cause in (error, error.__cause__):
        if isinstance(cause, ImportError):
            return TaskError.of(
                UnsupportedError,
                f"the Dask scheduler and every worker need Drumlin's Python package ({cause}); "
                "install it there with: pip install 'drumlin[dask]'",
            )
    return TaskError.of(IoError, f"the Dask cluster failed: {type(error).__name__}: {error}")


@dataclass
class _Job:
    futures: dict[int, Future[Any]] = field(default_factory=dict)
    single: set[int] = field(default_factory=set)  # The tasks that give one part.
    fault: TaskError | None = None
    fetching: set[int] = field(default_factory=set)

    def drop(self) -> None:
        # No fetch is cancelled: a client's gathers share one request, and would all fail for good.
        # Releasing its future ends one that waits, and one that has its answer coming ends itself.
        for task, future in self.futures.items():
            if task not in self.fetching or future.status != "finished":
                future.release()


class Server:
    """One link's jobs."""

    def __init__(self, client: Client, settings: worker.Settings) -> None:
        self.key_files = worker.KeyFiles()
        self._client = client
        self._settings = settings
        self._scheduler_id: str | None = None
        self.workers: list[dict[str, Any]] = []
        self._jobs: dict[int, _Job] = {}

    async def prepare(self) -> None:
        """Learns of the workers, and gives them engines. Raises TaskError."""
        try:
            self._require_client()
            scheduler: Any = self._client.scheduler
            identity = await scheduler.identity(n_workers=-1)
            # A scheduler that has restarted has forgotten the plugin.
            if identity["id"] != self._scheduler_id:
                await worker.install(self._client, self._settings)
                self._scheduler_id = identity["id"]
        except Exception as error:
            raise explain(error) from None
        self.workers = [
            {"address": address, "name": str(about["name"]), "threads": about["nthreads"]}
            for address, about in identity["workers"].items()
            if about["status"] in _TAKING_TASKS
        ]

    async def serve(self, link: socket.socket) -> None:
        """After prepare(). It takes the socket over, and ends when the engine closes its end."""
        reader, self._writer = await asyncio.open_connection(sock=link)
        try:
            self._send(encode({"op": "workers", "workers": self.workers}))
            while True:
                magic, count = _HEAD.unpack(await reader.readexactly(_HEAD.size))
                if magic != _MAGIC:
                    return
                sizes = struct.unpack(f"<{count}Q", await reader.readexactly(8 * count))
                head, *rest = [await reader.readexactly(size) for size in sizes]
                self._accept(json.loads(head), rest)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            while self._jobs:
                self._jobs.popitem()[1].drop()
            self._writer.transport.abort()

    def _accept(self, head: dict[str, Any], rest: list[bytes]) -> None:
        if head["op"] == "workers":
            _start(self._list_workers())
        elif head["op"] == "submit":
            self._jobs[head["job"]] = self._submit(head["tasks"], rest)
        elif head["op"] == "fetch":
            job = self._jobs[head["job"]]
            for task in head["tasks"]:
                job.fetching.add(task)
                _start(self._fetch(job, {"job": head["job"], "task": task}))
        elif dropped := self._jobs.pop(head["job"], None):
            dropped.drop()

    async def _list_workers(self) -> None:
        # The list is only advice, and the job that follows will tell of the fault.
        with contextlib.suppress(TaskError):
            await self.prepare()
        self._send(encode({"op": "workers", "workers": self.workers}))

    def _submit(self, tasks: list[graph.Described], works: list[bytes]) -> _Job:
        try:
            self._require_client()
            single = {index for index, task in enumerate(tasks) if task["parts"] == 1}
            return _Job(graph.submit(self._client, tasks, works, self.key_files), single)
        except Exception as error:
            return _Job(fault=explain(error))

    async def _fetch(self, job: _Job, head: dict[str, Any]) -> None:
        task = head["task"]
        try:
            if job.fault:
                raise job.fault
            given = await job.futures[task]
        except (Exception, asyncio.CancelledError) as error:
            self._send(encode_error({"op": "error", **head}, explain(error)))
        else:
            self._send(encode({"op": "parts", **head}, [given] if task in job.single else given))
        finally:
            if task in job.futures:
                job.futures.pop(task).release()

    def _require_client(self) -> None:
        if self._client.status in ("closing", "closed"):
            raise TaskError.of(IoError, "the Dask client is closed, or has lost its scheduler")
        if self._client.status != "running":
            raise TaskError.of(IoError, _SCHEDULER_LOST)

    def _send(self, message: list[bytes]) -> None:
        # No need to wait for room: the engine asks for only a few tasks more than it has taken.
        if not self._writer.is_closing():
            self._writer.writelines([piece for piece in message if piece])


def _start(errand: Coroutine[Any, Any, None]) -> None:
    started = asyncio.create_task(errand)
    # Dask leaves some loops running at exit, and asyncio would report each link that is still open.
    setattr(started, "_log_destroy_pending", False)  # noqa: B010
    _ERRANDS.add(started)
    started.add_done_callback(_ERRANDS.discard)


async def serve_in_background(server: Server, link: socket.socket) -> None:
    """Returns once the cluster is ready, or the engine has been told why it is not."""
    try:
        await server.prepare()
    except TaskError as error:
        refuse(link, error)
    else:
        _start(server.serve(link))


def refuse(link: socket.socket, error: TaskError) -> None:
    """Has the engine raise the error in place of using the link, and closes it."""
    with link, contextlib.suppress(OSError):
        link.sendall(b"".join(encode_error({"op": "lost"}, error)))
