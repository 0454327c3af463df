"""Installs conda-forge packages with py-rattler, on a machine that has no conda tool.

Usage: create_environment.py PREFIX SPEC...
"""

import asyncio
import os
import signal
import sys

import rattler


async def create(prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main(prefix: str, *specs: str) -> int:
    try:
        asyncio.run(create(prefix, list(specs)))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    # rattler's errors have no common base, and a traceback would only bury the cause.
    except Exception as error:
        print(f"error: could not install the packages from conda-forge: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stderr.flush()
    # rattler's threads can crash an interpreter that is shutting down, whatever the outcome was.
    os._exit(status)
