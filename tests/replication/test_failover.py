"""Promotion, which closes a folder to its former primary, and failing back."""

import shutil
import threading

import pyarrow as pa
import pytest

import drumlin
from tests.catalog_edits import open_catalog


def test_a_promotion_during_the_copying_wins(a, b):
    a.run("CREATE TABLE t AS SELECT -1 AS i")
    a.db.replicate(b)
    a.numbers("t", 10)
    a.while_copying(lambda: (b.db.promote(), b.run("INSERT INTO t VALUES (-2)")))
    with pytest.raises(drumlin.ConflictError, match="has been promoted to epoch 2"):
        a.db.replicate(b, discard_diverged=True)
    assert b.values("SELECT i FROM t") == [-2, -1]
    b.db.maintain()
    assert b.db.check() and not b.db.check().notes


def test_a_refresh_checks_the_epoch_inside_its_commit(a, b):
    """The promotion holds the catalog's lock from before the refresh commits until it waits."""
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    a.db.replicate(b)
    a.run("UPDATE t SET i = 2")
    catalog = open_catalog(b.path, check_same_thread=False)
    promotion = threading.Timer(0.3, catalog.commit)

    def begin_promotion():
        catalog.execute("UPDATE replication SET epoch = 2, primary_folder = ''")
        promotion.start()

    a.while_copying(begin_promotion)
    with pytest.raises(drumlin.ConflictError, match="has been promoted"):
        a.db.replicate(b)
    promotion.join()
    assert b.values("SELECT i FROM t") == [1]
    b.db.close()
    catalog.close()


def test_nothing_goes_stale_when_a_failback_reuses_ids_and_versions(a, b, site):
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    a.db.replicate(b)
    b.db.promote()
    # Both sides then give the same numbers to a version of t, to table u and to their files.
    a.run("CREATE VIEW v AS SELECT 'a' AS s")
    for each, i in ((a, 2), (b, 3)):
        each.run(f"UPDATE t SET i = {i}; CREATE TABLE u AS SELECT {i} AS i")
    b.run("CREATE VIEW v AS SELECT 'b' AS s")
    query = "SELECT t.i, u.i, p.i, s FROM t, u, t AT(VERSION => 3) p, v"
    for _ in range(2):
        assert a.rows(query) == [(2, 2, 2, "a")]
    reading = a.run("SELECT * FROM t")
    writer = site("a")
    writer.run("BEGIN; INSERT INTO u VALUES (99)")

    with a.db.table("u") as pinned:
        assert len(b.db.replicate(a, discard_diverged=True).diverged) == 3
        assert a.rows(query) == site("a").rows(query) == [(3, 3, 3, "b")]
        assert a.db.maintain().files_deleted == 0
        assert pa.table(pinned)["i"].to_pylist() == [2]
    with pytest.raises(drumlin.BindingError, match="failback has discarded"):
        a.rows(f"SELECT * FROM t AT(STATEMENT => '{reading}')")
    a.db.promote()
    with pytest.raises(drumlin.ConflictError, match="has failed over"):
        writer.run("COMMIT")
    a.db.maintain()
    assert a.files() == b.files() and a.db.check()


def test_a_commit_during_the_copying_of_a_failback_is_not_lost(a, b):
    a.run("CREATE TABLE t AS SELECT -1 AS i")
    a.db.replicate(b)
    b.db.promote()
    b.numbers("t", 3)
    b.while_copying(lambda: a.run("INSERT INTO t VALUES (-2)"))
    with pytest.raises(drumlin.ConflictError, match=r"1 diverged commit.*\n.*VALUES \(-2\)"):
        b.db.replicate(a)
    assert a.values("SELECT i FROM t") == [-2, -1]


def test_a_second_secondary_follows_the_new_primary(a, b, site):
    c = site("c")
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    a.db.replicate(b)
    a.run("UPDATE t SET i = 2")
    a.db.replicate(c)
    b.db.promote()
    with pytest.raises(drumlin.ConflictError, match="1 diverged commit"):
        b.db.replicate(c)
    assert not b.db.replicate(c, discard_diverged=True).failed_back
    assert c.values("SELECT i FROM t") == [1]
    with pytest.raises(drumlin.ConflictError, match=f"{b.path} has been promoted"):
        a.db.replicate(c, discard_diverged=True)


def test_an_old_backup_of_the_primary_does_not_undo_the_secondary(a, b, site, tmp_path):
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    shutil.copytree(a.path, tmp_path / "backup")
    a.run("UPDATE t SET i = 2")
    a.db.replicate(b)
    backup = site("backup")
    with pytest.raises(drumlin.ConflictError, match="1 diverged commit"):
        backup.db.replicate(b)
    with pytest.raises(drumlin.ConflictError, match="both primaries of epoch 1"):
        backup.db.replicate(a, discard_diverged=True)

    backup.db.replicate(b, discard_diverged=True)
    assert a.db.replicate(b).files_resumed == 1
    b.db.maintain()
    assert b.values("SELECT i FROM t") == [2] and b.db.check()


def test_flags_that_discard_must_be_booleans(a, b):
    with pytest.raises(drumlin.ArgumentTypeError, match="discard_diverged"):
        a.db.replicate(b, discard_diverged="no")
