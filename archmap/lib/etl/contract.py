"""The configuration contract: from what befell each key to its status."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import cache

from archmap.lib.etl.detect import CONFIG_FOLDER, is_in_any
from archmap.lib.etl.documents import Document, KeyPath
from archmap.lib.etl.flow.analysis import Memory, follow
from archmap.lib.etl.flow.frameworks import ConfigRules
from archmap.lib.etl.flow.yaml_files import YamlFiles
from archmap.lib.etl.project import Project
from archmap.lib.etl.references import References
from archmap.lib.etl.unseen import Unseen
from archmap.lib.model.etl import ContractItem, Sentence, SourceLine, Status
from archmap.lib.model.problems import N_, Problem

_CONVENTIONAL = re.compile(rf"(?i)(?:.*/)?(?:{CONFIG_FOLDER}/.*|(?:etl|etl[_-]config|embedding|chunking)\.ya?ml)")
_LIKELY = re.compile(r"(?i)(?:.*/)?(?:conf(?:igs?)?/.*|(?:config|settings|params|pipeline)[^/]*)")
_Verdict = tuple[Status, SourceLine | None, str]


def at(place: SourceLine) -> str:
    return f"{place.file}:{place.line}"


class ConfigContract:
    def __init__(
        self,
        project: Project,
        files: YamlFiles,
        folders: tuple[str, ...],
        named: Collection[str],
        rules: Sequence[ConfigRules],
        memory: Memory,
    ) -> None:
        """`named` are the files that the registry names."""
        self._files = files
        roles = {path: source.role for path, source in project.manifest.files.items()}
        own = [
            path for path in files.paths if roles.get(path, "business") == "business" and not files.is_superseded(path)
        ]
        expected = {*named, *filter(_CONVENTIONAL.fullmatch, own)}
        self._flow = follow(project, files, {*expected, *filter(_LIKELY.fullmatch, own)}, rules, memory)
        self._places: dict[tuple[str, str], dict[KeyPath, set[SourceLine]]] = defaultdict(lambda: defaultdict(set))
        touched, befell, is_ours = set(), defaultdict(set), cache(lambda path: is_in_any(path, folders))
        for event, key, place in self._flow.events:
            befell[event, key].add(place)
        for (event, key), places in befell.items():
            leaves = list(files.document(key.file).leaves(key.path)) if key.file and event != "loaded" else []
            if key.file and event != "loaded" and not leaves:  # of a key that the file lacks
                if key.sure and event in ("missing", "used") and key.path:
                    self._places[key.file, event + " absent"][key.path] |= places
            else:
                for path in leaves or [()]:
                    self._places[key.file, event][path] |= places
            if key.file and (is_ours(key.file) or any(is_ours(place.file) for place in places)):
                touched.add(key.file)
        self.loads = {place for (_, event), by in self._places.items() if event == "loaded" for place in by[()]}
        self._unseen = Unseen(project, self._flow.holders)
        self._references = References(files, self._flow.placements)
        self._follow_references()
        mistaken = {file for file in self._flow.guessed if not self._is_followed(file)}
        self.paths = sorted(
            touched - mistaken | expected | (set() if self._flow.is_complete else {*self._flow.mentioned})
        )
        self.problems: list[Problem] = [p for path in self.paths if (p := files.document(path).problem)]

    def _follow_references(self) -> None:
        """A key that another takes in is as live as that one. Of a mapping that is taken in, any key may be."""
        links, has_grown = list(self._references.resolved()), True
        while has_grown:
            has_grown = False
            for (file, holder), (other, target), is_exact in links:
                for event in ("used", "carried", "lost"):
                    if places := self._places[file, event].get(holder):
                        known = self._places[other, event if is_exact else "lost"][target]
                        has_grown |= not places <= known
                        known |= places

    def items(self) -> list[ContractItem]:
        found: list[ContractItem] = []
        for file in self.paths:
            document = self._files.document(file)
            if document.problem is None:
                found += self._leaves(file, document)
                if file not in self._flow.guessed or self._is_followed(file):
                    found += self._missing(file, document)
        return found

    def _where(self, file: str, event: str, *paths: KeyPath) -> tuple[SourceLine, ...]:
        places = self._places.get((file, event), {})
        return tuple(sorted({place for path in paths for place in places.get(path, ())}))

    def _leaves(self, file: str, document: Document) -> Iterator[ContractItem]:
        copies: dict[int, list[KeyPath]] = defaultdict(list)
        for path, origin in document.origins.items():
            copies[origin].append(path)
        for path, value in document.values.items():
            same = copies[document.origins[path]]
            paths = same if same[0] == path else [path]  # an anchor lives through its aliases
            uses, reads, losses = (self._where(file, event, *paths) for event in ("used", "read", "lost"))
            status: Status
            effects = uses or self._where(file, "carried", *paths)
            if effects and self._has_rival(file, path):
                status, place = "unknown", self._where(file, "loaded", ())[0]
                text = N_(
                    "It takes effect if this is the file loaded at {place}, whose path is only known at run time."
                )
            elif effects:
                status, place, text = "aligned", effects[0], N_("Nothing to do.")
            elif losses:
                status, place = "unknown", losses[0]
                text = N_("It cannot be followed past {place}. Check there, then settle it under `config_contracts`.")
            elif self._references.may_refer_to(file, path):
                status, place, text = "unknown", None, N_("Another YAML value refers to it. Keep both or neither.")
            else:
                status, place, text = self._doubted(file, path) or self._dead(
                    file, reads, self._where(file, "logged", *paths)
                )
            suggestion = Sentence(text, {"place": at(place)} if place else {})
            yield ContractItem(
                file, ".".join(path), status, suggestion, place, document.lines[path], value, uses, reads
            )

    def _has_rival(self, file: str, path: KeyPath) -> bool:
        """Whether a file was only guessed to be loaded, and another guess has the key too and is as likely."""
        guessed, mentioned = self._flow.guessed, self._flow.mentioned
        others = (other for other in guessed if other != file and (other in mentioned or file not in mentioned))
        return file in guessed and any(path in self._files.document(other).values for other in others)

    def _is_followed(self, file: str) -> bool:
        return any(self._places.get((file, event)) for event in ("used", "carried", "logged", "read"))

    def _doubted(self, file: str, path: KeyPath) -> _Verdict | None:
        """Why a key for which no use was seen may still have one."""
        loads, blind = self._where(file, "loaded", ()), self._where("", "loaded", ())
        if not self._flow.is_complete:
            return "unknown", None, N_("The code is too intricate to follow to the end. Check this key by hand.")
        if self._flow.unparsed:
            text = N_("The code at {place} does not parse, and may read it. Mend that code first.")
            return "unknown", self._flow.unparsed[0], text
        if file in self._flow.mentioned and (not loads or file in self._flow.guessed) and not self._is_followed(file):
            text = N_("The file is named at {place}, but no load of it could be followed. Check what reads it.")
            return "unknown", self._flow.mentioned[file], text
        if blind and not self._is_followed(file) and (not loads or file in self._flow.guessed):
            return "unknown", blind[0], N_("The path loaded at {place} is only known at run time. It may be this file.")
        if not loads and (place := self._unseen.reader_of_file(file, self._files.document(file))):
            return "unknown", place, N_("No load of this file was seen, but the code at {place} may read it.")
        if place := self._unseen.reader_of_key(self._files.examples.get(file, file), path):
            return "unknown", place, N_("It is spelled at {place}, in code that is not followed. Check there.")
        return None

    def _dead(self, file: str, reads: tuple[SourceLine, ...], logs: tuple[SourceLine, ...]) -> _Verdict:
        loads = self._where(file, "loaded", ())
        if logs:
            return "unused", logs[0], N_("It is only logged, at {place}. Use it, or remove both.")
        if reads:
            return "unused", reads[0], N_("It is read at {place}, but its value is never used. Use it, or remove both.")
        if loads:
            return "unused", loads[0], N_("No code reads it. Remove it, or make the code read it.")
        return "unused", None, N_("No code loads this file. Remove it, unless another tool reads it.")

    def _is_lacking(self, file: str, path: KeyPath) -> bool:
        """Of files that are merged into one tree, none has the key, and this is the first that it is asked of."""
        for under in self._flow.placements.get(file, ()):
            if self._references.has((*under, *path)):
                return False
            beside = (other for other, places in self._flow.placements.items() if under in places and other < file)
            if any(path in self._places.get((other, "missing absent"), ()) for other in beside):
                return False
        return True

    def _missing(self, file: str, document: Document) -> Iterator[ContractItem]:
        looked_up = self._places.get((file, "missing absent"), {})
        used = self._places.get((file, "used absent"), {})
        paths = {*looked_up, *used}
        parents = {path[:end] for path in paths for end in range(len(path))}
        for path in sorted(path for path in paths - parents if self._is_lacking(file, path)):
            reads, uses = self._where(file, "missing absent", path), self._where(file, "used absent", path)
            nearest = get_close_matches(path[-1], list(document.children.get(path[:-1], ())), 1, 0.8)
            text = N_("The code falls back on a default, or fails. Add the key, or stop reading it.")
            if nearest:
                text = N_("The file has `{nearest}` instead. Spell both alike, or add the key.")
            suggestion = Sentence(text, {"nearest": nearest[0]} if nearest else {})
            place = (reads or uses)[0]
            yield ContractItem(file, ".".join(path), "missing_from_yaml", suggestion, place, uses=uses, reads=reads)
