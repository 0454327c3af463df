"""Secondaries of an encrypted database, through rotations and rekeys of either side."""

import pytest

import drumlin

STATE = "SELECT HASH_AGG(*), (SELECT COUNT(*) FROM s), (SELECT COUNT(*) FROM c) FROM v"


@pytest.fixture
def keys(tmp_path):
    paths = [tmp_path / f"{number}.key" for number in range(2)]
    for path in paths:
        drumlin.new_key_file(path)
    return paths


@pytest.fixture
def a(site, keys):
    a = site("a", key_file=keys[0])
    a.numbers("t", 3)
    a.run(
        """CREATE VIEW v AS SELECT * FROM t WHERE 'PlantedValue' <> ''; CREATE STREAM s ON TABLE t;
           CREATE TABLE c CLONE t; INSERT INTO t VALUES (3)"""
    )
    return a


def holds(site, needle):
    return any(needle in path.read_bytes() for path in site.path.rglob("*") if path.is_file())


def test_files_travel_as_ciphertext(a, site, keys):
    a.run("CREATE TABLE u AS SELECT 'PlantedValue' AS s")
    b = site("b", key_file=keys[0])
    a.db.replicate(b)
    assert b.rows(STATE) == a.rows(STATE) and b.values("SELECT * FROM u") == ["PlantedValue"]
    assert b.db.check().notes == ()
    for name in a.files():
        assert (b.path / "data" / name).read_bytes() == (a.path / "data" / name).read_bytes()
    b.db.close()
    assert not holds(b, b"PlantedValue")
    with pytest.raises(drumlin.IoError, match="is encrypted"):
        site("b")


def test_a_plain_and_an_encrypted_database_do_not_mix(a, site):
    plain = site("plain")
    plain.numbers("t", 1)
    with pytest.raises(drumlin.IoError, match="plain is not encrypted"):
        a.db.replicate(plain)
    with pytest.raises(drumlin.IoError, match="a is encrypted"):
        plain.db.replicate(a)
    assert a.db.rekey().files_rewritten == 4
    history = "information_schema.database_replication_usage_history"
    assert "is not encrypted" in str(a.rows(f"SELECT * FROM {history}"))
    a.db.close()
    assert not holds(a, b"a key was given")


def test_a_refresh_brings_the_rotation_and_copies_no_rekeyed_file(a, site, keys, tmp_path):
    a.db.replicate(tmp_path / "b")
    a.db.rotate_key(keys[1])
    a.db.rekey()
    assert a.db.replicate(tmp_path / "b").files_copied == 0
    with pytest.raises(drumlin.IoError, match="wrong key"):
        site("b", key_file=keys[0])
    a.run("INSERT INTO t VALUES (4)")
    assert a.db.replicate(tmp_path / "b").files_copied == 1
    b = site("b", key_file=keys[1])
    assert b.rows(STATE) == a.rows(STATE)
    assert b.db.check().notes == ()


def test_a_rekeyed_secondary_is_refreshed_promoted_and_failed_back_to(a, site, keys):
    b = site("b", key_file=keys[0])
    a.db.replicate(b)
    assert b.db.rekey().files_rewritten == 4
    a.run("INSERT INTO t VALUES (4)")
    assert a.db.replicate(b).files_copied == 1
    b.db.promote()
    b.run("DELETE FROM t WHERE i = 0; INSERT INTO t VALUES (5)")
    assert b.db.replicate(a).files_copied == 1
    assert a.rows(STATE) == b.rows(STATE)
    assert a.db.check() and b.db.check()


def test_a_refresh_does_not_undo_a_rotation_of_the_secondary(a, site, keys):
    b = site("b", key_file=keys[0])
    a.db.replicate(b)
    b.db.rotate_key(keys[1])
    with pytest.raises(drumlin.IoError, match="rotate either"):
        a.db.replicate(b)
    a.db.rotate_key(keys[1])
    a.run("INSERT INTO t VALUES (4)")
    a.db.replicate(b)
    assert site("b", key_file=keys[1]).rows(STATE) == a.rows(STATE)


def test_a_lost_file_comes_again_under_the_name_that_the_primary_has_for_it(a, site, keys):
    b = site("b", key_file=keys[0])
    a.db.replicate(b)
    a.db.rekey()
    assert b.values("SELECT COUNT(*) FROM t") == [4]
    (b.path / "data" / b.files()[0]).unlink()
    assert a.db.replicate(b).files_copied == 1
    assert b.values("SELECT i FROM t") == [0, 1, 2, 3] and b.db.check()


def test_a_rekey_during_a_refresh_takes_no_file_from_it(a, site, keys):
    a.numbers("t", 8)
    other = site("a", key_file=keys[0])
    pending = a.while_copying(lambda: (other.db.rekey(), other.db.maintain()))
    b = site("b", key_file=keys[0])
    assert a.db.replicate(b).files_copied == 12 and not pending
    assert b.rows(STATE) == a.rows(STATE) and b.db.check()
