"""Asks git about the project. No command here runs a hook, a filter or a fetch, and none writes anything."""

import os
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from archmap.lib.model.regexes import lazy

SUBMODULE, LINK = "160000", "120000"
# A commit hook is given these for the repository's top, which may not be the project's.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# With no program of the repository's left to run, its owner does not matter: in a CI container it is often another.
_SETTINGS = ("core.fsmonitor=false", "protocol.allow=never", "safe.directory=*")
_UNOPENED = lazy(r"could not open directory '(.*)': (.*)")


class GitError(Exception):
    """git is missing or refused. The message is the first line of what it said."""


class WorkTree(Struct):
    """Names as they are spelled on disk, from the project's root."""

    committed: set[str] = set()  # in the index
    untracked: set[str] = set()  # and not ignored
    absent: set[str] = set()  # outside a sparse checkout
    submodules: dict[str, str] = {}  # those that are not checked out, and their commits
    nested: list[str] = []  # repositories that are no submodule
    unopened: dict[str, str] = {}  # folders, and the cause

    def digest(self) -> str:
        parts = (self.committed, self.untracked, self.absent, self.nested)
        names = "\0\0".join("\0".join(sorted(part)) for part in parts)
        return xxh3_64_hexdigest(os.fsencode(f"{names}{self.submodules}{self.unopened}"))


def git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    return _completed(folder, arguments, feed)[0]


def is_in_repository(folder: Path) -> bool:
    return any(os.path.lexists(above / ".git") for above in (folder, *folder.parents))


def work_tree(root: Path) -> WorkTree:
    found, pending = WorkTree(), [""]
    while pending:
        prefix = pending.pop()
        options = ("-z", "-t", "--stage", "--others", "--exclude-standard", "--exclude=node_modules/")
        rows, complaints = _completed(root / prefix, ("ls-files", *options))
        found.unopened |= {prefix + name: cause for name, cause in _UNOPENED.findall(os.fsdecode(complaints))}
        for row in filter(None, os.fsdecode(rows).split("\0")):
            if row[0] == "?":
                name = prefix + row[2:]
                if name.endswith("/"):
                    found.nested.append(name)
                else:
                    found.untracked.add(name)
                continue
            description, _, name = row.partition("\t")
            name = prefix + name
            if row[0] == "S" and not os.path.lexists(root / name):
                found.absent.add(name)
            elif not description.startswith(SUBMODULE, 2):
                found.committed.add(name)
            elif os.path.exists(root / name / ".git"):
                pending.append(f"{name}/")
            else:
                found.submodules[name] = description.split()[2]
    return found


def _completed(folder: Path, arguments: tuple[str, ...], feed: bytes = b"") -> tuple[bytes, bytes]:
    """What git wrote to stdout and to stderr."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = ["git", "-C", str(folder), *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    try:
        done = subprocess.run(command, input=feed, capture_output=True, check=True, env=environment)
    except OSError as error:
        raise GitError(f"git: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        raise GitError(error.stderr.decode(errors="replace").partition("\n")[0]) from error
    return done.stdout, done.stderr
