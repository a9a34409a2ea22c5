"""Each case gives a project's settings, then its other files: `runner:path` for a test, a bare path for the rest."""

import json

import pytest
from manifests import manifest_from, project_from

from archmap.lib.plugins.runners.collect import collect

CASE = "from unittest import TestCase\nclass One(TestCase):\n    def test_it(self): ...\n"


def package(*scripts, **keys):
    return {"package.json": json.dumps({"scripts": {f"test{n or ''}": s for n, s in enumerate(scripts)}, **keys})}


def exports(path, settings):
    return {path: f"module.exports = {settings};"}


SCRIPTS = {
    "mocha by default": (package("nyc --reporter=text mocha"), "mocha:test/a.js test/lib/b.js test/c.ts"),
    "mocha with folders": (package("mocha -R dot test/ test/api"), "mocha:test/a.js mocha:test/api/b.js test/x/c.js"),
    "mocharc": (
        {".mocharc.yml": "spec: qa\nrecursive: true\nextension: [ts]\nignore: ['**/old/**']"} | package("mocha"),
        "mocha:qa/a/b.ts qa/c.js qa/old/d.ts test/e.js",
    ),
    "mocha in package.json and in a Makefile": (
        package(mocha={"spec": "a/*.js"}) | {"Makefile": "M = node_modules/.bin/_mocha\nt:\n\t@$(M) \\\n\t b/**/*.js"},
        "mocha:a/one.js mocha:b/c/two.js c/three.js",
    ),
    "node by default": (package("node --test"), "node:test/a/b.js node:c_test.mjs node:test-d.js e.js"),
    "node wrapped": (package("cross-env A=1 c8 tsx --test 'qa/**/*.ts'"), "node:qa/a/b.ts test/util.ts"),
    "node with computed names": (package("node --test $(find . -name '*.test.js')"), "node:a/b.test.js a/b.js"),
    "borp": (package("borp") | {".borp.yaml": "files: ['qa/*.js']"}, "node:qa/a.js old/b.test.js"),
    "jest by its command's settings": (
        package("jest", "npm run test -- --config ci/all.json") | {"ci/all.json": '{"testRegex": "flow"}'},
        "jest:a.test.js jest:ci/flow.js flow.js",
    ),
    "jest roots and a base": (
        exports("jest.config.js", "{...require('./jest.base.config'), roots: ['<rootDir>/src']}")
        | exports("jest.base.config.js", "{testMatch: ['**/*.check.js', '!**/old/**']}"),
        "jest:src/a.check.js src/old/b.check.js src/c.test.js",
    ),
    "jest projects": (
        exports("jest.config.js", "{projects: ['<rootDir>/apps/*']}")
        | exports("apps/a/jest.config.js", "{testRegex: 'qa/'}")
        | {"apps/b/package.json": "{}"},
        "jest:apps/a/qa/x.js apps/a/y.test.js jest:apps/b/z.test.js",
    ),
    "an exclusion that depends on the run": (
        exports("jest.config.js", "{testPathIgnorePatterns: ['/old/', ...(process.env.CI ? [] : ['/slow/'])]}"),
        "jest:slow/a.test.js old/b.test.js",
    ),
    "jest's last matching glob wins": (
        exports("jest.config.js", "{testMatch: ['!**/a/**', '**/*.qa.js', '!**/b/**']}"),
        "jest:a/x.qa.js b/y.qa.js",
    ),
    "playwright's set-up project": (
        exports("playwright.config.js", "{projects: [{name: 'a', testMatch: '*.SETUP.js'}, {dependencies: ['a']}]}"),
        "playwright:e2e/login.setup.js playwright:e2e/buy.spec.js",
    ),
    "a runner's name used as a word": ({"Makefile": "up:\n\tdocker compose up lab"}, "tests/static/a.js"),
    "brackets in the root's name": (
        exports("[web]/jest.config.js", "{testMatch: ['<rootDir>/qa/*.js']}"),
        "jest:[web]/qa/a.js",
    ),
    "vitest projects": (
        {
            "vitest.config.ts": "export default {test: {projects: ['libs/*', {test: {include: ['qa/*.ts']}}]}}",
            "libs/a/vite.config.ts": "export default {test: {exclude: [...configDefaults.exclude, 'old']}}",
        },
        "vitest:qa/a.ts vitest:libs/a/b.test.ts libs/a/old/c.test.ts vitest:libs/b/d.spec.ts",
    ),
    "vitest workspace": (
        {"vitest.workspace.json": '[{"test": {"root": "web", "include": ["*.qa.ts"]}}]'},
        "vitest:web/a.qa.ts b.qa.ts",
    ),
    "vitest starts from its command's folder": (
        package("vitest -c conf/vitest.config.ts --typecheck")
        | {"conf/vitest.config.ts": "export default {test: {include: ['qa/*.ts']}}"},
        "vitest:qa/a.ts vitest:src/b.test-d.ts conf/qa/c.ts",
    ),
    "a file written for another runner": (
        exports("jest.config.js", "{roots: ['src']}") | {"tools/b.test.js": "require('node:test');"},
        "jest:src/a.test.js :tools/b.test.js tools/c.test.js",
    ),
    "cypress": (
        exports("cypress.config.js", "{e2e: {specPattern: 'flows/*.js'}, component: {}}"),
        "cypress:flows/a.js cypress:src/b.cy.tsx cypress/support/e2e.js",
    ),
    "cypress 9": ({"cypress.json": "{}"}, "cypress:cypress/integration/a.js cypress/plugins/index.js"),
    "ava": (package("ava"), ":test/a.js test/helpers/b.js test/_c.js"),
    "jasmine": (package("jasmine"), ":spec/aSpec.js spec/helpers/b.js"),
    "nothing declared": ({"test/a.js": "it('works', () => {});"}, ":test/a.js test/b.js :c.spec.ts :d.tst.ts"),
}
PYTHON = {
    "pytest.toml": ({"pytest.toml": '[pytest]\npython_files = ["qa_*.py"]'}, "pytest:qa_a.py test_b.py"),
    "addopts overrides": (
        {"setup.cfg": "[tool:pytest]\naddopts = -o python_files=qa_*.py --ignore-glob=*/old/*"},
        "pytest:x/qa_a.py x/old/qa_b.py",
    ),
    "a command adds to testpaths": (
        {"tox.ini": "[pytest]\ntestpaths = unit\n[testenv:slow]\ncommands = coverage run -m pytest {posargs:slow}"},
        "pytest:unit/test_a.py pytest:slow/test_b.py old/test_c.py",
    ),
    "a CI job with its own settings": (
        {
            "pytest.ini": "[pytest]\ntestpaths = tests",
            "api/ci.ini": "[pytest]\npython_files = flow_*.py",
            ".github/workflows/a.yml": "jobs: {a: {steps: [{run: uv run pytest -c ci.ini, working-directory: api}]}}",
        },
        "pytest:tests/test_a.py pytest:api/flow_b.py flow_c.py",
    ),
    "noxfile": (
        {"pytest.ini": "[pytest]\ntestpaths = a", "noxfile.py": "def t(s):\n    s.run('pytest', 'b', *s.posargs)"},
        "pytest:a/test_a.py pytest:b/test_b.py c/test_c.py",
    ),
    "an ignored file that depends on the platform": (
        {"conftest.py": "collect_ignore = ['test_a.py']\nif WINDOWS:\n    collect_ignore.append('test_b.py')"},
        "test_a.py pytest:test_b.py",
    ),
    "doctests": (
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob=*.md", "a.py": ">>> 1", "b.md": ">>> 1"},
        "pytest:a.py pytest:b.md c.md d.py",
    ),
    "unittest in a task table": (
        {"pyproject.toml": "[tool.poe.tasks]\nqa = \"python -m unittest discover qa '*_check.py'\""},
        "unittest:qa/a_check.py b_check.py :test_c.py",
    ),
    "a loader in a script": (
        {"run_tests.py": "unittest.TestLoader().discover('qa', pattern='v_*.py')"},
        "unittest:qa/v_a.py qa/b.py",
    ),
    "django beside pytest": (
        {"manage.py": "import django", "pytest.ini": "[pytest]\ntestpaths = qa", "qa/test_a.py": "def test_a(): ..."},
        "pytest:qa/test_a.py django:shop/tests.py",
    ),
    "cases under any name, when there is no other test": ({"b.py": ""}, ":verify.py"),
}


