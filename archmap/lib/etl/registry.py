"""The user's registry, from YAML, JSON or Python literals. Every fault names its entry and its value."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import normalize

from archmap.lib.model import yaml_text
from archmap.lib.model.configs import json_object, repeated_json_keys
from archmap.lib.model.etl import DEPTHS, LAYERS, Level
from archmap.lib.model.paths import joined, suffix_of
from archmap.lib.model.problems import N_, InputError, Malformed, Message, Problem, did_you_mean, repetitions
from archmap.lib.model.secrets import masked, masked_value, shortened
from archmap.lib.model.written_paths import respelled

_SECTIONS = ("rules", "config_contracts", "discover")
_TEXTS = ("name", "summary", "risk_desc")
_LISTS = ("keywords", "config", "consumers", "history", "tests", "notes")
_RULE_FIELDS = ("code", "layer", "src", "params", "depends", "risk_level", "priority", *_TEXTS, *_LISTS)
_CONTRACT_FIELDS = ("rule", "file", "key", "code_file", "read", "use")
_CODE = re.compile(r"[A-Z0-9][A-Z0-9_-]{0,60}")
_TOP = Message(N_("top level"))
_RISK_WORDS: dict[Level, str] = {
    "high": "high élevé élevée eleve elevee haut haute fort forte 高 高风险",
    "medium": "medium moyen moyenne modéré modérée modere 中 中等 中风险",
    "low": "low faible bas basse 低 低风险",
}
_LAYER_WORDS = {
    "PREP": r"prep|pr[eé]-?(?:proc|trait)|clean|nettoy|预处理|清洗",
    "CHUNK": r"chunk|d[eé]coup|分块|切分|切片",
    "VEC": r"vec|embed|向量",
    "CHECK": r"check|consisten|coh[eé]rence|contr[oô]le|校验|一致",
    "STORE": r"stor|stock|isolated|存储",
    "RETRY": r"retry|reprise|重试",
    "ORCH": r"orch|编排|调度",
}


@dataclass(frozen=True)
class Location:
    file: str
    fn: str = ""
    pattern: str = ""


@dataclass(frozen=True)
class Entry:
    code: str
    layer: str  # empty unless set
    src: tuple[Location, ...]
    params: dict[str, Any]  # a key, to the value to show when no YAML file has it
    depends: tuple[str, ...]
    risk_level: Level | None
    priority: str
    texts: dict[str, str]
    lists: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Contract:
    rule: str
    file: str
    key: str
    code_file: str
    read: str
    use: str


@dataclass(frozen=True)
class Registry:
    name: str = ""
    discover: bool = True
    rules: dict[str, Entry] = field(default_factory=dict)
    contracts: tuple[Contract, ...] = ()

    def fault(self, entry: Message | str, text: str, /, **values: object) -> InputError:
        return InputError(
            N_("{name}: {entry}: {fault} Correct the registry and run again."),
            name=self.name,
            entry=entry,
            fault=Message(text, **values),
        )


def read_registry(texts: Mapping[str, str], root: Path | None = None) -> Registry:
    """`texts` holds each registry file that was found, by name."""
    if len(texts) > 1:
        raise InputError(
            N_("The output folder holds several ETL registries ({names}). Keep one."), names=", ".join(texts)
        )
    for name, text in texts.items():
        return _Reader(name, root).registry(_parsed(name, text))
    return Registry()


def repeated_keys(name: str, text: str) -> list[Problem]:
    """Of a registry that parses."""
    if suffix_of(name) != ".py":
        return repetitions(
            name, repeated_json_keys(text) if suffix_of(name) == ".json" else yaml_text.repeated_keys(text)
        )
    repeated = []
    for node in ast.walk(ast.parse(text)):
        keys = [key for key in node.keys if isinstance(key, ast.Constant)] if isinstance(node, ast.Dict) else []
        first = {key.value: key for key in reversed(keys)}
        repeated += [(str(key.value), key.lineno) for key in keys if first[key.value] is not key]
    return repetitions(name, repeated)


def rule_entry(name: object) -> Message:
    return Message(N_("rule {name}"), name=name)


def contract_entry(name: object) -> Message:
    return Message(N_("config contract {name}"), name=name)


def layer_of(code: str) -> str:
    found = re.fullmatch(r"ETL-([A-Z]+)-\d+", code)
    return found[1] if found and found[1] in LAYERS else ""


def _parsed(name: str, text: str) -> object:
    try:
        if suffix_of(name) == ".py":
            return _literals(text)
        return json_object(text) if suffix_of(name) == ".json" else yaml_text.load(text)
    except SyntaxError as error:
        cause: Exception = Malformed(Message(error.msg), error.lineno or 0)
    except (ValueError, RecursionError) as error:
        cause = error
    raise InputError(N_("{name} cannot be read: {cause}. Correct the registry and run again."), name=name, cause=cause)


def _literals(text: str) -> dict[str, object]:
    values = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name) and target.id.lower() in _SECTIONS:
                try:
                    values[target.id] = ast.literal_eval(node.value)
                except (ValueError, TypeError) as error:
                    computed = (n for n in ast.walk(node.value) if isinstance(n, ast.Name | ast.Call | ast.JoinedStr))
                    part = next(computed, node.value)
                    shown = shortened(ast.unparse(part), 60)
                    cause = Message(N_("{name} holds `{code}`, which is not a literal"), name=target.id, code=shown)
                    raise Malformed(cause, part.lineno) from error
    return values


class _Reader:
    def __init__(self, name: str, root: Path | None) -> None:
        self._name, self._root = name, root
        self._fault = Registry(name).fault

    def registry(self, content: object) -> Registry:
        top = self._fields(_TOP, content or {}, _SECTIONS)
        if not isinstance(discover := top.get("discover", True), bool):
            raise self._fault("discover", N_("{value} is neither true nor false."), value=_shown(discover))
        rules: dict[str, Entry] = {}
        for number, given in enumerate(self._entries(top, "rules"), 1):
            entry = self._rule(number, given)
            if rules.setdefault(entry.code, entry) is not entry:
                raise self._fault(rule_entry(entry.code), N_("this code has two entries."))
        listed = enumerate(self._entries(top, "config_contracts"), 1)
        return Registry(self._name, discover, rules, tuple(self._contract(number, given) for number, given in listed))

    def _entries(self, top: dict[str, Any], section: str) -> list[Any]:
        entries = top.get(section, [])
        if not isinstance(entries, list | tuple):
            raise self._fault(section, N_("{value} is not a list of entries."), value=_shown(entries))
        return list(entries)

    def _fields(self, where: Message, given: object, known: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise self._fault(
                where, N_("{value} is not a mapping of {known}."), value=_shown(given), known=", ".join(known[:3])
            )
        for key in given:
            if str(key).lower() not in known:
                hint = did_you_mean(str(key), known)
                raise self._fault(
                    where,
                    N_("unknown field '{key}'.{hint} The fields are: {known}."),
                    key=key,
                    hint=hint,
                    known=", ".join(known),
                )
        return {str(key).lower(): value for key, value in given.items() if value is not None}

    def _rule(self, number: int, given: object) -> Entry:
        spelled = (
            [value for key, value in given.items() if str(key).lower() == "code"] if isinstance(given, dict) else []
        )
        code = str(spelled[0] or "").strip().upper() if spelled else ""
        where = rule_entry(code or number)
        fields = self._fields(where, given, _RULE_FIELDS)
        if not _CODE.fullmatch(code):
            found = N_("'{code}' is not a code") if code else N_("it has no `code`")
            raise self._fault(
                rule_entry(number), N_("{fault}; one looks like ETL-CHUNK-01."), fault=Message(found, code=code)
            )
        layer = self._choice(where, fields, "layer", _LAYER_WORDS, "(?:etl-)?(?:{}).*")
        if not layer and not layer_of(code):
            raise self._fault(
                where, N_("the code names no layer. Use ETL-<layer>-nn with one of {known}."), known=", ".join(LAYERS)
            )
        risks = {level: words.replace(" ", "|") for level, words in _RISK_WORDS.items()}
        params = fields.get("params", {})
        return Entry(
            code=code,
            layer=layer or "",
            src=tuple(self._location(where, item) for item in _listed(fields.get("src", []))),
            params={str(k): v for k, v in params.items()}
            if isinstance(params, dict)
            else dict.fromkeys(_lines(params)),
            depends=tuple(other.upper() for other in _lines(fields.get("depends", []))),
            risk_level=self._choice(where, fields, "risk_level", risks),
            priority=self._choice(where, fields, "priority", {name: name for name in DEPTHS}) or "",
            texts={name: " ".join(_lines(fields[name])) for name in _TEXTS if name in fields},
            lists={name: _lines(fields.get(name, [])) for name in _LISTS},
        )

    def _choice(
        self, where: Message, fields: dict[str, Any], name: str, words: Mapping[Any, str], form: str = "{}"
    ) -> Any:
        if name not in fields:
            return None
        for choice, pattern in words.items():
            if re.fullmatch(form.format(pattern), normalize("NFC", str(fields[name]).strip()), re.IGNORECASE):
                return choice
        raise self._fault(
            where,
            N_("`{name}` is {value}; choose from {known}."),
            name=name,
            value=_shown(fields[name]),
            known=", ".join(words),
        )

    def _location(self, where: Message, given: object) -> Location:
        fields = self._fields(Message("{entry}, src", entry=where), given, ("file", "fn", "pattern"))
        if "file" not in fields:
            raise self._fault(where, N_("the src {value} has no `file`."), value=_shown(given))
        return Location(_path(fields["file"], self._root), str(fields.get("fn", "")), str(fields.get("pattern", "")))

    def _contract(self, number: int, given: object) -> Contract:
        fields = self._fields(where := contract_entry(number), given, _CONTRACT_FIELDS)
        for name in ("file", "key", "code_file"):
            if name not in fields:
                raise self._fault(
                    where, N_("{value} has no `{name}`."), value=_shown(fields.get("key", given)), name=name
                )
        rule, file, key, code_file, read, use = (str(fields.get(name, "")) for name in _CONTRACT_FIELDS)
        return Contract(rule.upper(), _path(file, self._root), key, _path(code_file, self._root), read, use)


def _listed(value: object) -> Iterable[object]:
    return sorted(value, key=str) if isinstance(value, set) else value if isinstance(value, list | tuple) else [value]


def _lines(value: object) -> tuple[str, ...]:
    """Texts. An entry with fields, such as a dated line of history, becomes one text.

    They are masked here, since fields lose their names and keywords their case.
    """
    items = (item for item in _listed(value) if item is not None)
    parts = (masked_value("", item).values() if isinstance(item, dict) else _listed(item) for item in items)
    return tuple(masked(" · ".join(map(str, part)).strip()) for part in parts)


def _path(value: object, root: Path | None) -> str:
    return joined("", respelled(str(value).replace("\\", "/"), root).lstrip("/"))


def _shown(value: object) -> str:
    return shortened(repr(value), 80)
