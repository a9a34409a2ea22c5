"""What each file's notes rest on. It is cached apart from them, since most edits change it and no note."""

from msgspec import Struct


class Basis(Struct, frozen=True, array_like=True, gc=False):
    digest: str  # of the file
    questions: bytes  # as 32-bit positions in `Ledger.answers`


class Ledger(Struct, frozen=True):
    layout: str
    answers: dict[str, str]  # see `world.Inputs`
    files: dict[str, Basis]
    plugins: tuple[str, ...]  # the names of those that ran
    is_large: bool = False  # which set of limits held
    notes: str | None = None  # the digest of the cached notes that it describes
