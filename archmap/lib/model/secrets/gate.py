"""Masking of text, of a named value, and of all the text in a JSON document."""

import re
from functools import lru_cache
from typing import Any

from msgspec import to_builtins

from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets.literals import masked_literals
from archmap.lib.model.secrets.names import Secrecy, secrecy, within
from archmap.lib.model.secrets.shapes import MASK, is_secret, is_words, masked_random_words, masked_shapes

# Keys of ArchMap's JSON whose text identifies something, and is read back.
IDENTIFIERS = frozenset(
    {"id", "code", "file", "path", "module_id", "module_path", "function", "handler", "output_dir"}
    | {"digest", "frame", "vector", "change_id", "baseline_fingerprint", "depends_on", "watched"}
    | {"affected_closure", "direct_dependents"}
    | {"test_selection"}  # paths, but for its `calls`, which are masked as they are made
    | {"design"}  # masked as it is made, so that a stored one compares equal to a fresh one
)
_BARE = lazy(r"[\w./+-]*(?:::[\w.<>#]*|=*)")  # a name, a path, a function's id or a digest
_LONG_RUN = lazy(r"[A-Za-z0-9]{8}")
_QUOTE_OR_NUMBER = lazy(r"""["'`]|= ?\d{4}""")
_HINT = lazy(
    r"pass|pw|pswd|secret|token|cred|auth|key|cl[eé]|mdp|psk|salt|pepper|jeton|bearer|pin|otp|sig|cookie|session|jwt"
    r"|sas|appid|hook|hmac|dsn|[密口秘私金令凭授]"
)
# An unquoted value after its name: in a URL, a connection string, a command line or prose.
_UNQUOTED = lazy(
    r"(?<![\w-])(?=(?P<name>(?i:mot de passe|cl[eé]f? (?:d')?api|api key|secret key|access key)|[\w-]++)"
    r"(?P<sign>=(?!=)|:-| = | ?: ?| ?： ?| (?:is|est|to) | )(?P<value>\{[^\s{}]+\}(?=;)|[^\s;&\"'`，。（]{1,500}))"
)
_CHINESE_COPULA = lazy(r"((?:密码|口令|密钥|秘钥|令牌)(?:是|为|改为)? ?)([!-~]{6,})")
_USER_OPTION = lazy(r"((?<!\S)(?:-u|--user)[ =][\w.@-]+:|\bmysql\w* [^|;]{0,200}?(?<= )-p|\bsshpass -p ?)[^\s\"'$]+")
_EXPRESSION = lazy(r"[A-Za-z_][\w.]*[(\[]|[(\[{$<*…\ufffc]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$")
_TYPE = lazy(r"[A-Z][A-Za-z]*+(?:\d{1,3}[A-Z][A-Za-z]++){0,2}(?:8|16|32|64)?\??|(?:u?int|float|bytes)\d+")
_HEX_KEY = lazy(r"[0-9a-f]{32}")  # the commonest key without a prefix; commits and SHA digests are longer
_NAMING_KEYS = ("name", "key", "nom")  # `- {name: DB_PASSWORD, value: ...}`
_SHORTEST_NUMBER = 1_000
_LONGEST_READ = 4  # times the limit


def masked(text: str) -> str:
    """Code or prose, less its secrets. Apply it before the text is escaped, cut or split into words."""
    return text if len(text) < 6 else _masked(text)


@lru_cache(maxsize=65_536)
def _masked(text: str) -> str:
    if _BARE.fullmatch(text):
        return masked_shapes(text) if len(text) >= 20 and _LONG_RUN.search(text) else text
    text = masked_random_words(masked_shapes(text))
    if _QUOTE_OR_NUMBER.search(text):
        text = masked_literals(text, masked)
    if _HINT.search(text.lower()):
        text = _masked_unquoted(text)
    return _USER_OPTION.sub(rf"\g<1>{MASK}", text) if " -" in text else text


