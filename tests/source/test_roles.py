import pytest
from manifests import manifest_from

CASE = "class OneTest(TestCase):\n    def test_it(self): ...\n"
CODE = "def send(): ...\n"
HELPER = 'class Base(TestCase):\n    """Use it so:\n\n        def test_it(self): ...\n    """\n'
PROJECTS = {
    "defaults": (
        {},
        {"tests/test_a.py": "test", "tests/util.py": "support", "shop/tests.py": "test", "conftest.py": "support"}
        | {"web/a.spec.ts": "test", "web/__tests__/b.js": "test", "web/a.ts": "business"},
    ),
    "names that only look like tests": (
        {"shop/ab_test.py": CODE, "shop/test/testcases.py": HELPER, "shop/testorders.py": CASE},
        {"shop/ab_test.py": "business", "shop/test/testcases.py": "business", "shop/testorders.py": "test"}
        | {"shop/testing/tools.py": "business", "shop/testing/tests/test_tools.py": "test"},
    ),
    "pytest.ini": (
        {"pytest.ini": "[pytest]\npython_files = check_*.py\ntestpaths = qa\nnorecursedirs = old\n"},
        {"qa/check_a.py": "test", "qa/check_b.py": "test", "qa/old/check_c.py": "support", "check_d.py": "business"},
    ),
    "pyproject.toml": (
        {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]', "shop/test_mail.py": CASE},
        {"tests/test_a.py": "test", "shop/test_mail.py": "business"},
    ),
    "loaded, though named like tests": (
        {"pytest.ini": "[pytest]\naddopts = -p test_tools --ds=test_settings\n", "test_a.py": CASE},
        {"test_tools.py": "support", "test_settings.py": "support", "test_a.py": "test"},
    ),
    "tests inside business code": (
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n", "shop/fees.py": '""">>> 1"""'},
        {"shop/fees.py": "business"},
    ),
    "Jest": (
        {"web/package.json": '{"jest": {"testMatch": ["**/*.+(check).[jt]s"], "testPathIgnorePatterns": ["/old/"]}}'},
        {"web/a.check.ts": "test", "web/old/b.check.ts": "business", "web/__tests__/util.ts": "support"},
    ),
    "Vitest": (
        {"vitest.config.ts": "export default {test: {include: ['qa/*.{js,ts}'], coverage: {include: ['src/*']}}}"},
        {"qa/a.ts": "test", "src/a.ts": "business"},
    ),
    "Playwright": (
        {"playwright.config.ts": r"export default { testDir: './e2e', testMatch: /.*\.flow\.ts/ }"},
        {"e2e/buy.flow.ts": "test", "e2e/page.ts": "support", "src/buy.flow.ts": "business"},
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_roles_follow_the_runners(name):
    texts, expected = PROJECTS[name]
    manifest = manifest_from(dict.fromkeys(expected, "") | texts)
    assert ({path: manifest.files[path].role for path in expected}, manifest.doubts) == (expected, ())
