"""Turns the tasks of one job into one Dask graph."""

from __future__ import annotations

import operator
import re
import uuid
from collections.abc import Sequence
from typing import Any, TypedDict

import dask.config
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from distributed import Client, Future

from drumlin.dask.worker import KeyFiles, run_task

# Dask knows this prefix for a task that takes no time, and so never moves it away from its input.
_PART_PREFIX = "split-shuffle"


class Described(TypedDict):
    """A ClusterTask of drumlin/cluster.h, but for its work."""

    label: str
    inputs: list[list[int]]
    parts: int
    worker: str
    wanted: bool


def submit(
    client: Client, tasks: Sequence[Described], works: Sequence[bytes], key_files: KeyFiles
) -> dict[int, Future[Any]]:
    """Gives the future of each wanted task. Dropping them calls the job off."""
    job = uuid.uuid4().hex
    digits = len(str(len(tasks)))
    keys: list[tuple[str, str]] = []
    graph: dict[Any, Task] = {}
    homes: dict[Any, str] = {}

    def part(task: int, number: int) -> TaskRef:
        if tasks[task]["parts"] == 1:
            return TaskRef(keys[task])
        # A task of its own, so that only this part crosses the network.
        key = (f"{_PART_PREFIX}-{job}", task, number)
        if key not in graph:
            graph[key] = Task(key, operator.getitem, TaskRef(keys[task]), number)
        return TaskRef(key)

    for index, (task, work) in enumerate(zip(tasks, works, strict=True)):
        label = "-".join(re.findall("[a-z]+", task["label"].lower()))
        # The engine takes tasks in their order, and Dask starts with the key of the greatest text.
        key = (f"drumlin-{label}-{job}", f"{len(tasks) - index:0{digits}}")
        keys.append(key)
        inputs = [part(*source) for source in task["inputs"]]
        graph[key] = Task(key, run_task, key_files, work, *inputs)
        if task["worker"]:
            homes[key] = task["worker"]

    layer = MaterializedLayer(graph, {"workers": homes.get, "allow_other_workers": True})
    wanted = [index for index, task in enumerate(tasks) if task["wanted"]]
    # The warning's advice is for those who write their graphs themselves.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
        futures = client.get(
            HighLevelGraph({job: layer}, {job: set()}),
            [keys[index] for index in wanted],
            sync=False,
        )
    return dict(zip(wanted, futures, strict=True))
