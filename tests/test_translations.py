"""Every text that is marked for translation has a French form, and the reverse."""

import ast
import re
import string

from projects import CHECKOUT

from archmap.lib.render.language import Translator

QUOTED = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
IN_TEMPLATE = re.compile(rf"\b_\(\s*{QUOTED}|\b_\.count\([^\"']*?,\s*{QUOTED},\s*{QUOTED}")


def marked_texts():
    for path in (CHECKOUT / "archmap").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and re.fullmatch(
                r"N?_|(.*\.)?translate|(_|.*translate)\.count", ast.unparse(node.func)
            ):
                yield from (arg.value for arg in node.args if isinstance(getattr(arg, "value", None), str))
    for path in (CHECKOUT / "templates").rglob("*.j2"):
        for groups in IN_TEMPLATE.findall(path.read_text("utf-8")):
            yield from (ast.literal_eval(quoted) for quoted in groups if quoted)


def placeholders(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


def test_french_covers_exactly_the_marked_texts():
    assert set(Translator("fr").catalogue) == set(marked_texts())


def test_french_keeps_every_placeholder():
    catalogue = Translator("fr").catalogue
    assert not [text for text, french in catalogue.items() if placeholders(text) != placeholders(french)]


def test_every_error_is_a_fixed_sentence():
    """Write `InputError(N_("{path} is a file."), path=path)`: an f-string cannot be translated."""
    unmarked = [
        f"{path.name}:{node.lineno}"
        for path in (CHECKOUT / "archmap").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "InputError"
        and isinstance(node.args[0], ast.JoinedStr | ast.Constant)
    ]
    assert not unmarked


def test_french_typography():
    for french in Translator("fr").catalogue.values():
        prose = re.sub(r"`[^`]*`|\{[^{}]*\}", "x", french)
        assert not re.search(r"[^\u00a0](?:[:;?!](?:\s|$)|»)|«[^\u00a0]|(?i:exigence)", prose), french


def test_constraints_are_translated_in_reports_and_not_in_the_index(project):
    shop = project("== a.sql\nCREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL DEFAULT 3);\n")
    shop.run("--language", "fr")
    assert "clé primaire" in shop.text("07_*") and "non nul, par défaut 3" in shop.text("07_*")
    assert "primary key" in shop.text("full_index.json")
