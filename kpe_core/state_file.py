"""A linker's state as one file: a ZIP archive of a header in JSON, and of rows in MessagePack."""

import os
import shutil
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

from kpe_core.linking.snapshot import Snapshot
from kpe_core.linking.storage.store import MemoryStore, Table
from kpe_core.packing import FORMAT, pack, unpack

_HEADER, _SNAPSHOT, _INDEXES, _TABLES = "kpe-state.json", "snapshot", "indexes", "tables/"
_ROWS_A_MEMBER = 5000


class _Format(msgspec.Struct):
    format: int


class Header(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    model: str
    is_bundled_model: bool
    settings: dict[str, Any]
    keep_words: list[str]
    block_words: list[str]


class _Tables(defaultdict[Table[Any], dict[str, Any]]):
    """Unpacks a table's rows when it is first asked for, as only the asker knows their type."""

    def __init__(self) -> None:
        super().__init__(dict)
        self.packed: defaultdict[str, list[bytes]] = defaultdict(list)

    def __missing__(self, table: Table[Any]) -> dict[str, Any]:
        kind: Any = dict[str, table.kind]  # type: ignore[name-defined]
        self[table] = {key: row for part in self.packed.get(table.name, ()) for key, row in unpack(part, kind).items()}
        self.packed.pop(table.name, None)
        return self[table]


class FileStore(MemoryStore):
    """A store in memory that can be turned into the members of an archive, and back."""

    _tables: _Tables

    def __init__(self, members: Mapping[str, bytes] | None = None) -> None:
        super().__init__()
        self._tables = _Tables()
        for name, data in (members or {}).items():
            if name == _INDEXES:
                self._indexes = unpack(data, dict[str, list[tuple[int, str]]])
            elif name.startswith(_TABLES):
                self._tables.packed[name.split("/")[1]].append(data)

    def members(self) -> Iterator[tuple[str, bytes]]:
        yield _INDEXES, pack(self._indexes)
        for name, parts in self._tables.packed.items():
            yield from ((f"{_TABLES}{name}/{number}", part) for number, part in enumerate(parts))
        for table, rows in self._tables.items():
            for number, some in enumerate(batched(rows.items(), _ROWS_A_MEMBER, strict=False)):
                yield f"{_TABLES}{table.name}/{number}", pack(dict(some))


class Saved(NamedTuple):
    header: Header
    store: FileStore
    snapshot: Snapshot


def write_state(path: Path, saved: Saved) -> None:
    """Replace the file in one step, so that a crash leaves the old state or the new."""
    with _replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, msgspec.json.encode(saved.header))
        archive.writestr(_SNAPSHOT, pack(saved.snapshot))
        for name, data in saved.store.members():
            archive.writestr(name, data)
        archive.comment = b"%d" % len(archive.namelist())  # Checksums cover the members, and not the list of them.


def read_state(path: Path) -> Saved:
    """Raises `ValueError` for a file that is damaged, foreign, or of another format."""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                if (found := msgspec.json.decode(archive.read(_HEADER), type=_Format).format) != FORMAT:
                    raise ValueError(f"{path} has format {found}, and this kpe reads format {FORMAT}: upgrade kpe")
                members = {name: archive.read(name) for name in archive.namelist()}
                if archive.comment != b"%d" % len(members):
                    raise BadZipFile
            header = msgspec.json.decode(members[_HEADER], type=Header)
            return Saved(header, FileStore(members), unpack(members[_SNAPSHOT], Snapshot))
        except BadZipFile, KeyError, EOFError, RuntimeError, OSError, UnicodeError, zlib.error, msgspec.DecodeError:
            raise ValueError(f"{path} is damaged, or is not a state that kpe saved") from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file is private to its owner, since it may hold embargoed text."""
    path = path.resolve()
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete_on_close=False) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        with suppress(FileNotFoundError):
            shutil.copymode(path, file.name)
        Path(file.name).replace(path)
