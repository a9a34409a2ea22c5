"""Which columns each column of a statement's result is computed from, as far as sqlglot can trace it."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.lineage import Node, lineage
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy
from archmap.lib.sql.statements import dialects

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_UNKNOWN = "__unknown__"  # stands for a part that is only known at run time
_WAREHOUSES = ("duckdb", "snowflake", "bigquery", "spark")
_PLACEHOLDER = lazy(rf"(?:{HOLE}|%(?:\(\w+\))?s\b|\{{\{{[^{{}}]*\}}\}})+")
_LONGEST = 200_000  # characters


class Column(NamedTuple):
    """Names are in lower case."""

    sources: frozenset[tuple[str, str]]  # tables and their columns
    is_complete: bool


class Traced(NamedTuple):
    columns: dict[str, Column]
    passes_on: tuple[str, ...] = ()  # the tables, of unknown columns, that a `*` in the result stands for
    is_complete: bool = True  # False when the result may have other columns too


_NOTHING, _LOST = Column(frozenset(), True), Column(frozenset(), False)
UNTRACED = Traced({}, (), is_complete=False)


def trace(statement: str, columns_of: Callable[[str], Sequence[str]], own: Sequence[str]) -> Traced:
    """`columns_of` gives all of a table's columns or none. `own` are those that an INSERT fills when it names none."""
    text = _PLACEHOLDER.sub(_UNKNOWN, statement)
    for dialect in (*dialects(text), *_WAREHOUSES) if len(text) < _LONGEST else ():
        try:
            parsed = sqlglot.parse_one(text, read=dialect)
            query = parsed.expression if isinstance(parsed, exp.Create | exp.Insert) else parsed
            if isinstance(query, exp.Query):
                return _traced(parsed, query, columns_of, own)
        except (sqlglot.errors.SqlglotError, RecursionError, AssertionError, AttributeError, LookupError, ValueError):
            continue  # its optimiser meets trees that it does not expect
    return UNTRACED


def _traced(parsed: Any, query: Any, columns_of: Callable[[str], Sequence[str]], own: Sequence[str]) -> Traced:
    for identifier in parsed.find_all(exp.Identifier):
        identifier.set("this", identifier.name.lower())
    for table in query.find_all(exp.Table):
        table.set("db", None)
        table.set("catalog", None)
    names = {table.name for table in query.find_all(exp.Table)}
    tracer = _Tracer(query.unnest().copy(), {name: columns_of(name) for name in names})
    outputs, passed = tracer.outputs(tracer.query)
    listed = parsed.this.expressions if isinstance(parsed.this, exp.Schema) else []
    targets = [column.name for column in listed] or (list(own) if isinstance(parsed, exp.Insert) else outputs)
    if targets is not outputs and (passed or len(targets) < len(outputs)):
        return UNTRACED
    found = {target: tracer.column(tracer.query, output) for target, output in zip(targets, outputs, strict=False)}
    is_cut = found.pop(_UNKNOWN, None) is not None or not all(map(_is_known, passed))
    return Traced(found, tuple(filter(_is_known, passed)), not is_cut)


def _is_known(name: str) -> bool:
    return bool(name) and _UNKNOWN not in name


class _Tracer:
    """sqlglot stops at a `*` over a table of unknown columns. It is asked again of what that `*` selects from."""

    def __init__(self, query: Any, tables: Mapping[str, Sequence[str]]) -> None:
        self._schema = {name: dict.fromkeys(known, "unknown") for name, known in tables.items() if known}
        self.query = qualify(query, schema=dict(self._schema), validate_qualify_columns=False, identify=False)
        self._scopes = {id(scope.expression): scope for scope in traverse_scope(self.query)}
        self._columns: dict[tuple[int, str], Column] = {}

    def outputs(self, source: Any) -> tuple[list[str], list[str]]:
        """The columns that it is known to have, and the tables whose unknown columns it has too."""
        if isinstance(source, exp.Table):
            return ([*self._schema[source.name]], []) if source.name in self._schema else ([], [source.name])
        if id(source) not in self._scopes:
            return [], [""]
        parts = [self.outputs(inner) for inner in self._starred(source)]
        named = [] if isinstance(source, exp.SetOperation) and parts else source.named_selects
        names = dict.fromkeys(name for part in (named, *(known for known, _ in parts)) for name in part if name != "*")
        return list(names), sorted({table for _, passed in parts for table in passed})

    def _starred(self, query: Any) -> list[Any]:
        if isinstance(query, exp.SetOperation):
            return [query.left.unnest(), query.right.unnest()] if query.is_star else []
        owners = {getattr(select, "table", "") for select in query.selects if select.is_star}
        return [source for name, source in self._sources(query).items() if owners & {"", name}]

    def _sources(self, query: Any) -> dict[str, Any]:
        selected = self._scopes[id(query)].selected_sources if id(query) in self._scopes else {}
        return {name: s.expression if isinstance(s, Scope) else s for name, (_, s) in selected.items()}

    def column(self, source: Any, name: str) -> Column:
        if isinstance(source, exp.Table):
            return (
                Column(frozenset({(source.name, name)}), True) if _is_known(source.name) and _is_known(name) else _LOST
            )
        if (id(source), name) not in self._columns and id(source) in self._scopes:
            self._columns[id(source), name] = _NOTHING  # for a recursive query
            self._columns[id(source), name] = self._of_query(source, name)
        return self._columns.get((id(source), name), _LOST)

    def _of_query(self, query: Any, name: str) -> Column:
        inner, is_union = self._starred(query), isinstance(query, exp.SetOperation)
        if is_union and inner:
            return _joined(self.column(side, name) for side in inner)
        if name in query.named_selects:
            options: dict[str, Any] = {"scope": self._scopes[id(query)], "trim_selects": False}
            return self._of_node(lineage(exp.column(name, quoted=True), query, dict(self._schema), **options), query)
        return self._among(inner, name)

    def _among(self, sources: list[Any], name: str) -> Column:
        """From the one source that has the column, or else the only one that may."""
        holders = [s for s in sources if name in self.outputs(s)[0]] or [s for s in sources if self.outputs(s)[1]]
        return self.column(holders[0], name) if len(holders) == 1 else _LOST

    def _of_node(self, node: Node, query: Any) -> Column:
        name = node.name.rpartition(".")[2].strip('"')
        if isinstance(node.expression, exp.Table):
            return self.column(node.expression, name)
        if node.expression.is_star and not isinstance(node.expression, exp.Query):
            return _LOST if name.isdigit() else self.column(node.source, name)
        if isinstance(node.expression, exp.Placeholder):
            return self._among(list(self._sources(query).values()), name) if "." not in node.name else _LOST
        return _joined(self._of_node(inner, node.source) for inner in node.downstream)


def _joined(columns: Iterable[Column]) -> Column:
    parts = list(columns)
    return Column(frozenset(s for part in parts for s in part.sources), all(part.is_complete for part in parts))
