"""What a file's text shows about its part in testing. These are asked through `Project.noted`."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from archmap.lib.model.manifest import is_python

if TYPE_CHECKING:
    from archmap.lib.plugins.runners.project import Project

# Each starts with a literal, which makes the search fast; the text is given a first newline.
_PYTHON = {
    "tests": r"\n[ \t]*(?:async +)?def (?:test|load_tests\()|\nclass (?:Test|\w+\([^)]*Test)",
    "cases": r"\n(?: {2,4}|\t)(?:async +)?def test\w+\(\s*self|\ndef load_tests\(",
    "bare case": r"\n(?: {2,4}|\t)(?:async +)?def (?:test|runTest)\(\s*self",
    "subclass": r"\nclass \w+\(",
    "test words": r"pytest|unittest|assert\b|doctest|Test",
    "case words": r"Test",
    "definitions": r"\n(?:def|class|async|if __name__) ",
    "fixtures": r"\n[ \t]*@[\w.]*fixture\b|\ndef pytest_",
    "plug-ins": r"pytest_plugins",
    "doctests": r">>> ",
}
_SCRIPT = {
    "tests": r"\n[ \t]*(?:await +)?(?:\w+\.)?(?:describe|it|test|suite|context|setup)(?:\.\w+)*\(\s*['\"`\w\[]",
    "in-source": r"import\.meta\.vitest",
    "doctests": r">>> ",
    "node": r"['\"]node:test['\"]",
    "vitest": r"['\"]vitest['\"]",
    "jest": r"['\"]@jest/globals['\"]",
    "playwright": r"['\"]@playwright/test['\"]",
    "other runner": r"['\"](?:bun:test|ava|tape?|uvu|tsd|tstyche)['\"]",
}

# Most files lack these marks, and a plain search for a word that each needs tells so several times sooner.
_NEEDED = {"bare case": ("def test(", "def runTest("), "fixtures": ("fixture", "def pytest_")}


def marks(project: "Project", path: str) -> Iterator[str]:
    return marks_in(path, project.read_for_marks(path))


def marks_in(path: str, text: str) -> Iterator[str]:
    text = f"\n{text}"
    for mark, pattern in (_PYTHON if is_python(path) else _SCRIPT).items():
        if any(map(text.__contains__, _NEEDED.get(mark, [""]))) and re.search(pattern, text):
            yield mark
