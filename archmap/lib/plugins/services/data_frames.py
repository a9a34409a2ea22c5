"""The tables and folders that data frames are read from and written to: pandas, Polars and Spark."""

from archmap.lib.evaluate.api import Frame, Made, Rules, Value, links, name_of, package_of, text, texts
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.services.store_uses import operations

rules = Rules()

_TABLE_METHODS = operations(
    read="read_sql_table table",
    write="to_sql to_gbq to_postgis write_database saveAsTable insertInto writeTo toTable",
)
_TABLE_KEYWORDS = ("name", "table_name", "tableName", "destination_table")
_FORMATS = ("csv", "json", "parquet", "orc", "text", "load", "save")
_SIDES: dict[str, Operation] = {"read": "read", "readStream": "read", "write": "write", "writeStream": "write"}


@rules.on_call(*_TABLE_METHODS)
def _table(at: Frame, call: Made) -> Value:
    method = name_of(call)
    is_spark = package_of(call) == "pyspark" or any("spark" in name_of(link).lower() for link in links(call))
    if method == "table" and not is_spark:  # elsewhere, it means other things
        return None
    for spelled in texts(call.argument(0, *_TABLE_KEYWORDS)):
        schema, _, name = spelled.rpartition(".")
        schema = schema.rpartition(".")[2] or text(call.keyword("schema"))
        if any(map(str.isalnum, name)):
            at.note(Used(name, _TABLE_METHODS[method], "table", "SQL", schema="" if HOLE in schema else schema))
    return None


@rules.on_call(*_FORMATS)
def _folder(at: Frame, call: Made) -> Value:
    """`spark.read.option(...).csv(path)`, whose path is often a folder."""
    operation = next((_SIDES[name_of(link)] for link in links(call) if name_of(link) in _SIDES), None)
    is_property = not any(type(link) is Made and name_of(link) in _SIDES for link in links(call))
    for path in texts(call.argument(0, "path")) if operation and is_property else ():
        if operation and any(map(str.isalnum, path)):
            at.note(Used(path.lstrip(f"{HOLE}./").rstrip("/*"), operation, "file", "Spark"))
    return None
