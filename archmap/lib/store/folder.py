"""The output folder: atomic writes, digests and the lock."""

import mmap
import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from weakref import WeakSet

from msgspec import DecodeError, Struct, msgpack
from xxhash import xxh3_64, xxh3_64_hexdigest

from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.problems import N_, InputError, Message, system_cause
from archmap.lib.model.stamps import stamp_of
from archmap.lib.store.lock import acquire

CACHE = ".cache"
_PENDING = f"{CACHE}/pending"  # one name is enough, since runs take turns
_BUFFER_BYTES = 1 << 16
_STAMPS = f"{CACHE}/stamps.msgpack"


class _Stamped(Struct, frozen=True, array_like=True, gc=False):
    """Spares reading a file to learn its digest."""

    stamp: int
    digest: str
    is_own: bool


class OutputFolder:
    """Files by their name relative to the folder. A rehearsal keeps every change in memory."""

    def __init__(self, path: Path, *, rehearsal: bool = False) -> None:
        self.path = path
        self._writer = None if rehearsal else os.getpid()
        self._unsaved: dict[str, bytes | None] = {}
        self._digests: dict[str, str | None] = {}
        self._changed: set[str] = set()
        self._stamps: dict[str, _Stamped] = {}
        self._stamped_at = 0  # by the file system's clock
        self._has_new_stamps = False
        self._maps: WeakSet[mmap.mmap] = WeakSet()

    @property
    def rehearsal(self) -> bool:
        """Also in a forked worker, whose writes would race with those of the others."""
        return self._writer != os.getpid()

    @property
    def written(self) -> list[str]:
        """The artifacts whose bytes this run changed, removed ones included."""
        return sorted(name for name in self._changed if not _is_cached(name))

    def read(self, name: str, size: int = -1) -> bytes | None:
        if name in self._unsaved:
            return self._unsaved[name]
        if (state := self._state(name)) is None:
            return None
        with self._explained("read", name), open(f"{self.path}/{name}", "rb") as file:
            content = file.read(size)
        if size < 0 and not _is_cached(name):  # a task is recorded with the bytes that it read
            self._digests[name] = self._stamped_digest(name, state) or self._stamp(name, state, _digest(name, content))
        return content

    def view(self, name: str) -> memoryview:
        """A large file, of which only the parts that are looked at are read."""
        state = None if name in self._unsaved else self._state(name)
        if not (state and state.st_size) or os.name != "posix":  # Windows cannot replace a file that is mapped
            return memoryview(self.read(name) or b"")
        with self._explained("read", name), open(f"{self.path}/{name}", "rb") as file:
            try:
                self._maps.add(mapped := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                return memoryview(mapped)
            except OSError:
                return memoryview(file.read())

    def exists(self, name: str) -> bool:
        return (self._unsaved[name] if name in self._unsaved else self._state(name)) is not None

    def digest(self, name: str) -> str | None:
        if name not in self._digests:
            state = self._state(name)
            digest = state and self._stamped_digest(name, state)
            if state and not digest and (content := self.read(name)) is not None:
                digest = self._digests.get(name) or self._stamp(name, state, _digest(name, content))
            self._digests[name] = digest or None
        return self._digests[name]

    def is_own(self, name: str) -> bool:
        """Whether a file is known to be just as ArchMap wrote it, so neither merged nor damaged."""
        digest, stamped = self.digest(name), self._stamps.get(name)
        return stamped is not None and stamped.is_own and stamped.digest == digest

    def names_in(self, folder: str) -> list[str]:
        on_disk = {f"{folder}/{name}" for _, _, names in islice(os.walk(self.path / folder), 1) for name in names}
        unsaved = {name for name in self._unsaved if folder_of(name) == folder}
        return sorted(name for name in on_disk | unsaved if self.exists(name))

    def names(self) -> list[str]:
        """Every file on disk, less the cache and whatever is in another hidden folder."""
        names: list[str] = []
        for folder, subfolders, files in os.walk(self.path):
            subfolders[:] = (name for name in subfolders if not name.startswith("."))
            names += (Path(folder, name).relative_to(self.path).as_posix() for name in files)
        return sorted(names)

    def write(self, name: str, content: bytes | bytearray | str, *, is_own: bool = True) -> None:
        """Replace a file in one step, unless it already holds this content."""
        content = content.encode(errors="replace") if isinstance(content, str) else content
        digest = _digest(name, content)
        if digest != self.digest(name):
            if self.rehearsal:
                self._unsaved[name] = bytes(content)
            else:
                self._put(name, content)
            self._digests[name] = digest
            self._changed.add(name)
        elif self.is_own(name):
            return
        if not self.rehearsal and (state := self._state(name)):
            self._stamp(name, state, digest, is_own=is_own)

    def write_parts(self, name: str, parts: Iterable[bytes | memoryview]) -> None:
        """As `write`, for a large file with plain line endings, which is then never whole in memory."""
        if self.rehearsal:
            self.write(name, b"".join(parts))
            return
        hashed, before = xxh3_64(), self.digest(name)
        with self._explained(N_("Cannot write {path}"), name), self._pending() as file:
            for part in parts:
                hashed.update(part)
                file.write(part)
            file.close()
            if (digest := hashed.hexdigest()) != before:
                self._replace(name)
                self._changed.add(name)
            self._digests[name] = self._stamp(name, os.lstat(self.path / name), digest, is_own=True)

    def release_views(self) -> None:
        """Gives back the memory of the parts that were looked at. They are read again when needed."""
        for mapped in self._maps if hasattr(mmap, "MADV_DONTNEED") else ():
            mapped.madvise(mmap.MADV_DONTNEED)

    def append(self, name: str, content: bytes) -> None:
        """To a file that is there. Its digest then stands for its bytes, without being their hash."""
        if self.rehearsal:
            self.write(name, (self.read(name) or b"") + content)
            return
        digest = xxh3_64_hexdigest(f"{self.digest(name)}".encode() + content)
        with self._explained(N_("Cannot write {path}"), name), open(self.path / name, "ab", buffering=0) as file:
            size = file.tell()
            try:
                while content:
                    content = content[file.write(content) :]
            except BaseException:
                file.truncate(size)
                raise
            self._digests[name] = self._stamp(name, os.fstat(file.fileno()), digest)
        self._changed.add(name)

    def remove(self, name: str) -> None:
        if not self.exists(name):
            return
        if self.rehearsal:
            self._unsaved[name] = None
        else:
            with self._explained(N_("Cannot remove {path}"), name):
                self._own_folder(name).joinpath(Path(name).name).unlink()
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):  # it still holds files
                    (self.path / folder).rmdir()
        self._digests[name] = None
        self._changed.add(name)

    def copy_aside(self, name: str, content: bytes = b"") -> str:
        """Copy a damaged record before it is replaced, and return the copy's name."""
        content = content or self.read(name) or b""
        aside = f"{name}.damaged-{xxh3_64_hexdigest(content)[:8]}"
        self.write(aside, content, is_own=False)
        return aside

    def keep_aside(self, name: str) -> str:
        """Move a damaged record out of the way without losing it, and return its new name."""
        aside = self.copy_aside(name)
        self.remove(name)
        return aside

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for other runs on this folder, and keep them waiting."""
        if self.rehearsal and not os.access(self.path / CACHE, os.W_OK):
            yield
            return
        with self._explained(N_("Cannot write {path}"), CACHE):
            self.path.mkdir(parents=True, exist_ok=True)
            for entry in list(os.scandir(self._own_folder(_PENDING))):
                if entry.is_symlink():  # the lock and doit's state are opened in place
                    os.unlink(entry)
            release = acquire(self.path / CACHE / "lock")
        try:
            self._read_stamps()
            self.write(f"{CACHE}/.gitignore", "*\n")
            yield
            if self._has_new_stamps and not self.rehearsal:
                kept = {name: stamped for name, stamped in self._stamps.items() if self._digests.get(name, True)}
                self._put(_STAMPS, msgpack.encode(kept))
        finally:
            release()

    def _state(self, name: str) -> os.stat_result | None:
        """None for anything but a regular file."""
        try:
            state = os.lstat(f"{self.path}/{name}")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            with self._explained("read", name):
                raise
        return state if stat.S_ISREG(state.st_mode) else None

    def _read_stamps(self) -> None:
        if state := self._state(_STAMPS):
            with suppress(DecodeError, UnicodeError):
                self._stamps = msgpack.decode(self.read(_STAMPS) or b"", type=dict[str, _Stamped])
                self._stamped_at = state.st_mtime_ns

    def _stamped_digest(self, name: str, state: os.stat_result) -> str:
        """A file that changed in the clock tick in which the stamps were saved may have changed again unseen."""
        stamped = self._stamps.get(name)
        is_valid = stamped and stamped.stamp == stamp_of(state) and state.st_ctime_ns < self._stamped_at
        return stamped.digest if stamped and is_valid else ""

    def _stamp(self, name: str, state: os.stat_result, digest: str, *, is_own: bool = False) -> str:
        before = self._stamps.get(name)
        is_own |= before is not None and before.is_own and before.digest == digest
        self._stamps[name], self._has_new_stamps = _Stamped(stamp_of(state), digest, is_own), True
        return digest

    def _put(self, name: str, content: bytes | bytearray) -> None:
        with self._explained(N_("Cannot write {path}"), name), self._pending() as file:
            file.write(content)
            file.close()
            self._replace(name)

    @contextmanager
    def _pending(self) -> Iterator[BinaryIO]:
        try:
            with open(self.path / _PENDING, "wb", _BUFFER_BYTES) as file:
                yield file
        finally:
            with suppress(OSError):
                os.unlink(self.path / _PENDING)

    def _replace(self, name: str) -> None:
        target = self._own_folder(name) / name_of(name)
        if _is_cached(name) and name.endswith("pack"):
            with suppress(FileNotFoundError):  # ext4 writes a file out at once if it replaces another
                os.unlink(target)
        os.replace(self.path / _PENDING, target)

    def _own_folder(self, name: str) -> Path:
        """The folder for a file, made if need be, and never reached through a link."""
        folder = self.path
        for part in name.split("/")[:-1]:
            folder /= part
            if folder.is_symlink():
                raise InputError(
                    N_("{folder} is a link, and ArchMap writes only inside its output folder. Remove it."),
                    folder=folder,
                )
            folder.mkdir(exist_ok=True)
        return folder

    @contextmanager
    def _explained(self, failure: str, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                N_("{failure}: {cause}. Mend that and run again, or choose another folder with --output."),
                failure=Message(failure, path=self.path / name),
                cause=system_cause(error),
            ) from error


def _is_cached(name: str) -> bool:
    return name.startswith(f"{CACHE}/")


def _digest(name: str, content: bytes | bytearray) -> str:
    """An artifact is the same with a byte-order mark, or with the line endings that git gives it on Windows."""
    if not _is_cached(name) and (b"\r" in content or content.startswith(BOM_UTF8)):
        content = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return xxh3_64_hexdigest(content)
