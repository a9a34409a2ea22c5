"""Reads archmap.yaml, and checks the project and output folders before anything is written."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import ValidationError, convert

from archmap.lib.model.index import LAYERS
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import joined
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import N_, InputError, Message, Problem, did_you_mean
from archmap.lib.model.settings import REGISTRY_STEM, SETTINGS_FILE, Settings
from archmap.lib.source.text import read_text

OVERRIDABLE = ("output", "language", "embedder")
_LISTS = ("include", "exclude", "tests", "modules", "source_roots", "etl", "always_run", "inert")
_LANGUAGE_SET = re.compile(r"""(?m)^[^#\n]*\blanguage["']?\s*:\s*["']?(\w+)""")  # the file may not parse
_OTHER_OUTPUT = Message(N_("Choose another with --output, or with `output` in archmap.yaml."))


def project_folder(path: Path) -> Path:
    if not os.path.exists(path):
        raise InputError(N_("{path} does not exist. Give the path of the project's folder."), path=path)
    if not path.is_dir():
        raise InputError(N_("{path} is a file. Give the path of the project's folder."), path=path)
    if not os.access(path, os.R_OK | os.X_OK):
        raise InputError(N_("{path} cannot be read. Check its permissions."), path=path)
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
        raise InputError(N_("The language '{language}' is not offered. Choose en or fr."), language=language)
    try:
        return convert(values, Settings)
    except ValidationError as error:
        raise InputError(
            N_("{name}: {cause}. Correct that setting."), name=SETTINGS_FILE, cause=str(error).replace("$.", "")
        ) from error


def language_asked(project: Path | None, option: str | None) -> str:
    """The language for a message that cannot wait for the settings to be valid."""
    language = option or os.environ.get("ARCHMAP_LANGUAGE")
    if not language and project:
        with suppress(OSError):
            for name in _file_names(project)[:1]:
                found = _LANGUAGE_SET.search(read_text(project / name).content)
                language = found and found[1]
    return "fr" if (language or "").lower() == "fr" else "en"


def output_folder(root: Path, settings: Settings, *, must_be_writable: bool) -> Path:
    output = (root / settings.output).resolve()
    if not Path(settings.output).is_absolute() and not output.is_relative_to(root):
        raise InputError(
            N_(
                "The output folder '{name}' leads out of the project, to {output}. "
                "To write there, name it with --output."
            ),
            name=settings.output,
            output=output,
        )
    if root.is_relative_to(output):
        raise InputError(
            N_("The output folder {path} would hold the project itself. {remedy}"), path=output, remedy=_OTHER_OUTPUT
        )
    nearest = next(path for path in (output, *output.parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise InputError(
            N_("The output folder cannot be made, since {path} is a file. {remedy}"), path=nearest, remedy=_OTHER_OUTPUT
        )
    if must_be_writable and not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(
            N_("The output folder cannot be written, since {path} is read-only. {remedy}"),
            path=nearest,
            remedy=_OTHER_OUTPUT,
        )
    for folder, _, names in os.walk(output):
        for name in sorted(names):
            if language_of(name) and Path(name).stem.lower() != REGISTRY_STEM:
                raise InputError(
                    N_("The output folder holds source code ({path}). {remedy}"),
                    path=Path(folder, name),
                    remedy=_OTHER_OUTPUT,
                )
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


def _file_names(root: Path) -> list[str]:
    named = (name for name in os.listdir(root) if name.lower() in (SETTINGS_FILE, "archmap.yml"))
    return sorted(name for name in named if (root / name).is_file())


def _read_file(root: Path) -> dict[str, Any]:
    if not (names := _file_names(root)):
        return {}
    import yaml

    try:
        loaded = yaml.safe_load(read_text(root / names[0]).content)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            N_("{name}, line {line}: {cause}. A value that starts with * or @ needs quotes."),
            name=names[0],
            line=line,
            cause=error.problem,
        ) from error
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(
            N_("{name} cannot be read: {cause}. Correct it."), name=names[0], cause=" ".join(str(error).split())
        ) from error
    if not isinstance(loaded, dict | None):
        raise InputError(N_("{name} must hold `setting: value` lines, such as `exclude: [legacy/]`."), name=names[0])
    values = {}
    for key, value in (loaded or {}).items():
        if key not in Settings.__struct_fields__:
            hint = did_you_mean(str(key), Settings.__struct_fields__)
            known = ", ".join(Settings.__struct_fields__)
            raise InputError(
                N_("{name}: unknown setting '{key}'.{hint} The settings are: {known}."),
                name=names[0],
                key=key,
                hint=hint,
                known=known,
            )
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
        raise InputError(
            N_("archmap.yaml: unknown layer '{name}'. The layers are: {known}."), name=name, known=", ".join(LAYERS)
        )
    return name.capitalize()
