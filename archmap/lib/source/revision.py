"""The project as a git revision has it. Only git's object store is read: no hook or filter runs, nothing is written."""

import os
import subprocess
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from unicodedata import normalize

from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import child, folders_above, name_of
from archmap.lib.model.problems import InputError
from archmap.lib.model.settings import Settings
from archmap.lib.source.ignore import Gitignores, IgnoreRules, is_minified, patterns
from archmap.lib.source.inputs import is_input
from archmap.lib.source.scan import Listed, Scan
from archmap.lib.source.text import Text, decode

_LINK, _SUBMODULE = b"120000", b"160000"
# A commit hook is given these for the repository's top, which may not be the project's.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class Revision(Scan):
    def __init__(self, root: Path, output: Path, settings: Settings, name: str, present: Scan) -> None:
        self._root = root
        self._output = output
        self._rules = IgnoreRules(settings)
        self._present = present
        self._gitignores: dict[str, Gitignores] = {}
        self._texts = dict(self._files("", _tree_named(root, name)))
        digests = {path: text.digest for path, text in sorted(self._texts.items())}
        inputs = {path for path in digests if not language_of(path) or is_input(path, name_of(path))}
        self.listed = Listed(
            {p: digest for p, digest in digests.items() if p not in inputs and not is_minified(p, self.read(p))},
            {path: digest for path, digest in digests.items() if path in inputs},
            (),
        )

    def read(self, path: str) -> str:
        return self._texts[path].content if path in self._texts else ""

    def _files(self, folder: str, tree: str) -> Iterator[tuple[str, Text]]:
        blobs = {}
        listed = self._present.listed
        for row in filter(None, (_git(self._root / folder, "ls-tree", "-rz", tree) or b"").split(b"\0")):
            description, _, name = row.partition(b"\t")
            mode, _, identity = description.split()
            path = child(folder, normalize("NFC", os.fsdecode(name)))
            is_listed = path in listed.tracked or path in listed.inputs
            if mode == _SUBMODULE:
                yield from self._files(path, identity.decode())
            elif mode == _LINK:
                yield from [(path, Text(self._present.read(path)))] if is_listed else ()
            elif is_listed or self._was_deleted(path):
                blobs[path] = identity
        for path, content in zip(blobs, _contents(self._root / folder, blobs.values()), strict=True):
            yield path, decode(path, content)

    def _was_deleted(self, path: str) -> bool:
        """Whether a file that the scan did not list would be listed if it were still there."""
        rules, location = self._rules, self._root / path
        if not (language_of(path) or is_input(path, name_of(path))) or not path.isprintable():
            return False
        if os.path.lexists(location) or location.is_relative_to(self._output) or rules.excludes(path):
            return False
        *folders, _ = above = list(folders_above(path))
        is_ignored = rules.ignores_file(path, self._ignored_in(above[0])) or any(
            rules.ignores_folder(f"{folder}/", str(self._root / folder), self._ignored_in(parent))
            for folder, parent in zip(folders, above[1:], strict=True)
        )
        return not is_ignored or rules.includes(path)

    def _ignored_in(self, folder: str) -> Gitignores:
        if folder not in self._gitignores:
            outer = self._ignored_in(next(folders_above(folder))) if folder else ()
            file = self._root / folder / ".gitignore"
            lines = decode(file.name, file.read_bytes()).content.splitlines() if os.path.isfile(file) else []
            self._gitignores[folder] = ((folder and f"{folder}/", patterns(lines)), *outer)
        return self._gitignores[folder]


def _tree_named(root: Path, name: str) -> str:
    try:
        _run_git(root, "rev-parse", "--git-dir")
    except FileNotFoundError as error:
        raise InputError("--since needs git, which was not found. Install it, or run diff without --since.") from error
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").partition("\n")[0]
        raise InputError(f"--since needs a git repository, and git says: {cause}. Run diff without --since.") from error
    if tree := _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}"):
        return tree.decode().strip()
    raise InputError(f"git does not know the revision '{name}'. Check its name; in a shallow clone, fetch it first.")


def _contents(folder: Path, identities: Collection[bytes]) -> Iterator[bytes]:
    """A blob that a partial clone lacks reads as empty, so all of its file counts as changed."""
    stream = BytesIO(_git(folder, "cat-file", "--batch", feed=b"\n".join([*identities, b""])) or b"")
    for _ in identities:
        size = stream.readline().rpartition(b" ")[2].strip()
        yield stream.read(int(size) + 1)[:-1] if size.isdigit() else b""


def _git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes | None:
    try:
        return _run_git(folder, *arguments, feed=feed)
    except subprocess.CalledProcessError:
        return None


def _run_git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    environment["GIT_NO_LAZY_FETCH"] = "1"
    return subprocess.run(command, input=feed, capture_output=True, check=True, env=environment).stdout
