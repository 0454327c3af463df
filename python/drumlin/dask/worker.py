"""The engine of each Dask worker, and the one function that its tasks call."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import dask.config
from distributed import Client, Reschedule, Status, Worker, WorkerPlugin, get_worker
from distributed.comm.addressing import resolve_address

from drumlin._arguments import count, path_bytes, size
from drumlin.database import _load_native
from drumlin.errors import CancelledError, Error, IoError, TaskError

if TYPE_CHECKING:
    from drumlin import _native

# Any of threads, memory_limit and folder.
Settings = Mapping[str, Any]

PLUGIN_NAME = "drumlin"
_SETTINGS_KEY = "drumlin-worker-settings"
# Of the Dask worker's limit. The rest is for the parts that Dask holds between tasks.
_MEMORY_SHARE = 0.5
# Dask pauses a worker at 80% of its limit, and a full cache would keep it paused for good.
_MOST_MEMORY_SHARE = 0.6
# For a plugin that another client is just registering.
_PLUGIN_PATIENCE_S = 5
_CANCELLED = TaskError.of(CancelledError, "").kind


class KeyFiles(NamedTuple):
    """Where a worker may find the root key. The key itself never travels."""

    given: str | None = None  # It comes before the worker's own configuration,
    clients: str | None = None  # and this after.

    def with_clients(self, path: str) -> KeyFiles:
        # In a worker, the name of one of the client's descriptors would mean something else.
        is_own = path.startswith(("/dev/fd/", "/dev/stdin", "/proc/"))
        is_usable = bool(path) and not is_own and Path(path).is_file()
        return self._replace(clients=str(Path(path).absolute()) if is_usable else None)


class EnginePlugin(WorkerPlugin):
    """Holds a worker's engine, whose caches serve every client and database."""

    name = PLUGIN_NAME

    def __init__(self, settings: Settings, *, idempotent: bool) -> None:
        self.settings = dict(settings)
        self.idempotent = idempotent
        self._running: dict[Any, _native.Task] = {}
        self._engine: _native.Worker | None = None
        self._key_file: str | None = None

    def setup(self, worker: Worker) -> None:
        self._worker = worker
        self._lock = threading.Lock()
        # If this fails on a worker that joins later, its tasks try again, and tell their client.
        with self._lock:
            self._engine_for(KeyFiles())

    def teardown(self, worker: Worker) -> None:
        self._engine = None  # Running tasks keep it open.
        if worker.status == Status.closing:
            for task in list(self._running.values()):
                task.cancel()

    def transition(self, key: Any, start: str, finish: str, **kwargs: Any) -> None:
        # Dask cannot stop a thread. It only marks a task that nobody wants any more.
        if start == "executing" and (task := self._running.get(key)):
            task.cancel()

    def run(self, key_files: KeyFiles, work: bytes, inputs: tuple[bytes, ...]) -> list[bytes]:
        key = self._worker.get_current_task()
        with self._lock:
            task = self._running[key] = self._engine_for(key_files).task()
        try:
            is_closing = self._worker.status == Status.closing
            if is_closing or self._worker.state.tasks[key].state == "cancelled":
                task.cancel()
            return task.run(work, inputs)
        except TaskError as error:
            # The scheduler may have come to want it again, and a closing worker's is not at fault.
            if error.kind == _CANCELLED:
                raise Reschedule from None
            raise
        finally:
            del self._running[key]

    def _engine_for(self, key_files: KeyFiles) -> _native.Worker:
        """An engine has one key file. Another replaces it, as two would take twice the memory."""
        configured = dask.config.get("drumlin.key-file", None)
        key_file = key_files.given or configured or key_files.clients or self._key_file
        if (engine := self._engine) is not None and key_file == self._key_file:
            return engine
        try:
            _load_native()
            from drumlin import _native

            engine = _native.start_worker(
                key_file=b"" if key_file is None else path_bytes(key_file, "key_file"),
                **engine_options(self.settings, self._worker),
            )
        except (Error, ImportError) as error:
            message = f"the worker at {self._worker.address} cannot start its engine: {error}"
            raise TaskError.of(IoError, message) from None
        self._engine, self._key_file = engine, key_file
        return engine


def engine_options(settings: Settings, worker: Worker) -> dict[str, Any]:
    """Each from the settings, or else from the worker's Dask configuration, or from the worker."""
    threads, memory, folder = (
        settings.get(name, dask.config.get(f"drumlin.{name}", None))
        for name in ("threads", "memory_limit", "folder")
    )
    dask_limit = worker.memory_manager.memory_limit or 0
    memory = int(dask_limit * _MEMORY_SHARE) if memory is None else size(memory, "memory_limit")
    if dask_limit:
        memory = min(memory, int(dask_limit * _MOST_MEMORY_SHARE))
    return {
        "address": resolve_address(worker.contact_address or worker.address),
        "threads": worker.state.nthreads if threads is None else count(threads, "threads", 1),
        "memory_limit": memory,
        "folder": path_bytes(folder or Path(worker.local_directory, "drumlin"), "folder"),
    }


def run_task(key_files: KeyFiles, work: bytes, *inputs: bytes) -> bytes | list[bytes]:
    """Gives the task's parts, or the part itself if it has one."""
    worker = get_worker()
    deadline = time.monotonic() + _PLUGIN_PATIENCE_S
    while not isinstance(plugin := worker.plugins.get(PLUGIN_NAME), EnginePlugin):
        if worker.status == Status.closing:
            raise Reschedule
        if time.monotonic() > deadline:
            message = f'the worker at {worker.address} has lost its plugin "{PLUGIN_NAME}"'
            raise TaskError.of(IoError, f"{message}; make a new Warehouse")
        time.sleep(0.01)
    parts = plugin.run(key_files, work, inputs)
    return parts[0] if len(parts) == 1 else parts


async def install(client: Client, settings: Settings) -> None:
    """Gives every worker an engine, now and as it joins. Only new settings replace one."""
    before = await client.get_metadata(_SETTINGS_KEY, None)
    chosen = settings or before or {}
    try:
        await client.register_plugin(EnginePlugin(chosen, idempotent=chosen == (before or {})))
    except Exception:
        # The scheduler would hand the plugin on to each new worker, which might then not start.
        with contextlib.suppress(Exception):
            if before is None:
                await client.unregister_worker_plugin(PLUGIN_NAME)
            else:
                await client.register_plugin(EnginePlugin(before, idempotent=False))
        raise
    await client.set_metadata(_SETTINGS_KEY, dict(chosen))
