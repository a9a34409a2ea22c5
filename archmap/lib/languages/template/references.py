"""What a text names by convention: templates in their engines' syntax, fixtures, migrations, and files in settings."""

import re
from collections.abc import Iterator

from archmap.lib.model.facts import HOLE, OWN_FILE, SOME_ROOT, Reference, ReferenceKind
from archmap.lib.model.file_kinds import is_editor_setting, is_prose, is_template
from archmap.lib.model.lines import with_lines
from archmap.lib.model.paths import name_of
from archmap.lib.model.regexes import lazy, offsets_of

MAX_WATCHED_CHARACTERS = 500_000  # a larger file is data, which names nothing
_QUOTED = r"""["']([^"'\n]+)["']"""
_WORD = lazy(_QUOTED)

_TAG = lazy(r"\{%[-+]?\s*(\w+)(.{0,1000}?)%\}", re.S)  # Django, Jinja, Nunjucks, Twig, Liquid
_INCLUDING_TAGS = ("extends", "include", "import", "from", "embed", "render", "layout", "use", "component")
_OPERAND = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.]+)"""
_CONCATENATION = lazy(rf"{_OPERAND}(?:\s*(?:\|\s*add:|[~+])\s*{_OPERAND})*")
_INCLUDES = (
    lazy(r"(?m)^\s*(?:extends|include)(?::[\w-]+)? +([\w./-]+)\s*$"),  # Pug
    lazy(r"""\b(?:include|includeAsync|layout|partial|component)\(\s*(["'`][^,)\n]+)"""),  # EJS, Eta, Edge
    lazy(r"<%[-=_]?\s*include +([\w./-]+)"),  # EJS before 3
    lazy(r"""\{\{[~#]*(?:>|!?<|extend ) *["']?([\w./-]+)"""),  # Handlebars, Mustache
)
_CODE_IN_TEMPLATE = lazy(r"\{\{.{0,1000}?\}\}|\{%.{0,1000}?%\}|<%.{0,1000}?%>|[#!$]\{[^}\n]*\}", re.S)
_ASSET = lazy(r"""(?<!<a href=)["'(]([\w@~./-]*[\w-]\.[A-Za-z]\w*)(?:[?#][^"')\s]*)?["')]""")
_STYLE_IMPORT = lazy(rf"@(?:import|use|forward|require)\s+(?:\(\w+\)\s*)?{_QUOTED}")
_STYLE = lazy(r".*\.(?:s?css|sass|less|styl|pcss)")
_SCRIPT = lazy(r".*\.(?:[cm]?[jt]sx?|vue|svelte|astro|mdx|py|graphql|gql|proto)")
_SETTINGS = lazy(r".*\.(?:json[c5]?|toml|ini|cfg|conf|xml|properties|ya?ml)|\.\w+rc|\.env.*")
_SHELL = lazy(r".*\.(?:sh|bash|bat|ps1)")
_LAUNCHER = lazy(r"(?i)(?:GNU)?makefile|justfile|procfile|.*dockerfile.*|package\.json|tox\.ini|pyproject\.toml")
_LISTS_FILES = lazy(r"node_modules/|(?:lock|[tj]sconfig[^/]*)\.\w+$")  # without using them
_TOKEN = lazy(r"(?<![\w./:@-])[\w.@/*-]*[\w*][./:][\w./:*-]+")
_FOLDER_SETTING = lazy(
    r"""(?i)(?:dir|directory|folder|locations?|paths?)["']?\s*[:=]\s*["']?(?:%\(here\)s/)?([\w./-]+)["',]*$""", re.M
)
_COMMAND = lazy(
    r"""\b(?:python[\d.]*|node(?:mon)?|tsx|ts-node|bun|[gu]+[nv]icorn|streamlit)["', ]+"""
    r"""(?:(?:run|watch|-[\w=-]+)["', ]+)*([\w./:-]+)"""
)

_FIXTURES = lazy(r"""fixtures *= *[\[(]([^\])]*)|loaddata["'],([^)]*)|\.fixture\(([^,)]*)|fixture: ([^,}\n]*)""")
_APPLIES_MIGRATIONS = lazy(
    r"""command\.(?:up|down)grade\(|alembic["', ]+(?:up|down)grade|(?:flask_migrate|pytest_alembic)\b|db:migrate"""
    r"""|migrate\.(?:latest|up)\(|runMigrations\(|migrationsRun|prisma["', ]+migrate|new Umzug\(|migrateToLatest\("""
)
# What a match of each pattern starts with.
_FIXTURE_STARTS = ("fixture", ".fixture(", "loaddata")
_MIGRATION_STARTS = (
    "command.", "alembic", "flask_migrate", "pytest_alembic", "db:migrate", "migrat", "runMigrations", "prisma",
    "new Umzug",
)  # fmt: skip
_HELPER_STARTS = ("template_", "filters[", "globals[", "register", "addFilter", "addGlobal")
_MIGRATION_FOLDERS = ("migrations", "migration", "alembic")
_DEFINES_HELPER = lazy(
    r"""template_(?:filter|global|test)\((?:(?:name=)?["'](\w+)|\)\s+(?:async )?def (\w+))"""
    r"""|(?:filters|globals)\[["'](\w+)["']\] *=|(?:registerHelper|addFilter|addGlobal|registerFilter)\(["'](\w+)"""
)


def conventions_in_code(text: str) -> Iterator[Reference]:
    if "{%" in text:
        yield from _tags(text)
    for line, match in _found(_FIXTURES, text, _FIXTURE_STARTS, ("fixture", "loaddata")):
        names = _WORD.findall(match[match.lastindex or 0])
        yield from (Reference(f"fixtures/{name}", line) for name in names)
    for line, _ in _found(_APPLIES_MIGRATIONS, text, _MIGRATION_STARTS, ("igrat", "grade", "lembic", "Umzug")):
        yield from (Reference(f"{SOME_ROOT}/{folder}/**", line) for folder in _MIGRATION_FOLDERS)
    for line, match in _found(_DEFINES_HELPER, text, _HELPER_STARTS, ("template_", "ilter", "lobal", "Helper")):
        yield Reference(match[match.lastindex or 0], line, "defines-helper")


def _found(
    pattern: re.Pattern[str], text: str, starts: tuple[str, ...], hints: tuple[str, ...]
) -> Iterator[tuple[int, re.Match[str]]]:
    """Most texts hold none of the hints, which are fewer than the starts."""
    has_hint = any(hint in text for hint in hints)
    return with_lines(pattern, text, offsets_of(starts, text) if has_hint else ())


def may_refer(path: str) -> bool:
    """Whether a watched file is of a kind that can name others."""
    kinds = (_STYLE, _SCRIPT, _SETTINGS, _SHELL, _LAUNCHER)
    is_known = is_template(path) or any(kind.fullmatch(name_of(path)) for kind in kinds)
    return is_known and not (is_prose(path) or is_editor_setting(path) or _LISTS_FILES.search(path))


def watched_references(path: str, text: str) -> list[Reference]:
    name = name_of(path)
    found: list[Reference] = []
    if len(text) > MAX_WATCHED_CHARACTERS:
        return found
    if is_template(path):
        found += (*_tags(text), *_all(_ASSET, text, "path"))
        scripted = text if name.endswith((".pug", ".jade")) else " ".join(_CODE_IN_TEMPLATE.findall(text))
        found += (Reference(word, 0, "helper") for word in set(re.findall(r"[^\W\d]\w*", scripted)))
        found += (r for include in _INCLUDES for r in _all(include, text, "template"))
        if name == "index.html":  # where a bundler starts
            found += [Reference(reference.text, 0, "command") for reference in found if reference.kind == "path"]
    elif _STYLE.fullmatch(name):
        found += (*_all(_STYLE_IMPORT, text, "template"), *_all(_ASSET, text, "path"))
    elif _SCRIPT.fullmatch(name):
        spelled = (r.text for r in _all(_WORD, text, "path") if re.fullmatch(r"\S*[./]\S*\w", r.text))
        found += (Reference(f"{OWN_FILE}/../{word}" if word[0] == "." else word, 0, "string") for word in spelled)
    else:
        is_launcher = _LAUNCHER.fullmatch(name) or "/workflows/" in path
        if is_launcher or _SHELL.fullmatch(name):
            found += (Reference(_as_path(r.text), 0, "command") for r in _all(_COMMAND, text, "command"))
        if not is_launcher:
            found += (Reference(_as_path(token), 0, "string") for token in _TOKEN.findall(text))
            found += (Reference(f"{OWN_FILE}/../{folder}") for folder in _FOLDER_SETTING.findall(text))
    return sorted({Reference(reference.text, 0, reference.kind) for reference in found})


def _as_path(word: str) -> str:
    """`shop.jobs:run` and `shop.mail.Backend` stand for their modules."""
    module = re.fullmatch(r"([a-z_][\w.]*):[\w.]+|([a-z_]\w*(?:\.\w+)+)\.[A-Z]\w*", word)
    return (module[1] or module[2]).replace(".", "/") + ".py" if module else word


def _all(pattern: re.Pattern[str], text: str, kind: ReferenceKind) -> Iterator[Reference]:
    for match in pattern.finditer(text):
        spelled = match[match.lastindex or 0]
        is_expression = spelled[0] in "\"'`"
        for name in _spelled(re.sub(r"\$\{[^}]*\}", HOLE, spelled).replace("`", '"')) if is_expression else [spelled]:
            yield Reference(name, 0, kind)


def _tags(text: str) -> Iterator[Reference]:
    for line, match in with_lines(_TAG, text):
        tag, arguments = match[1], match[2].replace("\\", "")
        if tag == "load":
            for library in arguments.rpartition(" from ")[2].split():
                yield Reference(f"templatetags/{library.replace('.', '/')}.py", line)
        names = list(_spelled(arguments))
        for at, name in enumerate(names):
            if tag in _INCLUDING_TAGS and (not at or "." in name):
                yield Reference(name, line, "template")
            elif re.search(r"\S\.[A-Za-z]\w*$", name):
                yield Reference(name, line)


def _spelled(expression: str) -> Iterator[str]:
    """Each string, with a hole for each variable that is joined to it."""
    for chain in _CONCATENATION.findall(expression):
        operands = re.findall(_OPERAND, re.sub(r"\|\s*add:", " ", chain))
        if text := "".join(word[1:-1] if word[0] in "\"'" else HOLE for word in operands).strip():
            yield from [text] if text.strip(HOLE) else ()
