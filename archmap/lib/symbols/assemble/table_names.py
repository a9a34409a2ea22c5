"""A table goes by its bare name, and gains its schema only where two would collide."""

from collections.abc import Iterable

from archmap.lib.model.findings import Defined, Finding, Migrated, Used

_DEFAULT_SCHEMAS = frozenset({"public", "dbo", "main"})


class TableNames:
    def __init__(self, findings: Iterable[Finding]) -> None:
        named: dict[str, set[str]] = {}
        defined: dict[tuple[str, str], set[str]] = {}  # by name and technology
        for finding in findings:
            if type(finding) is Defined:
                name, schema, technology = finding.name, finding.schema, finding.technology
            elif type(finding) is Migrated and finding.change.action == "create":
                name, schema, technology = finding.change.table, finding.change.schema, finding.technology
            elif type(finding) is Used:
                name, schema, technology = finding.store, finding.schema, ""
            else:
                continue
            if schema:
                named.setdefault(name.lower(), set()).add(schema.lower())
            if technology:
                own = "" if schema.lower() in _DEFAULT_SCHEMAS else schema.lower()
                defined.setdefault((name.lower(), technology), set()).add(own)
        # A model without a schema may well mean the table that SQL puts in one, through a search path.
        twice = {name for (name, _), schemas in defined.items() if len(schemas) > 1}
        self._schemas = {name: schemas for name, schemas in named.items() if len(schemas) > 1 or name in twice}

    def of(self, name: str, schema: str) -> str:
        schemas = self._schemas.get(name.lower())
        schema = (schema or min(schemas & _DEFAULT_SCHEMAS, default="")) if schemas else ""
        return f"{schema}.{name}" if schema else name
