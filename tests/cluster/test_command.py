"""`--cluster`: a scheduler's address, local workers, and the end of the processes behind them."""

import json
import os
import re
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from .support import ENDLESS, NO_REUSE, PATIENCE_S, ROWS, TOTALS, wait_until


def drumlin(*arguments, status=0, **variables):
    done = subprocess.run(
        ["drumlin", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | variables,
        timeout=PATIENCE_S,
    )
    assert done.returncode == status, done.stderr
    return done


def start_sql(folder, cluster, scratch):
    """In a process group of its own, as a shell starts a command."""
    return subprocess.Popen(
        ["drumlin", "sql", folder, "--format=json", f"--cluster={cluster}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
    )


def send(process, sql):
    process.stdin.write(f"{sql};\n")
    process.stdin.flush()


def ask(process, sql):
    send(process, sql)
    return json.loads(process.stdout.readline())


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_the_profile_lists_the_workers_and_an_error_is_the_local_one(client, shop_folder, workers):
    script = f"{NO_REUSE}; {TOTALS}; SELECT SUM(1 / (order_id - 9)) FROM orders"
    local = drumlin("sql", shop_folder, script, "--profile", status=1)
    done = drumlin(
        "sql", shop_folder, script, "--profile", "--cluster", client.scheduler.address, status=1
    )
    assert done.stderr == local.stderr and "division by zero" in done.stderr
    (rows,) = re.findall(r"region.*\(4 rows\)", local.stdout, re.DOTALL)
    assert rows in done.stdout and "Workers" not in local.stdout
    assert re.search("address +tasks +scanned +from cache +tasks stolen +bytes stolen", done.stdout)
    listed = re.findall(r"(tcp://\S+) +\d+ +[\d.]+ K?B +\d+% +\d+ +[\d.]+ K?B\n", done.stdout)
    assert listed == workers.addresses()


def test_load_recluster_and_advise_take_it(client, workers, order_files, tmp_path):
    db, flags = tmp_path / "db", ["--cluster", client.scheduler.address, "--format=json"]
    (tmp_path / "queries.sql").write_text("SELECT * FROM orders WHERE tenant_id = 70;")

    def on_workers(*arguments):
        workers.record()
        printed = json.loads(drumlin(*arguments, *flags).stdout)
        assert any(workers.kinds_run().values())
        return printed

    assert on_workers("load", db, "orders", order_files, "--partition-rows=5000")["rows"] == ROWS
    advice = on_workers("advise", db, "orders", "--workload", tmp_path / "queries.sql")
    assert "tenant_id" in advice["candidates"][0]["key"]
    drumlin("sql", db, "ALTER TABLE orders CLUSTER BY (tenant_id)")
    assert on_workers("recluster", db, "orders")["rows_rewritten"] == ROWS


@pytest.mark.parametrize(("count", "end"), [(2, None), (1, signal.SIGINT), (1, signal.SIGKILL)])
def test_local_workers_end_with_the_command(shop_folder, tmp_path, count, end):
    expected = drumlin("sql", shop_folder, TOTALS, "--format=json").stdout
    with start_sql(shop_folder, f"local:{count}", tmp_path) as process:
        try:
            ask(process, NO_REUSE)
            answer = ask(process, TOTALS)
            started = psutil.Process(process.pid).children(recursive=True)
            assert list(tmp_path.iterdir())
            if end:
                busy = sum(each.cpu_times().user for each in started) + 0.2
                send(process, ENDLESS)
                wait_until(lambda: sum(each.cpu_times().user for each in started) > busy)
                os.killpg(process.pid, end)
            # They hold standard error too, so this returns only when they have ended.
            errors = process.communicate(timeout=PATIENCE_S)[1]
        finally:
            process.kill()
    assert answer["rows"] == json.loads(expected)["rows"]
    assert [worker["bytes_scanned"] > 0 for worker in answer["profile"]["workers"]] == [
        True
    ] * count
    assert process.returncode == (-end if end else 0)
    assert re.fullmatch(r"error: .*cancelled\n.*\n" if end == signal.SIGINT else "", errors)
    assert len(started) > count
    wait_until(lambda: are_gone(started))
    assert list(tmp_path.iterdir()) == []


def test_an_address_where_nothing_listens_fails_at_once(shop_folder):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound.getsockname()[1]}"
        done = drumlin("sql", shop_folder, "SELECT 1", "--cluster", address, status=1)
    assert done.stderr == f"error: cannot reach a Dask scheduler at {address}: Connection refused\n"
    assert done.stdout == ""


@pytest.mark.parametrize(
    "text", ["", "local", "local:0", "local:two", "local:999", "4", ":8786", "tcp://:1", "a:70000"]
)
def test_what_names_no_cluster_is_wrong_usage(shop_folder, text):
    done = drumlin("sql", shop_folder, "SELECT 1", "--cluster", text, status=2)
    assert "tcp://HOST:8786, or local:N" in done.stderr


def test_without_dask_it_says_how_to_install_it(shop_folder, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    bare = tmp_path / "bin/python"
    arguments = ("sql", shop_folder, "SELECT 1", "--cluster=local:1")
    done = drumlin(*arguments, status=1, DRUMLIN_PYTHON=str(bare))
    assert "No module named 'distributed'" in done.stderr and done.stdout == ""
    assert re.search(r"-m pip install '.*\[dask\]'", done.stderr)
    script = "import drumlin; drumlin.dask"
    done = subprocess.run([bare, "-c", script], capture_output=True, text=True)
    assert "pip install 'drumlin[dask]'" in done.stderr
