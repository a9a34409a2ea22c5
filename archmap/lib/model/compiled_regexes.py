"""ArchMap's own regular expressions, kept compiled beside its bytecode. Compiling them is a tenth of a short run.

`re` has no public way to do this, so each step falls back on `re.compile`. No text of a project may come here.
"""

import marshal
import os
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, AnyStr

from archmap.lib.model.resources import PACKAGE

_FILE = PACKAGE / "__pycache__" / f"regexes.{sys.implementation.cache_tag}.{sys.hexversion:x}"
_new: list[object] = []


def compiled(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    with suppress(Exception):
        key = pattern, int(flags)
        if key not in _kept():
            _kept()[key] = marshal.dumps(_program(*key))
            _new.append(key)
        found: re.Pattern[AnyStr] = import_module("_sre").compile(pattern, *marshal.loads(_kept()[key]))
        return found
    return re.compile(pattern, flags)


def keep_compiled() -> None:
    """Where the package cannot be written to, they are compiled on each run."""
    if _new and not sys.dont_write_bytecode:
        with suppress(OSError):
            pending = _FILE.with_name(f"{_FILE.name}.{os.getpid()}")
            pending.write_bytes(marshal.dumps(_kept()))
            pending.replace(_FILE)


@cache
def _kept() -> dict[tuple[Any, int], bytes]:
    with suppress(OSError, ValueError, EOFError, TypeError):
        return dict(marshal.loads(_FILE.read_bytes()))
    return {}


def _program(pattern: str | bytes, flags: int) -> tuple[Any, ...]:
    """The arguments that `re.compile` hands to the engine."""
    parsed = import_module("re._parser").parse(pattern, flags)
    code, state = import_module("re._compiler")._code(parsed, flags), parsed.state
    names = {number: name for name, number in state.groupdict.items()}
    return (
        int(flags | state.flags),
        list(map(int, code)),
        state.groups - 1,
        state.groupdict,
        tuple(map(names.get, range(state.groups))),
    )
