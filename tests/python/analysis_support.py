"""A small table with a workload, and the command line to compare with."""

import json
import random
import subprocess

import pyarrow as pa

ROWS, PARTITION_ROWS = 8000, 200
STATEMENTS = [f"SELECT SUM(amount) FROM orders WHERE tenant = {n}" for n in range(12)]
WORKLOAD = "".join(f"{statement};\n" for statement in STATEMENTS)


def orders():
    """In order of `day`, with the tenants shuffled."""
    choose = random.Random(1).randrange
    return pa.table(
        {
            "day": [row // 100 for row in range(ROWS)],
            "tenant": [choose(40) for _ in range(ROWS)],
            "amount": [choose(1000) for _ in range(ROWS)],
        }
    )


def cli_json(*arguments, **decoding):
    command = ["drumlin", *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout, **decoding)


def without(fields, *names):
    """At any depth, and with each such field's value alone left out."""
    if isinstance(fields, list):
        return [without(item, *names) for item in fields]
    if isinstance(fields, dict):
        return {key: ... if key in names else without(item, *names) for key, item in fields.items()}
    return fields
