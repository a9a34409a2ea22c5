import re

import pytest

from archmap.lib.model import compiled_regexes
from archmap.lib.model.compiled_regexes import compiled, keep_compiled

PATTERNS = [(r"(?i)(?P<word>é\w++)(?<!x)(\d)?", re.M), (rb"^[^a-c]{2,}$", 0)]


@pytest.fixture(autouse=True)
def kept_file(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled_regexes, "_FILE", tmp_path / "regexes")
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    compiled_regexes._kept.cache_clear()
    return tmp_path / "regexes"


@pytest.mark.parametrize(("pattern", "flags"), PATTERNS)
def test_a_kept_pattern_is_the_same_and_is_not_parsed_again(pattern, flags, monkeypatch):
    expected = re.compile(pattern, flags)
    compiled(pattern, flags)
    keep_compiled()
    compiled_regexes._kept.cache_clear()
    re.purge()
    with monkeypatch.context() as patched:
        patched.delattr("re._parser.parse")
        found = compiled(pattern, flags)
    assert (found, found.groupindex, found.groups) == (expected, expected.groupindex, expected.groups)


def test_a_damaged_file_is_passed_over(kept_file):
    kept_file.write_bytes(b"\xff")
    assert compiled("a+").fullmatch("aa")
