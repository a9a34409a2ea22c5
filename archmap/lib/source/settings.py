"""Reads archmap.yaml, and checks the project and output folders before anything is written."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import ValidationError, convert

from archmap.lib.model.index import LAYERS
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import joined
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import N_, InputError, Problem, did_you_mean
from archmap.lib.model.settings import REGISTRY_STEM, SETTINGS_FILE, Settings
from archmap.lib.source.text import read_text

OVERRIDABLE = ("output", "language", "embedder")
_LISTS = ("include", "exclude", "tests", "modules", "source_roots", "etl", "always_run", "inert")
_OTHER_OUTPUT = f"Choose another with --output, or with `output` in {SETTINGS_FILE}."


def project_folder(path: Path) -> Path:
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist. Give the path of the project's folder.")
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give the path of the project's folder.")
    if not os.access(path, os.R_OK | os.X_OK):
        raise InputError(f"{path} cannot be read. Check its permissions.")
    return path.resolve()


def load_settings(root: Path, options: Mapping[str, str | None], working_folder: Path) -> Settings:
    """Options win over the environment, which wins over the file."""
    values = _read_file(root)
    for key in OVERRIDABLE:
        if value := options.get(key) or os.environ.get(f"ARCHMAP_{key.upper()}"):
            # A path typed in a shell is relative to the shell; one in the file, to the project.
            values[key] = str(working_folder / os.path.expanduser(value)) if key == "output" else value
    language = values["language"] = str(values.get("language", "en")).lower()
    if language not in ("en", "fr"):
        raise InputError(f"The language '{language}' is not offered. Choose en or fr.")
    try:
        return convert(values, Settings)
    except ValidationError as error:
        raise InputError(f"{SETTINGS_FILE}: {str(error).replace('$.', '')}. Correct that setting.") from error


def output_folder(root: Path, settings: Settings, *, must_be_writable: bool) -> Path:
    output = (root / settings.output).resolve()
    if not Path(settings.output).is_absolute() and not output.is_relative_to(root):
        raise InputError(
            f"The output folder '{settings.output}' leads out of the project, to {output}. "
            "To write there, name it with --output."
        )
    if root.is_relative_to(output):
        raise InputError(f"The output folder {output} would hold the project itself. {_OTHER_OUTPUT}")
    nearest = next(path for path in (output, *output.parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise InputError(f"The output folder cannot be made, since {nearest} is a file. {_OTHER_OUTPUT}")
    if must_be_writable and not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"The output folder cannot be written, since {nearest} is read-only. {_OTHER_OUTPUT}")
    for folder, _, names in os.walk(output):
        for name in sorted(names):
            if language_of(name) and Path(name).stem.lower() != REGISTRY_STEM:
                raise InputError(f"The output folder holds source code ({Path(folder, name)}). {_OTHER_OUTPUT}")
    return output


def misplaced_settings(settings: Settings, paths: Collection[str]) -> Iterator[Problem]:
    """Settings that name a place where no file is tracked."""
    layered = (place for places in settings.layers.values() for place in places if "/" in place and "*" not in place)
    for place in (*settings.modules, *settings.source_roots, *settings.aliases.values(), *layered):
        start = joined("", place.strip("/*"))
        if not any(f"/{start}" in f"/{path}" for path in paths):
            yield Problem("empty-setting", N_("names a place that holds no tracked file"), SETTINGS_FILE, detail=place)


def idle_selections(settings: Settings, tests: Collection[str], paths: Collection[str]) -> Iterator[Problem]:
    """Patterns that were meant to select tests, and select none."""
    for pattern in (*settings.always_run, *(test for listed in settings.triggers.values() for test in listed)):
        if not pattern.startswith("!") and not any(map(Patterns([pattern]), tests)):
            yield Problem("empty-setting", N_("has a pattern that matches no test"), SETTINGS_FILE, detail=pattern)
    for pattern in settings.triggers:
        if not any(map(Patterns([pattern]), paths)):
            yield Problem("empty-setting", N_("has a pattern that matches no file"), SETTINGS_FILE, detail=pattern)


def _read_file(root: Path) -> dict[str, Any]:
    names = sorted(name for name in os.listdir(root) if name.lower() in (SETTINGS_FILE, "archmap.yml"))
    if not names or not (root / names[0]).is_file():
        return {}
    import yaml

    try:
        loaded = yaml.safe_load(read_text(root / names[0]).content)
    except yaml.MarkedYAMLError as error:
        place = f"{names[0]}, line {error.problem_mark.line + 1}" if error.problem_mark else names[0]
        raise InputError(f"{place}: {error.problem}. A value that starts with * or @ needs quotes.") from error
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{names[0]} cannot be read: {' '.join(str(error).split())}. Correct it.") from error
    if not isinstance(loaded, dict | None):
        raise InputError(f"{names[0]} must hold `setting: value` lines, such as `exclude: [legacy/]`.")
    values = {}
    for key, value in (loaded or {}).items():
        if key not in Settings.__struct_fields__:
            hint = did_you_mean(str(key), Settings.__struct_fields__)
            known = ", ".join(Settings.__struct_fields__)
            raise InputError(f"{names[0]}: unknown setting '{key}'.{hint} The settings are: {known}.")
        if value not in (None, ""):
            values[key] = _as_list(value) if key in _LISTS else value
    if isinstance(layers := values.get("layers"), dict):
        values["layers"] = {_layer(str(name)): _as_list(paths or []) for name, paths in layers.items()}
    if isinstance(triggers := values.get("triggers"), dict):
        values["triggers"] = {str(files): _as_list(tests or []) for files, tests in triggers.items()}
    return values


def _as_list(value: object) -> object:
    if isinstance(value, list):
        return [item for item in value if item is not None]
    return [value] if isinstance(value, str) else value


def _layer(name: str) -> str:
    if name.capitalize() not in LAYERS:
        raise InputError(f"{SETTINGS_FILE}: unknown layer '{name}'. The layers are: {', '.join(LAYERS)}.")
    return name.capitalize()