def shortened(text: str, limit: int) -> str:
    """On one line and at most `limit` long. Masked first, since a cut may take away what marks a secret."""
    line = masked(" ".join(text[: limit * _LONGEST_READ].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def masked_value(name: str, value: Any) -> Any:
    """A setting or a default as it may be shown. `name` may be dotted, and the value a list or a mapping."""
    level = Secrecy.UNKNOWN
    for part in name.split("."):
        level = within(level, part)
    is_described = any(secrecy(part) is Secrecy.DESCRIPTIVE for part in name.split("."))
    return MASK if not is_described and _HEX_KEY.fullmatch(str(value)) else _masked_value(value, level)


def _masked_value(value: Any, level: Secrecy) -> Any:
    if isinstance(value, dict):
        label = next((str(value[key]) for key in _NAMING_KEYS if key in value), "value")
        levels = {key: within(level, label if key in ("value", "valeur") else str(key)) for key in value}
        return {masked(str(key)): _masked_value(item, levels[key]) for key, item in value.items()}
    if isinstance(value, list | tuple):
        is_option = [False, *(str(item).startswith("--") and secrecy(str(item)) is Secrecy.CERTAIN for item in value)]
        return [_masked_value(item, Secrecy.CERTAIN if is_option[n] else level) for n, item in enumerate(value)]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return MASK if level is Secrecy.CERTAIN and value >= _SHORTEST_NUMBER else value
    return MASK if is_secret(str(value).strip(), level) else masked(str(value))


def masked_data(document: object) -> Any:
    """A document that is about to be encoded as JSON, with each text masked."""
    return _masked_data(to_builtins(document, builtin_types=(bytes,)))


def _masked_data(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return masked(value)
    if kind is dict:
        return {
            masked(key) if key[:1] == "/" else key: item if key in IDENTIFIERS else _masked_data(item)
            for key, item in value.items()
        }
    return [_masked_data(item) for item in value] if kind is list or kind is tuple else value


def _masked_unquoted(text: str) -> str:
    parts: list[str] = []
    end = 0
    for found in _UNQUOTED.finditer(text):
        level = secrecy(found["name"])
        value = found["value"] if text.startswith(";", found.end("value")) else found["value"].rstrip(".,:)]}")
        if level >= Secrecy.POSSIBLE and found.start() >= end and _is_unquoted_secret(found, value, level):
            parts += text[end : found.start("value")], MASK
            end = found.start("value") + len(value)
    text = "".join(parts) + text[end:]
    if text.isascii():
        return text
    return _CHINESE_COPULA.sub(lambda found: found[0] if _is_plain(found[2]) else found[1] + MASK, text)


def _is_unquoted_secret(found: re.Match[str], value: str, level: Secrecy) -> bool:
    sign, before = found["sign"], found.string[: found.start()]
    if before.endswith(";") and value.startswith("{") and not is_words(value):  # quoted in ODBC's way
        return True
    if _EXPRESSION.match(value) or (found.string[found.end("value") :][:1] in ("'", '"') and len(value) < 3):
        return False
    # In `f(token=name)` and `token: Type` the value is code. In prose it is a secret only if it is no word.
    is_argument = before.endswith(("(", ", ", ".")) or found["value"].endswith(",")
    if (sign in ("=", ":-") and not is_argument) or (sign == " " and found["name"].startswith("--")) or sign == "：":
        return is_secret(value, level) and value != found["name"] and (value.isascii() or sign == "=")
    if _is_plain(value) or _TYPE.fullmatch(value) or before.endswith("/"):
        return False
    return is_secret(value, level if ":" in sign or len(sign) > 3 else Secrecy.POSSIBLE)


def _is_plain(word: str) -> bool:
    """A word of prose or a name, rather than something like `hunter2`."""
    is_mixed = any(map(str.isdigit, word)) or re.search(r"[!@#$%^]\w", word)
    return (
        not is_mixed or len(word) < 6 or not word.isascii() or "://" in word or (is_words(word) and not word.isalnum())
    )
