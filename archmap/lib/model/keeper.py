"""How a stage keeps a part of its work from one run to the next, without knowing where."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from operator import eq, ne
from typing import Protocol, TypeVar

from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

T = TypeVar("T")


class Rows(Mapping[str, T]):
    """Values by path, each decoded when it is first asked for."""

    key: str  # a digest

    @property
    @abstractmethod
    def tags(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def digest(self) -> str:
        """Of all that the rows were computed from."""

    @abstractmethod
    def every(self) -> dict[str, T]:
        """Faster than one at a time."""

    @abstractmethod
    def filled(self) -> dict[str, T]:
        """The rows that are not empty."""


class Consulted(Mapping[str, T]):
    """A mapping that remembers which of its keys were looked up."""

    def __init__(self, inner: Mapping[str, T]) -> None:
        self._inner = inner
        self.keys_read: set[str] = set()

    def __getitem__(self, key: str) -> T:
        self.keys_read.add(key)
        return self._inner[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._inner)

    def __len__(self) -> int:
        return len(self._inner)


class Keeper(Protocol):
    def value(
        self, name: str, kind: type[T], key: object, compute: Callable[[], T], holds: Callable[[T], bool] = ...
    ) -> T:
        """Computed again when the key differs, or when it no longer `holds`. The two cover all that it depends on."""

    def rows(
        self, name: str, kind: type[T], tags: dict[str, str], compute: Callable[[str], T], key: object = ()
    ) -> Rows[T]:
        """A row for each path of `tags`, computed again when its tag or the key differs."""


def digest_of(*values: object) -> str:
    return xxh3_64_hexdigest(msgpack.encode(values))


def differing(old: Mapping[str, T], new: Mapping[str, T]) -> list[str]:
    """The paths that are new, or have another value."""
    is_aligned = len(old) == len(new) and all(map(eq, old, new))  # as after most edits, and quicker than looking up
    return list(compress(new, map(ne, old.values() if is_aligned else map(old.get, new), new.values())))


def differing_or_gone(old: Mapping[str, T], new: Mapping[str, T]) -> set[str]:
    paths = set(differing(old, new))
    added = sum(path not in old for path in paths)
    return paths if len(old) + added == len(new) else paths | (old.keys() - new.keys())
