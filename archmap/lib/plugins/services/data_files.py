"""Files of data that code reads and writes, where their name can be told."""

from archmap.lib.evaluate.api import PYTHON, Either, Frame, Made, Rules, Value, name_of, package_of, text, texts
from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.services.store_uses import operations, use

rules = Rules()

_METHODS = operations(
    read="read_csv read_json read_parquet read_excel read_feather read_pickle read_table read_hdf read_xml read_ndjson "
    "scan_csv scan_parquet load_workbook loadtxt genfromtxt readFile readFileSync createReadStream readJson "
    "readJsonSync read_text read_bytes load",
    write="to_csv to_json to_parquet to_excel to_feather to_pickle to_hdf write_csv write_parquet write_json "
    "ExcelWriter savetxt savez savez_compressed writeFile writeFileSync appendFile appendFileSync createWriteStream "
    "writeJson writeJsonSync outputFile write_text write_bytes save dump",
)
_PATH_KEYWORDS = ("file", "filename", "path", "path_or_buf", "filepath_or_buffer", "io", "source")
_DATA_FILE = lazy(
    r"(?i)\.(?:[ct]sv|json|jsonl|ndjson|geojson|xml|txt|dat|parquet|feather|arrow|avro|orc|xlsx?|ods|pkl|pickle|joblib"
    r"|np[yz]|h5|hdf5)(?:\.(?:gz|bz2|xz|zip|zst))?$"
)
_NOT_DATA = lazy(
    r"(?i)(?:^|/)(?:templates?/|(?:readme|license|changelog|changes|version|requirements|robots|package|[tj]sconfig)"
    r"(?:[.-][^/]*)?\.\w+$)|^https?:|\n"
)
_BUCKET = lazy(r"(s3a?|gs)://([^/]+)")
_UNKNOWN_START = lazy(rf"^(?:[{HOLE}.]*/)+(?<!^/)")


@rules.on_call(*_METHODS)
def _method(at: Frame, call: Made) -> Value:
    method = name_of(call)
    if method in ("load", "save", "dump") and package_of(call) not in ("numpy", "joblib", "torch"):
        return None
    is_second = method == "dump" or (method == "save" and package_of(call) == "torch")
    is_on_path = method.endswith(("_text", "_bytes"))
    _note(at, call.receiver if is_on_path else call.argument(int(is_second), *_PATH_KEYWORDS), _METHODS[method])
    return None


@rules.on_call("open")
def _open(at: Frame, call: Made) -> Value:
    is_on_path = isinstance(call.receiver, str | Either)
    if is_on_path or (at.language is PYTHON and call.receiver is None and package_of(call) != "webbrowser"):
        mode = text(call.argument(0 if is_on_path else 1, "mode"))
        path = call.receiver if is_on_path else call.argument(0, *_PATH_KEYWORDS)
        _note(at, path, "read" if set(mode).isdisjoint("wax+") else "write")
    return None


def _note(at: Frame, path: Value, operation: Operation) -> None:
    for spelled in texts(path):
        name = _UNKNOWN_START.sub("", spelled)
        if bucket := _BUCKET.match(name):
            use(at, bucket[2], operation, "object", "Google Cloud Storage" if bucket[1] == "gs" else "S3")
        elif (suffix := _DATA_FILE.search(name)) and not _NOT_DATA.search(name) and _has_word(name[: suffix.start()]):
            use(at, name, operation, "file", suffix[0].split(".")[1].upper())


def _has_word(stem: str) -> bool:
    return any(map(str.isalnum, stem))
