"""Reads archmap.yaml, and checks the project and output folders before anything is written."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from unicodedata import normalize

from msgspec import ValidationError, convert

from archmap.lib.model.index import LAYERS, EntryKind
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import (
    N_,
    InputError,
    Malformed,
    Message,
    Problem,
    did_you_mean,
    repetitions,
    system_cause,
)
from archmap.lib.model.regexes import lazy
from archmap.lib.model.settings import REGISTRY_STEM, SETTINGS_FILE, Settings
from archmap.lib.model.written_paths import ELSEWHERE
from archmap.lib.source.policies import read_policies
from archmap.lib.source.setting_paths import checked, with_plain_paths
from archmap.lib.source.text import read_text

OVERRIDABLE = ("output", "language", "embedder")
_LISTS = ("include", "exclude", "tests", "modules", "source_roots", "etl", "always_run", "inert")
_EXAMPLES = {
    "output": "docs/map",
    "embedder": "hash",
    "aliases": '{"@ui": web/src/ui}',
    "layers": "{Engine: [src/rules/]}",
    "triggers": "{locales/: [tests/i18n/]}",
}
_LANGUAGE_SET = lazy(r"""(?m)^[^#\n]*\blanguage["']?\s*:\s*["']?(\w+)""")  # the file may not parse
_OTHER_OUTPUT = Message(N_("Choose another with --output, or with `output` in archmap.yaml."))


def project_folder(path: Path) -> Path:
    if not os.path.exists(path):
        raise InputError(N_("{path} does not exist. Give the path of the project's folder."), path=path)
    if not path.is_dir():
        raise InputError(N_("{path} is a file. Give the path of the project's folder."), path=path)
    if not os.access(path, os.R_OK | os.X_OK):
        raise InputError(N_("{path} cannot be read. Check its permissions."), path=path)
    return path.resolve()


def load_settings(
    root: Path, options: Mapping[str, str | None], working_folder: Path
) -> tuple[Settings, list[Problem]]:
    """Options win over the environment, which wins over the file."""
    values, problems = _read_file(root)
    for key in OVERRIDABLE:
        if value := options.get(key) or os.environ.get(f"ARCHMAP_{key.upper()}"):
            # A path typed in a shell is relative to the shell; one in the file, to the project.
            values[key] = str(working_folder / os.path.expanduser(value)) if key == "output" else value
    language = values["language"] = str(values.get("language", "en")).lower()
    if language not in ("en", "fr"):
        raise InputError(N_("The language '{language}' is not offered. Choose en or fr."), language=language)
    try:
        return with_plain_paths(convert(values, Settings), root), problems
    except ValidationError as error:
        key = "".join(re.findall(r"`\$\.(\w+)", str(error))[-1:])
        text = N_(
            "archmap.yaml: `{key}` has a value of the wrong kind. Write it as in `{key}: {example}`, "
            "with quotes around a name that reads as a number, a date, yes or no."
        )
        raise InputError(text, key=key, example=_EXAMPLES.get(key, "[src/old/]")) from error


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


def _file_names(root: Path) -> list[str]:
    named = (name for name in os.listdir(root) if name.lower() in (SETTINGS_FILE, "archmap.yml"))
    return sorted(name for name in named if (root / name).is_file())


def _read_file(root: Path) -> tuple[dict[str, Any], list[Problem]]:
    if not (names := _file_names(root)):
        return {}, []
    from archmap.lib.model import yaml_text

    try:
        text = read_text(root / names[0]).content
        loaded = yaml_text.load(text)
    except (OSError, Malformed) as error:
        cause = system_cause(error) if isinstance(error, OSError) else error
        raise InputError(N_("{name} cannot be read: {cause}. Correct it."), name=names[0], cause=cause) from error
    problems = repetitions(names[0], yaml_text.repeated_keys(text))
    unread = N_("is not read, since another file holds the settings")
    problems += (Problem("repeated-key", unread, name, detail=names[0]) for name in names[1:])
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
        spelled = [_layer(str(name)) for name in layers]
        problems += repetitions(names[0], [(name, 0) for name in sorted(set(spelled)) if spelled.count(name) > 1])
    if isinstance(entries := values.get("entry_points"), dict):
        values["entry_points"] = {_entry_kind(str(kind)): _as_list(names or []) for kind, names in entries.items()}
    if isinstance(triggers := values.get("triggers"), dict):
        values["triggers"] = {str(files): _as_list(tests or []) for files, tests in triggers.items()}
    if "policies" in values:
        values["policies"] = read_policies(values["policies"], root)
    if isinstance(output := values.get("output"), str):
        values["output"] = _output(checked(output), root)
    return values, problems


def _output(written: str, root: Path) -> str:
    path = written.strip().replace("\\", "/")
    if ELSEWHERE.match(path):
        text = N_("archmap.yaml: `output` is {path}. Write it relative to the project's folder, or use --output.")
        raise InputError(text, path=written)
    return path if os.path.exists(root / path) else normalize("NFC", path)


def _as_list(value: object) -> object:
    if isinstance(value, list):
        return [item for item in value if item is not None]
    return [value] if isinstance(value, str) else value


def _entry_kind(kind: str) -> str:
    if kind not in (known := get_args(EntryKind)):
        text = N_("archmap.yaml: unknown kind of entry point '{kind}'.{hint} The kinds are: {known}.")
        raise InputError(text, kind=kind, hint=did_you_mean(kind, known), known=", ".join(known))
    return kind


def _layer(name: str) -> str:
    if name.capitalize() not in LAYERS:
        raise InputError(
            N_("archmap.yaml: unknown layer '{name}'. The layers are: {known}."), name=name, known=", ".join(LAYERS)
        )
    return name.capitalize()
