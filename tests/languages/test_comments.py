"""A comment is nothing that another file's evaluation rests on; a line of a string is."""

import pytest

from archmap.lib.languages.facts import extract
from archmap.lib.model.facts import Facts


def units(path, text):
    return Facts({path: extract(path, text, "", is_business=True)}).units(path)


@pytest.mark.parametrize(
    ("path", "text", "comment", "quote"),
    [
        ("a.py", "A = 1\n{}def f():\n    return A\n{}", "# note\n", '"""'),
        ("a.ts", "const A = 1;\n{}function f() {{ return A; }}\n{}", "// note\n", "`"),
    ],
)
def test_only_a_real_comment_changes_no_unit(path, text, comment, quote):
    assert units(path, text.format(comment, comment)) == units(path, text.format("", ""))
    assert units(path, f"B = {quote}\n{comment}{quote}\n") != units(path, f"B = {quote}\n{quote}\n")
