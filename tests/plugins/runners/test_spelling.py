import pytest
from manifests import manifest_from

from archmap.lib.plugins.runners.spelling import spelled_for

CASE = "class One(TestCase):\n    def test_it(self): ...\n"
MIXED = {
    "api/manage.py": "import django",
    "api/conftest.py": "",
    "api/shop/tests/__init__.py": CASE,
    "api/shop/tests/test_plain.py": "def test_it(): ...",
    "web/package.json": '{"scripts": {"test": "vitest"}}',
    "web/[id].test.ts": "",
}


@pytest.mark.parametrize(
    ("runner", "expected"),
    [
        ("django", ["shop.tests"]),
        ("pytest", ["api/shop/tests/__init__.py", "api/shop/tests/test_plain.py"]),
        ("vitest", ["web/[id].test.ts"]),
        ("jest", []),
    ],
)
def test_a_runner_gets_only_its_own_tests(runner, expected):
    manifest = manifest_from(MIXED)
    assert spelled_for(runner, manifest.tests(), manifest) == expected


@pytest.mark.parametrize(
    ("runner", "expected"),
    [
        ("jest", ["a.test.js", r"\(x\)/\[id\].test.js", "[-]b.test.js"]),
        ("mocha", ["a.test.js", "(x)/[id].test.js", "./-b.test.js"]),
        ("node", ["a.test.js", "[(]x[)]/[[]id[]].test.js", "./-b.test.js"]),
        ("unittest", []),
    ],
)
def test_tests_that_no_runner_claims_go_to_the_one_asked_for(runner, expected):
    tests = ["a.test.js", "(x)/[id].test.js", "-b.test.js"]
    assert spelled_for(runner, tests, manifest_from(dict.fromkeys(tests, ""))) == expected


def test_pytest_gets_the_folder_above_a_path_with_brackets():
    tests = ["tests/[id]/test_a.py", "tests/[id]/test_b.py"]
    assert spelled_for("pytest", tests, manifest_from(dict.fromkeys(tests, CASE))) == ["tests"]


def test_another_runners_tests_are_kept_from_the_one_asked_for():
    manifest = manifest_from({"package.json": '{"scripts": {"t": "borp && tstyche"}}', "a.test.js": "", "b.tst.ts": ""})
    assert spelled_for("node", manifest.tests(), manifest) == ["a.test.js"]


def test_unittest_gets_the_tests_of_a_project_that_only_mentions_pytest():
    manifest = manifest_from({"requirements.txt": "pytest", "tests/test_a.py": CASE})
    assert spelled_for("unittest", manifest.tests(), manifest) == ["tests.test_a"]
