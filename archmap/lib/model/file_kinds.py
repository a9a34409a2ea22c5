"""What a file that is not code is for, as far as its path tells."""

from functools import cache

from archmap.lib.model.paths import name_of, suffix_of
from archmap.lib.model.regexes import lazy

TEMPLATE_FOLDERS = frozenset({"templates", "views", "jinja2", "partials", "layouts", "_includes"})
_TEMPLATE_SUFFIX = lazy(
    r"\.(?:x?html?|j2|jinja2?|djhtml|mako|tm?pl|njk|nunjucks|twig|liquid|ejs|eta|pug|jade|hbs|handlebars|mustache|edge|mjml)"
)
_TEXT_SUFFIX = lazy(r"\.(?:txt|md|xml|json|svg|csv|ics|eml|tex|rst|html-\w+)")  # templates only by their folder
_TEST_FOLDER = lazy(r"(?:^|/)(?:tests?|__tests__|e2e|cypress)/")
_SAMPLE_FOLDER = lazy(r"(?:^|/)(?:specs?|(?:__)?fixtures(?:__)?|test[_-]?data)/")
_NOTICE = lazy(
    r"(?i)(?:readme|change(?:log|s)|history|news|authors|contribut\w+|maintainers|credits|thanks|notice|copying|copyright"
    r"|(?:un)?licen[cs]es?|code_of_conduct|security|governance|citation|todo|codeowners|funding)"
    r"(?:[._-][\w.-]*)?"
)
_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_PROSE_FOLDER = lazy(r"(?i)(?:^|/)(?:docs?|licen[cs]es|change(?:log|s)(?:\.d)?|news(?:fragments)?)/")
_EDITOR_FOLDER = lazy(r"(?:^|/)\.(?:vscode|idea|zed|vim|cursor|github/(?:ISSUE|PULL_REQUEST)_TEMPLATE)/")
# Editors, formatters, linters and repository hosts read these; a program under test does not.
_EDITOR_FILE = lazy(
    r"(?i)\.(?:editorconfig|git(?:ignore|attributes|keep|-blame-ignore-revs)|mailmap|flake8|pylintrc|isort\.cfg)"
    r"|\.(?:prettier|eslint|stylelint|markdownlint|cspell|commitlint|oxlint)\w*(?:[.-].*)?|\.pre-commit-config\.yaml"
    r"|(?:prettier|eslint|stylelint|commitlint)\.config\.\w+|\.?(?:ruff\.toml|mypy\.ini)|biome\.jsonc?|pyrightconfig\.json"
    r"|(?:dependabot|funding|\.?codecov)\.ya?ml|renovate\.json5?|.*\.(?:code-workspace|sublime-\w+|iml)|archmap\.ya?ml|coverage-tiers\.json"
)


@cache
def is_template(path: str) -> bool:
    suffix = suffix_of(path)
    is_in_folder = not TEMPLATE_FOLDERS.isdisjoint(path.split("/")[:-1])
    return bool(_TEMPLATE_SUFFIX.fullmatch(suffix) or (is_in_folder and _TEXT_SUFFIX.fullmatch(suffix)))


def is_among_tests(path: str) -> bool:
    return _TEST_FOLDER.search(path) is not None


def is_test_data(path: str) -> bool:
    return is_among_tests(path) or _SAMPLE_FOLDER.search(path) is not None


def is_prose(path: str) -> bool:
    """Among test data or templates, a Markdown file is not."""
    suffix = suffix_of(path)
    is_text = suffix in (*_PROSE_SUFFIXES, ".txt", ".cff", "") or name_of(path).isupper()
    if is_text and _NOTICE.fullmatch(name_of(path)):
        return True
    is_written = suffix in _PROSE_SUFFIXES or (suffix == ".txt" and _PROSE_FOLDER.search(path) is not None)
    return is_written and not is_test_data(path) and not is_template(path)


def is_editor_setting(path: str) -> bool:
    return bool(_EDITOR_FOLDER.search(path) or _EDITOR_FILE.fullmatch(name_of(path)))
