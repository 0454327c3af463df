"""The Dask client of `drumlin --cluster`. Standard input is the socket of the engine's link."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import logging
import os
import signal
import socket
import tempfile
import warnings
from collections.abc import AsyncIterator

import dask.config
from dask.system import CPU_COUNT
from distributed import Client
from distributed.comm.addressing import get_address_host_port, parse_address

from drumlin.dask import link, local, worker
from drumlin.errors import IoError, TaskError

_CONNECT_PATIENCE_S = 5
# For closing the workers. If this process is killed, they end by themselves.
_CLOSE_PATIENCE_S = 8
_LEAST_MEMORY = 1 << 20


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m drumlin.dask", description=__doc__)
    parser.add_argument("cluster", metavar="ADDRESS|local:N")
    parser.add_argument("--threads", type=int, default=0, help="for all local workers together")
    parser.add_argument("--memory-limit", type=int, default=0, help="the same, in bytes")
    parser.add_argument("--key-file", default="", help="for workers that have none configured")
    given = parser.parse_args(arguments)
    try:
        engine = socket.socket(fileno=os.dup(0))
    except OSError:
        parser.error("standard input must be a socket; see `drumlin sql --help` for --cluster")
    # Workers would inherit it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # The engine reports what goes wrong, and standard error is its user's.
    logging.disable()
    warnings.simplefilter("ignore")
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_serve(given, engine))
    return 0


async def _serve(given: argparse.Namespace, engine: socket.socket) -> None:
    serving = asyncio.current_task()
    assert serving is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    settings: worker.Settings = {}
    async with contextlib.AsyncExitStack() as stack:
        try:
            if given.cluster.startswith("local:"):
                workers = int(given.cluster.removeprefix("local:"))
                client = await stack.enter_async_context(_start_workers(workers, given.threads))
                if given.memory_limit:
                    settings = {"memory_limit": max(_LEAST_MEMORY, given.memory_limit // workers)}
            else:
                client = await stack.enter_async_context(await _connect(given.cluster))
            server = link.Server(client, settings)
            server.key_files = server.key_files.with_clients(given.key_file)
            await server.prepare()
        except Exception as error:
            link.refuse(engine, link.explain(error))
        else:
            await server.serve(engine)
        finally:
            # Not by a handler of the loop, which closes the pipe that signals are written to first.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.alarm(_CLOSE_PATIENCE_S)


@contextlib.asynccontextmanager
async def _start_workers(workers: int, threads: int) -> AsyncIterator[Client]:
    with tempfile.TemporaryDirectory(prefix="drumlin-", ignore_cleanup_errors=True) as folder:
        dask.config.set(
            local.QUICK_STEALING
            | {"temporary-directory": folder, "distributed.worker.profile.enabled": False}
        )
        cluster = local.local_cluster(
            workers,
            threads=max(1, (threads or CPU_COUNT) // workers),
            asynchronous=True,
            silence_logs=logging.CRITICAL + 1,
        )
        async with cluster, Client(cluster, asynchronous=True, direct_to_workers=True) as client:
            await client.wait_for_workers(workers)
            yield client


async def _connect(address: str) -> Client:
    try:
        # Dask would try again and again, and then name no cause.
        if parse_address(address)[0] in ("tcp", "tls"):
            opening = asyncio.open_connection(*get_address_host_port(address))
            (await asyncio.wait_for(opening, _CONNECT_PATIENCE_S))[1].close()
        client: Client = await Client(address, asynchronous=True, timeout=_CONNECT_PATIENCE_S)
    except Exception as error:
        if isinstance(error, socket.gaierror):
            cause = error.strerror
        elif isinstance(error, OSError) and error.errno:
            cause = os.strerror(error.errno)
        elif isinstance(error, OSError | asyncio.TimeoutError):
            cause = f"none answered within {_CONNECT_PATIENCE_S} s"
        else:
            cause = str(error)
        message = f"cannot reach a Dask scheduler at {address}: {cause}"
        raise TaskError.of(IoError, message) from None
    return client
