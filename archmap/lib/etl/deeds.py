"""What a function does to data, as far as its own calls and queries tell. It counts before its name."""

import re
from collections.abc import Iterator
from functools import cached_property

from archmap.lib.model.code import Call, Const, Function, Return, spelled, walk
from archmap.lib.model.syntax import last_name

_WRITING_CALL = re.compile(
    r"(?i)(?:upsert\w*|insert(?:_?many|_?one|_rows\w*)|bulk\w*|executemany|execute_(?:values|batch)|copy_(?:expert|from)"
    r"|to_(?:sql|csv|parquet|excel|gbq)|put_object|upload_\w+|add_(?:documents|texts|all)|save_?as_?table|commit"
    r"|(?:write|sink)_(?:csv|parquet|delta|database|pandas)|load_table_from_\w+)"
)
_WRITING_QUERY = re.compile(
    r"(?m)^\s*(?:MERGE|CREATE)\s*\(\w*[:)]|^\s*(?:INSERT|MERGE)\s+INTO\b|^\s*COPY\s+\S+\s+FROM\b"
)
_READING_CALL = re.compile(
    r"read\w*|open|r?glob|listdir|iterdir|walk|fetch\w*|\w+Reader|(?:Py|Text|Directory)\w*Loader|scan_\w+|load_dataset"
)
_EMBEDDING_CALL = re.compile(r"embed_?(?:documents|content|query|Documents|Many)")
_DELETING_CALL = re.compile(
    r"(?i)(?:delete|drop|recreate|reset)_?(?:collection|table|index|database|dataset|schema|bucket|objects?|blobs?|all"
    r"|many|by_?query|partitions?)|flush(?:db|all)"
)
_DELETING_QUERY = re.compile(
    r"(?s)\bDETACH\s+DELETE\b|\bMATCH\s*\(.*\bDELETE\b|\A\s*(?:DELETE\s+FROM|TRUNCATE|DROP\s+(?:TABLE|SCHEMA|DATABASE))\s"
)
_REMOVING_CALL = re.compile(r"rmtree|rimraf|rmSync|emptyDir(?:Sync)?")
_SCRATCH = re.compile(r"(?i)te?mp|cache|scratch|work_?dir")


class Deeds:
    def __init__(self, node: Function) -> None:
        self._node = node
        self._parts = list(walk(*node.body))
        self._called = {last_name(part) for part in self._parts if isinstance(part, Call)}

    @cached_property
    def writes(self) -> bool:
        texts = (part.value for part in self._parts if isinstance(part, Const) and isinstance(part.value, str))
        return any(map(_WRITING_CALL.fullmatch, self._called)) or any(map(_WRITING_QUERY.search, texts))

    @property
    def reads(self) -> bool:
        return any(map(_READING_CALL.fullmatch, self._called))

    @property
    def embeds(self) -> bool:
        return any(map(_EMBEDDING_CALL.fullmatch, self._called))

    @property
    def returns(self) -> bool:
        results = (part.value for part in self._parts if isinstance(part, Return))
        return any(result is not None and not isinstance(result, Const) for result in results)

    def deletions(self) -> Iterator[tuple[int, str]]:
        """From a database or a bucket: each line, and the words that do it."""
        line = self._node.line
        for part in self._parts:
            line = getattr(part, "line", 0) or line
            if isinstance(part, Call) and _DELETING_CALL.fullmatch(last_name(part)):
                yield line, last_name(part)
            elif isinstance(part, Const) and (found := _DELETING_QUERY.search(str(part.value))):
                yield line, "MATCH … DELETE" if found[0].startswith("MATCH") else " ".join(found[0].split())

    def removals(self) -> Iterator[tuple[int, str]]:
        """Of folders, other than the step's own scratch space."""
        for call in (part for part in self._parts if isinstance(part, Call)):
            if _REMOVING_CALL.fullmatch(last_name(call)) and not _SCRATCH.search(" ".join(map(spelled, call.args))):
                yield call.line, last_name(call)
