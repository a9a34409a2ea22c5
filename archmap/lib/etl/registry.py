"""The user's registry, from YAML, JSON or Python literals. Every fault names its entry and its value."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import yaml

from archmap.lib.model.configs import json_object
from archmap.lib.model.etl import DEPTHS, LAYERS, Level
from archmap.lib.model.paths import joined, suffix_of
from archmap.lib.model.problems import InputError, did_you_mean
from archmap.lib.model.secrets import masked

_SECTIONS = ("rules", "config_contracts", "discover")
_TEXTS = ("name", "summary", "risk_desc")
_LISTS = ("keywords", "config", "consumers", "history", "tests", "notes")
_RULE_FIELDS = ("code", "layer", "src", "params", "depends", "risk_level", "priority", *_TEXTS, *_LISTS)
_CONTRACT_FIELDS = ("rule", "file", "key", "code_file", "read", "use")
_CODE = re.compile(r"[A-Z0-9][A-Z0-9_-]{0,60}")
_MAX_VALUES = 200_000  # YAML aliases can multiply a small file without limit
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

    def fault(self, entry: str, message: str) -> InputError:
        return InputError(f"{self.name}: {entry}: {message} Correct the registry and run again.")


def read_registry(texts: Mapping[str, str]) -> Registry:
    """`texts` holds each registry file that was found, by name."""
    if len(texts) > 1:
        raise InputError(f"The output folder holds several ETL registries ({', '.join(texts)}). Keep one.")
    for name, text in texts.items():
        return _Reader(name).registry(_parsed(name, text))
    return Registry()


def layer_of(code: str) -> str:
    found = re.fullmatch(r"ETL-([A-Z]+)-\d+", code)
    return found[1] if found and found[1] in LAYERS else ""


def _parsed(name: str, text: str) -> object:
    try:
        if suffix_of(name) == ".py":
            return _literals(text)
        return json_object(text) if suffix_of(name) == ".json" else yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a secret
        cause = f"line {error.problem_mark.line + 1}: {error.problem}" if error.problem_mark else str(error.problem)
    except SyntaxError as error:
        cause = f"line {error.lineno}: {error.msg}"
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
    raise InputError(f"{name} cannot be read: {cause}. Correct the registry and run again.")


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
                    shown = masked(ast.unparse(part))[:60]
                    raise ValueError(
                        f"line {part.lineno}: {target.id} holds `{shown}`, which is not a literal"
                    ) from error
    return values


class _Reader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._fault = Registry(name).fault

    def registry(self, content: object) -> Registry:
        self._check_size(content)
        top = self._fields("top level", content or {}, _SECTIONS)
        if not isinstance(discover := top.get("discover", True), bool):
            raise self._fault("discover", f"{discover!r} is neither true nor false.")
        rules: dict[str, Entry] = {}
        for number, given in enumerate(self._entries(top, "rules"), 1):
            entry = self._rule(number, given)
            if rules.setdefault(entry.code, entry) is not entry:
                raise self._fault(f"rule {entry.code}", "this code has two entries.")
        listed = enumerate(self._entries(top, "config_contracts"), 1)
        return Registry(self._name, discover, rules, tuple(self._contract(number, given) for number, given in listed))

    def _check_size(self, content: object) -> None:
        pending = [content]
        for _ in range(_MAX_VALUES):
            if not pending:
                return
            value = pending.pop()
            pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        raise self._fault("top level", f"it expands to more than {_MAX_VALUES:,} values.")

    def _entries(self, top: dict[str, Any], section: str) -> list[Any]:
        entries = top.get(section, [])
        if not isinstance(entries, list | tuple):
            raise self._fault(section, f"{_shown(entries)} is not a list of entries.")
        return list(entries)

    def _fields(self, where: str, given: object, known: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise self._fault(where, f"{_shown(given)} is not a mapping of {', '.join(known[:3])}.")
        for key in given:
            if str(key).lower() not in known:
                hint = did_you_mean(str(key), known)
                raise self._fault(where, f"unknown field '{key}'.{hint} The fields are: {', '.join(known)}.")
        return {str(key).lower(): value for key, value in given.items() if value is not None}

    def _rule(self, number: int, given: object) -> Entry:
        spelled = (
            [value for key, value in given.items() if str(key).lower() == "code"] if isinstance(given, dict) else []
        )
        code = str(spelled[0] or "").strip().upper() if spelled else ""
        where = f"rule {code or number}"
        fields = self._fields(where, given, _RULE_FIELDS)
        if not _CODE.fullmatch(code):
            found = f"'{code}' is not a code" if code else "it has no `code`"
            raise self._fault(f"rule {number}", f"{found}; one looks like ETL-CHUNK-01.")
        layer = self._choice(where, fields, "layer", _LAYER_WORDS, "(?:etl-)?(?:{}).*")
        if not layer and not layer_of(code):
            raise self._fault(where, f"the code names no layer. Use ETL-<layer>-nn with one of {', '.join(LAYERS)}.")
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

    def _choice(self, where: str, fields: dict[str, Any], name: str, words: Mapping[Any, str], form: str = "{}") -> Any:
        if name not in fields:
            return None
        for choice, pattern in words.items():
            if re.fullmatch(form.format(pattern), normalize("NFC", str(fields[name]).strip()), re.IGNORECASE):
                return choice
        raise self._fault(where, f"`{name}` is {_shown(fields[name])}; choose from {', '.join(words)}.")

    def _location(self, where: str, given: object) -> Location:
        fields = self._fields(f"{where}, src", given, ("file", "fn", "pattern"))
        if "file" not in fields:
            raise self._fault(where, f"the src {_shown(given)} has no `file`.")
        return Location(_path(fields["file"]), str(fields.get("fn", "")), str(fields.get("pattern", "")))

    def _contract(self, number: int, given: object) -> Contract:
        fields = self._fields(where := f"config contract {number}", given, _CONTRACT_FIELDS)
        for name in ("file", "key", "code_file"):
            if name not in fields:
                raise self._fault(where, f"{_shown(fields.get('key', given))} has no `{name}`.")
        rule, file, key, code_file, read, use = (str(fields.get(name, "")) for name in _CONTRACT_FIELDS)
        return Contract(rule.upper(), _path(file), key, _path(code_file), read, use)


def _listed(value: object) -> Iterable[object]:
    return sorted(value, key=str) if isinstance(value, set) else value if isinstance(value, list | tuple) else [value]


def _lines(value: object) -> tuple[str, ...]:
    """Texts. An entry with fields, such as a dated line of history, becomes one text."""
    items = (item for item in _listed(value) if item is not None)
    parts = (item.values() if isinstance(item, dict) else _listed(item) for item in items)
    return tuple(masked(" · ".join(map(str, part)).strip()) for part in parts)


def _path(value: object) -> str:
    return joined("", str(value).replace("\\", "/"))


def _shown(value: object) -> str:
    return masked(repr(value))[:80]
