"""The process of one peer: `python -m bench.speed.peer_host MODULE PATH THREADS SOCKET`.

It answers each (method, arguments) from the socket with (error, result), until the socket closes.
"""

import contextlib
import importlib
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from bench.speed.peer import Peer


def serve(peer: Peer, driver: Connection) -> None:
    driver.send((None, peer.version))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, arguments = driver.recv()
            try:
                answer: tuple[str | None, object] = None, getattr(peer, method)(*arguments)
            except KeyboardInterrupt:
                return
            except BaseException as error:  # A panic in Rust is no Exception.
                answer = f"{type(error).__name__}: {error}", None
            driver.send(answer)


if __name__ == "__main__":
    module, path, threads, socket = sys.argv[1:]
    with contextlib.closing(importlib.import_module(module).Engine(Path(path), int(threads))) as it:
        serve(it, Connection(int(socket)))
