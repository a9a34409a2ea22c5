"""What each file's notes rest on. It is cached apart from them, since most edits change it and no note."""

from msgspec import Struct


class CodeFile(Struct, frozen=True, array_like=True, gc=False):
    size: int  # of its lowered code
    plugins: list[int]  # the rows of those that it turns on
    imports_framework: bool  # a mere word, or an import from another language, is too weak a sign of one


class Basis(Struct, frozen=True, array_like=True, gc=False):
    units: bytes  # the file's own, as its facts held them
    questions: bytes  # those that were asked for it, each as a 32-bit hash
    steps: int  # that it took, which foretells the next time


class Answers(Struct, frozen=True, array_like=True):
    """To all questions but those about units; see `world.Inputs`."""

    setup: str = ""  # which plug-ins ran, and under which limits
    layout: str = ""
    searches: dict[str, str] = {}
    imports: bytes = b""  # the many that only the layout decides, which few edits need decoded
