"""The output folder: atomic writes, digests and the lock."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from archmap.lib.model.problems import N_, InputError, Message, system_cause

CACHE = ".cache"
_PENDING = f"{CACHE}/pending"  # one name is enough, since runs take turns


class OutputFolder:
    """Files by their name relative to the folder. A rehearsal keeps every change in memory."""

    def __init__(self, path: Path, *, rehearsal: bool = False) -> None:
        self.path = path
        self.rehearsal = rehearsal
        self._unsaved: dict[str, bytes | None] = {}
        self._digests: dict[str, str | None] = {}
        self._changed: set[str] = set()

    @property
    def written(self) -> list[str]:
        """The artifacts whose bytes this run changed, removed ones included."""
        return sorted(name for name in self._changed if not _is_cached(name))

    def read(self, name: str, size: int = -1) -> bytes | None:
        if name in self._unsaved:
            return self._unsaved[name]
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return None
        with self._explained("read", name), path.open("rb") as file:
            content = file.read(size)
        if size < 0 and not _is_cached(name):  # a task is recorded with the bytes that it read
            self._digests[name] = _digest(name, content)
        return content

    def exists(self, name: str) -> bool:
        return self.read(name, 0) is not None

    def digest(self, name: str) -> str | None:
        if name not in self._digests:
            content = self.read(name)
            self._digests[name] = None if content is None else _digest(name, content)
        return self._digests[name]

    def names_in(self, folder: str) -> list[str]:
        on_disk = {f"{folder}/{path.name}" for path in (self.path / folder).glob("*")}
        unsaved = {name for name in self._unsaved if name.rpartition("/")[0] == folder}
        return sorted(name for name in on_disk | unsaved if self.exists(name))

    def names(self) -> list[str]:
        """Every file on disk, less the cache and whatever is in another hidden folder."""
        names: list[str] = []
        for folder, subfolders, files in os.walk(self.path):
            subfolders[:] = (name for name in subfolders if not name.startswith("."))
            names += (Path(folder, name).relative_to(self.path).as_posix() for name in files)
        return sorted(names)

    def write(self, name: str, content: bytes | bytearray | str) -> None:
        """Replace a file in one step, unless it already holds this content."""
        content = content.encode(errors="replace") if isinstance(content, str) else content
        digest = _digest(name, content)
        if digest == self.digest(name):
            return
        if self.rehearsal:
            self._unsaved[name] = bytes(content)
        else:
            with self._explained(N_("Cannot write {path}"), name):
                self._replace(name, content)
        self._digests[name] = digest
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
        self.write(aside, content)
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
        from filelock import FileLock

        with self._explained(N_("Cannot write {path}"), CACHE):
            self.path.mkdir(parents=True, exist_ok=True)
            for path in self._own_folder(_PENDING).iterdir():
                if path.is_symlink():  # the lock and doit's state are opened in place
                    path.unlink()
            lock = FileLock(self.path / CACHE / "lock")
            lock.acquire()
        try:
            self.write(f"{CACHE}/.gitignore", "*\n")
            yield
        finally:
            lock.release()

    def _replace(self, name: str, content: bytes | bytearray) -> None:
        pending = self.path / _PENDING
        try:
            with pending.open("wb") as file:
                file.write(content)
            os.replace(pending, self._own_folder(name) / Path(name).name)
        except BaseException:
            with suppress(OSError):
                pending.unlink()
            raise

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
    return xxh3_64_hexdigest(content if _is_cached(name) else content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
