"""What a disk may hold after a loss of power, worked out from a journal of steps.

It promises as little as POSIX does. A file's bytes are safe once the file is synced, and a name
once its folder is. Of all else, any part may be lost, in any order. Only a rename and the writing
of one sector are atomic.

An image is a dict of each path in a folder to its bytes, or to None for a folder.
"""

import shutil
from typing import NamedTuple

SECTOR_BYTES = 512


class Step(NamedTuple):
    kind: str
    path: str
    is_done: bool
    offset: int
    data: bytes  # Of a rename, the new path.

    def __str__(self):
        return f"{self.kind} {self.path}"

    @property
    def is_unnamed(self):
        return self.path.endswith(" (deleted)")

    @property
    def commits(self):
        return self.kind == "sync" and self.path.endswith("-wal")


def read_journal(journal, folder):
    skipped = len(bytes(folder)) + 1
    steps = []
    while line := journal.readline():
        kind, is_done, offset, size, path = line[:-1].split(b" ", 4)
        data = journal.read(int(size))[skipped if kind == b"rename" else 0 :]
        steps.append(
            Step(kind.decode(), path[skipped:].decode(), is_done == b"1", int(offset), data)
        )
    return steps


def read_image(folder, prefix=""):
    image = {}
    for entry in folder.iterdir():
        if entry.is_dir():
            image |= {prefix + entry.name: None} | read_image(entry, f"{prefix}{entry.name}/")
        else:
            image[prefix + entry.name] = entry.read_bytes()
    return image


def write_image(folder, image):
    shutil.rmtree(folder)
    folder.mkdir()
    for path, data in image.items():
        if data is None:
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(data)


class _File:
    def __init__(self, data=b""):
        self.safe, self.unsynced = data, []

    def sync(self, is_done):
        # Linux forgets what it has failed to write, so a second sync would not save it.
        self.safe = self.holding(lambda step: is_done or step.kind != "write")
        self.unsynced = []

    def holding(self, keeps, keeps_sector=None):
        data = bytearray(self.safe)
        for step in filter(keeps, self.unsynced):
            start, end = step.offset, step.offset + len(step.data)
            data += bytes(max(end - len(data), 0))
            if step.kind == "truncate":
                del data[end:]
            while start < end:
                stop = (
                    min(start - start % SECTOR_BYTES + SECTOR_BYTES, end) if keeps_sector else end
                )
                if not keeps_sector or keeps_sector():
                    data[start:stop] = step.data[start - step.offset : stop - step.offset]
                start = stop
        return bytes(data)


class _Folder:
    def __init__(self):
        self.safe, self.unsynced = {}, []

    def sync(self, _is_done):
        # SQLite and exports pass over a failure here, as some file systems cannot sync a folder.
        self.safe, self.unsynced = self.holding(_always), []

    def holding(self, keeps):
        names = dict(self.safe)
        for change in filter(keeps, self.unsynced):
            names |= change
        return {name: node for name, node in names.items() if node is not None}


def _always(_):
    return True


def _never(_):
    return False


class Disk:
    def __init__(self, image, steps=()):
        self.nodes = {"": _Folder()}
        for path, data in image.items():
            folder, _, name = path.rpartition("/")
            node = _Folder() if data is None else _File(data)
            self.nodes[path] = self.nodes[folder].safe[name] = node
        for step in steps:
            self.take(step)

    def take(self, step):
        if step.kind == "unnamed" or step.is_unnamed:
            return
        if step.kind == "sync":
            self.nodes[step.path].sync(step.is_done)
        elif not step.is_done:
            return
        elif step.kind in ("write", "truncate"):
            self.nodes[step.path].unsynced.append(step)
        elif step.kind == "rename":
            self._name({step.path: None, step.data.decode(): self.nodes[step.path]})
        else:
            self._name(
                {step.path: {"create": _File(), "mkdir": _Folder(), "remove": None}[step.kind]}
            )

    def _name(self, nodes):
        (folder,) = {path.rpartition("/")[0] for path in nodes}
        self.nodes |= nodes
        self.nodes[folder].unsynced.append({p.rpartition("/")[2]: n for p, n in nodes.items()})

    def _image(self, keeps_name, keeps_write, keeps_sector=None, node=None, prefix=""):
        image = {}
        for name, child in (node or self.nodes[""]).holding(keeps_name).items():
            if isinstance(child, _File):
                image[prefix + name] = child.holding(keeps_write, keeps_sector)
            else:
                image[prefix + name] = None
                image |= self._image(
                    keeps_name, keeps_write, keeps_sector, child, f"{prefix}{name}/"
                )
        return image

    def cached(self):
        """With nothing lost, as a kill leaves it."""
        return self._image(_always, _always)

    def synced(self):
        """With all lost that can be."""
        return self._image(_never, _never)

    def names_only(self):
        return self._image(_always, _never)

    def bytes_only(self):
        return self._image(_never, _always)

    def torn(self, random):
        def chance(*odds):
            chosen = random.choice(odds)
            return lambda _=None: random.random() < chosen

        return self._image(chance(0.5, 0.9, 1), chance(0.5, 0.9, 1), chance(0.5, 0.98))
