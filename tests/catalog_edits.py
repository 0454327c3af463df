"""Changes a catalog by hand. What plain SQLite writes lacks page checksums, and reads as damage."""

import contextlib
import sqlite3
from pathlib import Path

import drumlin


def open_catalog(folder, **options):
    """Python's sqlite3 and Drumlin share one library here, in which Drumlin registers its VFS."""
    with drumlin.connect() as db:
        db.sql("SHOW TABLES")
    uri = (Path(folder).resolve() / "catalog.sqlite").as_uri() + "?vfs=drumlin"
    return sqlite3.connect(uri, uri=True, **options)


def edited(folder):
    """Each statement commits by itself."""
    return contextlib.closing(open_catalog(folder, isolation_level=None))
