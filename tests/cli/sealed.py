"""Encrypted databases for tests, and a reader of their keys that follows the docs alone."""

import contextlib
import ctypes
import hmac
import random
import sqlite3
import sys

from conftest import Drumlin

GCM_SET_TAG = 0x11


def key_file(folder, seed):
    path = folder / f"{seed}.key"
    path.write_bytes(random.Random(seed).randbytes(32))
    return path


class Sealed(Drumlin):
    """Gives `key` to each command, unless it is None. A command's name may have two words."""

    def __init__(self, folder, name="db", key=None):
        super().__init__(folder)
        self.db = folder / name
        self.key = key

    def command(self, name, *arguments):
        flags = [] if self.key is None else ["--key-file", str(self.key)]
        return ["drumlin", *name.split(), str(self.db), *map(str, arguments), *flags]

    def having(self, key):
        return Sealed(self.folder, self.db.name, key)

    def rotate(self, key):
        report = self.json("keys rotate", "--new-key-file", key)
        self.key = key
        return report

    def catalog(self):
        return contextlib.closing(sqlite3.connect(self.db / "catalog.sqlite", isolation_level=None))

    def column(self, sql):
        with self.catalog() as catalog:
            return [row[0] for row in catalog.execute(sql)]

    def contents(self):
        files = [path for path in self.db.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.db)): path.read_bytes() for path in files}


def holders(contents, needle):
    """The first part of the path of each file that has it."""
    return {name.partition("/")[0] for name, data in contents.items() if needle in data}


def derive(key, purpose, salt=b""):
    return hmac.digest(key, purpose.encode() + b"\0" + salt, "sha256")


def fingerprint(path):
    return derive(path.read_bytes(), "fingerprint")[:8].hex()


def open_gcm(key, number, sealed, context):
    """None unless the tag holds."""
    crypto = ctypes.CDLL(f"{sys.prefix}/lib/libcrypto.so.3")
    crypto.EVP_CIPHER_CTX_new.restype = crypto.EVP_aes_256_gcm.restype = ctypes.c_void_p
    state = ctypes.c_void_p(crypto.EVP_CIPHER_CTX_new())
    cipher = ctypes.c_void_p(crypto.EVP_aes_256_gcm())
    plain, count = ctypes.create_string_buffer(len(sealed) - 16), ctypes.byref(ctypes.c_int())
    crypto.EVP_DecryptInit_ex(state, cipher, None, key, number.to_bytes(12, "little"))
    crypto.EVP_DecryptUpdate(state, None, count, context, len(context))
    crypto.EVP_DecryptUpdate(state, plain, count, sealed, len(plain))
    crypto.EVP_CIPHER_CTX_ctrl(state, GCM_SET_TAG, 16, sealed[-16:])
    holds = crypto.EVP_DecryptFinal_ex(state, plain, count) == 1
    crypto.EVP_CIPHER_CTX_free(state)
    return plain.raw if holds else None


def unseal(key, purpose, sealed, context=b""):
    return open_gcm(derive(key, purpose, sealed[:24]), 0, sealed[24:], context)


def read_keys(db):
    """The current database key, the table keys by table, and the file keys by name."""

    def le(number):
        return number.to_bytes(8, "little")

    with db.catalog() as catalog:
        [(key_id, wrapped)] = catalog.execute(
            "SELECT * FROM database_keys WHERE database_key_id = "
            "(SELECT database_key_id FROM encryption)"
        )
        database = unseal(db.key.read_bytes(), "database key", wrapped, le(key_id))
        tables, files = {}, {}
        for table, key_id, wrapped_table_key, name, wrapped in catalog.execute(
            "SELECT table_id, table_key_id, t.wrapped_key, name, f.wrapped_key "
            "FROM files f JOIN table_keys t USING (table_key_id)"
        ):
            tables[table] = unseal(database, "table key", wrapped_table_key, le(key_id))
            files[name] = unseal(tables[table], "file key", wrapped, name)
    return database, tables, files
