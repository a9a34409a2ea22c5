"""Which `Language` a file's code follows."""

from archmap.lib.languages.language import Language
from archmap.lib.languages.python.language import PYTHON
from archmap.lib.languages.script.language import SCRIPT
from archmap.lib.model.manifest import language_of

__all__ = ["COMPONENT_FILE_TYPES", "DATA", "LANGUAGES", "PYTHON", "SCRIPT", "Language", "language_at"]

DATA = Language("data")  # declarations that nothing runs or imports, such as a schema
LANGUAGES = (PYTHON, SCRIPT, DATA)
COMPONENT_FILE_TYPES = ("Vue", "Svelte")  # markup around a script
_BY_FILE_TYPE = {"Python": PYTHON, **dict.fromkeys(("TypeScript", "JavaScript", *COMPONENT_FILE_TYPES), SCRIPT)}


def language_at(path: str) -> Language:
    return _BY_FILE_TYPE.get(language_of(path), DATA)
