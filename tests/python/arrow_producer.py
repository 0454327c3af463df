"""A hand-built Arrow C stream, which records each call and can hand over malformed arrays."""

import collections
import ctypes as c
import threading

Release = c.CFUNCTYPE(None, c.c_void_p)
Get = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)
GetError = c.CFUNCTYPE(c.c_void_p, c.c_void_p)


class Schema(c.Structure):
    pass


class Array(c.Structure):
    pass


def _tail(struct):
    links = [("children", c.POINTER(c.POINTER(struct))), ("dictionary", c.POINTER(struct))]
    return [*links, ("release", c.c_void_p), ("private_data", c.c_void_p)]


def _named(kind, names):
    return [(name, kind) for name in names.split()]


Schema._fields_ = [
    *_named(c.c_char_p, "format name metadata"),
    *_named(c.c_int64, "flags n_children"),
    *_tail(Schema),
]
Array._fields_ = [
    *_named(c.c_int64, "length null_count offset n_buffers n_children"),
    ("buffers", c.POINTER(c.c_void_p)),
    *_tail(Array),
]


class Stream(c.Structure):
    _fields_ = _named(c.c_void_p, "get_schema get_next get_last_error release private_data")


def walk(array):
    """An exported array, and all that lie within it."""
    yield array
    for i in range(array.n_children):
        yield from walk(array.children[i].contents)
    if array.dictionary:
        yield from walk(array.dictionary.contents)


class Producer:
    """Gives `batches` in turn. An int among them is an error code, and a function is called first.

    `tamper` and `tamper_schema` may change each exported struct.
    """

    def __init__(self, schema, batches, tamper=None, tamper_schema=None, message=None):
        self._schema = schema
        self._batches = iter(batches)
        self._tamper = tamper
        self._tamper_schema = tamper_schema
        self._message = message and c.create_string_buffer(message)
        self._callbacks = []
        self._originals = {}
        self.releases = collections.Counter({"stream": 0})
        self.threads = set()
        self.faults = []
        self._release = {
            kind: self._callback(Release, self._releaser(kind)) for kind in (Schema, Array)
        }
        self._stream = Stream(
            self._callback(Get, self._get_schema),
            self._callback(Get, self._get_next),
            self._callback(GetError, lambda _: self._message and c.addressof(self._message)),
            self._callback(Release, self._release_stream),
        )

    @classmethod
    def of(cls, table, **options):
        return cls(table.schema, table.to_batches(), **options)

    def __arrow_c_stream__(self, requested_schema=None):
        make = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
        return make(("PyCapsule_New", c.pythonapi))(c.addressof(self._stream), _CAPSULE, None)

    def check(self):
        """That all was released once, and that only this thread ever called."""
        assert self.faults == []
        assert set(self.releases.values()) == {1}, self.releases
        assert self.threads == {threading.get_ident()}

    def _callback(self, signature, function):
        def recorded(*arguments):
            self.threads.add(threading.get_ident())
            if self.releases["stream"]:
                self.faults.append(f"{function.__name__} came after the stream's release")
            try:
                return function(*arguments)
            except BaseException as error:
                self.faults.append(error)
                return 1

        self._callbacks.append(signature(recorded))
        return c.cast(self._callbacks[-1], c.c_void_p)

    def _export(self, value, kind, out, tamper):
        if isinstance(value, int):
            return value
        original = kind()
        value._export_to_c(c.addressof(original))
        c.memmove(out, c.addressof(original), c.sizeof(kind))
        given = kind.from_address(out)
        given.private_data = key = len(self.releases)
        given.release = self._release[kind]
        self._originals[key] = original
        self.releases[key] = 0
        if tamper:
            tamper(given)
        return 0

    def _get_schema(self, stream, out):
        return self._export(self._schema, Schema, out, self._tamper_schema)

    def _get_next(self, stream, out):
        batch = next(self._batches, None)
        if batch is None:
            Array.from_address(out).release = None
            return 0
        return self._export(batch() if callable(batch) else batch, Array, out, self._tamper)

    def _releaser(self, kind):
        def release(address):
            given = kind.from_address(address)
            self.releases[given.private_data] += 1
            original = self._originals.pop(given.private_data)
            Release(original.release)(c.addressof(original))
            given.release = None

        return release

    def _release_stream(self, address):
        self.releases["stream"] += 1
        Stream.from_address(address).release = None


_CAPSULE = b"arrow_array_stream"
