"""The tables that a statement reads and writes.

It works on tokens: queries in code are full of placeholders and missing parts that no parser takes, and they are read
after every edit, when loading one would cost more than the rest.
"""

import re
from collections.abc import Iterator

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Operation, SchemaChange
from archmap.lib.sql.statements import COMMENT, NAME, STRING, bare_name, schema_of

_QUERY = lazy(
    rf"[(\s]*(?:SELECT\b|(?:INSERT|REPLACE|MERGE)(?:\s+\w+){{0,2}}\s+(?:INTO|OVERWRITE)\b"
    rf"|DELETE\s+(?:\w+\s+)?FROM\b|TRUNCATE\s|COPY\s+(?:INTO\s+)?{NAME}\s*(?:\([^()]*\)\s*)?FROM\s+['@]"
    rf"|UPDATE\s+(?:\S+\s+){{1,12}}?SET\s|WITH\s+(?:RECURSIVE\s+)?{NAME}\s*(?:\(|AS\b)|COPY\s.*\b(?:STDIN|STDOUT)\b)",
    re.I | re.S,
)
_CREATED_AS = lazy(
    rf"CREATE\s+(?:\w+\s+){{0,4}}?(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?({NAME})"
    rf"[^;]{{0,2000}}?\bAS\b(?:\s|{COMMENT})*+(?=[(\s]*(?:SELECT|WITH)\b)",
    re.I,
)
_ROWS = lazy(rf"INSERT\s+INTO\s+({NAME})\s*(?:\([^()]*\)\s*)?VALUES\b", re.I)
_MORE_THAN_ROWS = lazy(r"(?i)\(\s*SELECT\b|\b(?:DO|KEY)\s+UPDATE\b")
_PLACEHOLDER = lazy(r"\$?\{\{?[^{}\n]*+\}+|%(?:\(\w+\))?[sdIL]\b|\?\??|\$\d+[:\w]*|(?<![:\w]):\w+")
_TOKEN = lazy(rf"{COMMENT}|({STRING}|{NAME}|\S)")
_IS_NAME = lazy(NAME)
_SYSTEM = lazy(
    r"""(?i)(?:^|\.)["`\[]?(?:information_schema|sys|mysql|system)["`\]]?\.|^"?(?:pg_|sqlite_|dual$|[#@\d])"""
)
_MODIFIERS = frozenset({"only", "lateral", "table", "ignore", "low_priority", "or", "replace", "rollback", "abort"})
_CLAUSES = frozenset(
    {"where", "group", "order", "having", "limit", "union", "except", "intersect", "select", "set", "values", "window"}
    | {"returning", "for", "when", "into", "offset", "fetch", "stdin", "stdout"}
)
_ARTICLES = frozenset({"the", "your", "this", "these", "our", "my"})


def uses(statement: str) -> list[tuple[str, Operation]]:
    """Nothing for text that is no query. A name may hold `HOLE`."""
    return list(dict.fromkeys((table, operation) for _, table, operation in qualified_uses(statement)))


def qualified_uses(statement: str) -> list[tuple[str, str, Operation]]:
    """The same, each after its schema."""
    if created := _CREATED_AS.match(statement):
        return [(schema_of(created[1]), bare_name(created[1]), "write"), *qualified_uses(statement[created.end() :])]
    if not _QUERY.match(statement):
        return []
    if (rows := _ROWS.match(statement)) and not _MORE_THAN_ROWS.search(statement):
        return [] if _SYSTEM.search(rows[1]) else [(schema_of(rows[1]), bare_name(rows[1]), "create")]
    tokens = [token for token in _TOKEN.findall(_PLACEHOLDER.sub(HOLE, statement)) if token]
    words = [token.lower() for token in tokens] + ["", ""]
    local = _local_names(words)
    found = []
    for position, operation in _table_positions(words):
        while words[position] in _MODIFIERS:
            position += 1
        word = words[position]
        if word in _ARTICLES:
            return []
        is_function = operation == "read" and words[position + 1] == "(" and words[0] != "copy"
        if _IS_NAME.fullmatch(word) and not (is_function or word in _CLAUSES or _SYSTEM.search(word)):
            name = bare_name(tokens[position])
            if position < local.get(name.lower(), len(words)) or "." in word:
                found.append((schema_of(tokens[position]), name, operation))
    return list(dict.fromkeys(found))


def derivation(statement: str, used: list[tuple[str, str, Operation]]) -> SchemaChange | None:
    """Given a statement's qualified uses: the table that it builds, and from which."""
    target = next(((schema, name) for schema, name, operation in used if operation not in ("read", "delete")), None)
    sources = tuple((schema, name) for schema, name, operation in used if operation == "read")
    if target is None or not sources:
        return None
    return SchemaChange("derive", target[1], schema=target[0], sources=sources, query=statement)


def _local_names(words: list[str]) -> dict[str, int]:
    """Common table expressions, each with the position from which it hides a table: its own body may read that."""
    names: dict[str, int] = {}
    opened: list[tuple[int, str]] = []
    closed, name = 0, ""
    for position, word in enumerate(words):
        if word == "(":
            opened.append((position, name))
            name = ""
        elif word == ")" and opened:
            closed, defined = opened.pop()
            is_recursive = "recursive" in words[:2] or "union" in words[closed:position]
            names.setdefault(defined, closed if is_recursive else position)
        elif word == "as" and words[position + 1] in ("(", "materialized", "not"):
            name = words[closed - 1 if words[position - 1] == ")" else position - 1].strip('"`[]')
    return names


def _table_positions(words: list[str]) -> Iterator[tuple[int, Operation]]:
    verbs, in_tables = [""], [False]  # one of each for every open bracket
    is_upsert = "update" in words[1:] or "replace" in words[:3] or "merge" in words[:1]
    for position, word in enumerate(words):
        before, after = words[position - 1], position + 1
        if word == "(":
            holds_tables = before == "join" or (before == "from" and in_tables[-1])
            verbs.append("select" if holds_tables else "")
            in_tables.append(False)
            if holds_tables and words[after] not in ("with", "("):
                yield after, "read"
        elif word == ")" and len(verbs) > 1:
            del verbs[-1], in_tables[-1]
        elif (word in ("select", "insert", "replace", "merge", "delete") and words[after] != "(") or word == "select":
            verbs[-1], in_tables[-1] = word, False
        elif word == "update" and before in ("", "(", ")"):
            verbs[-1] = word
            yield _aliased(words, after), "update"
        elif word == "truncate" and not position:
            verbs[-1], in_tables[-1] = word, True
            yield after, "delete"
        elif word == "copy" and not position:
            yield after + (words[after] == "into"), "read" if "stdout" in words else "create"
        elif word in ("into", "overwrite") and verbs[-1] in ("insert", "replace", "merge"):
            yield after, "write" if is_upsert else "create"
        elif word == "from" and verbs[-1] and before != "distinct":  # not that of `EXTRACT(year FROM day)`
            yield after, "delete" if verbs[-1] == "delete" else "read"
            verbs[-1], in_tables[-1] = "select", True
        elif word in ("join", "using") or (word == "," and in_tables[-1]):
            yield after, "delete" if verbs[-1] == "truncate" else "read"
        elif word in _CLAUSES:
            in_tables[-1] = False


def _aliased(words: list[str], position: int) -> int:
    """T-SQL's `UPDATE u ... FROM users u` names its table further on."""
    for later in range(position + 1, len(words) - 2):
        if words[later] in ("from", "join") and words[position] in words[later + 2 : later + 4]:
            return later + 1
    return position
