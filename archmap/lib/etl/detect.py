"""Whether a project is an ETL project, and which folders hold its pipeline."""

from archmap.lib.model.manifest import Manifest
from archmap.lib.model.paths import folder_of, folders_above, joined, name_of
from archmap.lib.model.regexes import lazy

CONFIG_FOLDER = "etl_config"
_FOREIGN_CODE = lazy(
    r"(?i)(?:\.(?:(?:ba|z)?sh|ps1|bat|cmd|ipynb|r|rmd|qmd|rb|go|java|scala|kt|rs|cs|jl|tf|smk|nf|mk)"
    r"|(?:^|/)(?:make|snake|just|jenkins)file)$"
)


def is_foreign_code(path: str) -> bool:
    """A watched file that can read YAML."""
    return _FOREIGN_CODE.search(path) is not None


def etl_folders(manifest: Manifest, setting: tuple[str, ...] | bool, *, has_registry: bool) -> tuple[str, ...]:
    """Empty when it is not one; "" is the whole project."""
    if setting is False:
        return ()
    if setting is not True and setting:
        return tuple(sorted({joined("", folder.replace("\\", "/").strip("/")) for folder in setting}))
    paths = (path for path, source in manifest.files.items() if source.role == "business" and "etl" in path.lower())
    folders = {folder for path in paths for folder in folders_above(path)}
    named = {folder for folder in folders if name_of(folder).lower() == "etl"}
    beside = {folder_of(folder) for folder in folders if name_of(folder).lower() == CONFIG_FOLDER}
    return tuple(sorted(named or beside or ([""] if has_registry else [])))


def is_in_any(path: str, folders: tuple[str, ...]) -> bool:
    return path in folders or any(folder in folders for folder in folders_above(path))