@pytest.mark.parametrize(("settings", "files"), (SCRIPTS | PYTHON).values(), ids=SCRIPTS | PYTHON)
def test_each_runner_collects_its_own(settings, files):
    paths = [file.rpartition(":")[2] for file in files.split()]
    manifest = manifest_from({path: CASE * path.endswith(".py") for path in paths} | settings)
    collected = {f"{suite.runner}:{test}" for suite in manifest.suites for test in suite.tests}
    assert (collected, manifest.doubts) == ({file for file in files.split() if ":" in file}, ())


@pytest.mark.parametrize(
    ("texts", "doubts"),
    [
        (package("mocha qa") | {"a.js": ""}, [("runner-without-tests", "package.json", "mocha")]),
        ({"pytest.ini": "", "a.py": ""}, [("runner-without-tests", "pytest.ini", "pytest")]),
        (package("jest", devDependencies={"cypress": "1"}) | {"a.test.js": ""}, []),
        ({"Makefile": "a:\n\tpip install pytest\n\techo pytest\n\tmake unittest", "a.py": ""}, []),
        ({"manage.py": "import django"}, []),
        (
            exports("jest.config.js", "{testMatch: require('lib').find()}") | {"a.test.js": ""},
            [("unread-runner-setting", "jest.config.js", "testMatch")],
        ),
    ],
)
def test_tests_that_may_be_missing_are_said(texts, doubts):
    assert [(doubt.slug, doubt.file, doubt.detail) for doubt in manifest_from(texts).doubts] == doubts


@pytest.mark.parametrize("text", ["", "[1, {]", "[]", "3", '{"jest": 3, "scripts": [], "mocha": [], "ava": 1}'])
def test_settings_of_the_wrong_shape_lose_no_test(text):
    names = "package.json jest.config.json .mocharc.json vitest.workspace.json playwright.config.js cypress.json"
    names += " cypress.config.js vitest.config.js pytest.ini tox.ini pyproject.toml .gitlab-ci.yml noxfile.py"
    manifest = manifest_from(dict.fromkeys(names.split(), text) | {"a.test.js": "", "test_b.py": CASE})
    assert manifest.tests() == ["a.test.js", "test_b.py"]


def test_unchanged_code_is_not_read_again():
    texts = {"conftest.py": "", "Makefile": "t:\n\tpytest", "test_a.py": CASE, "test_b.py": CASE}
    first, read = project_from(texts), []
    collect(first)
    collect(project_from(texts | {"test_b.py": "# edited"}, lambda path: read.append(path) or CASE, first.notes))
    assert read == ["test_b.py"]
