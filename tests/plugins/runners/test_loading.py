"""An edit to `fees` reaches the test `a` only through what its runner loads, and never reaches the test `b`."""

import pytest
from projects import Project

BOOT = {"tools/boot.js": "require('../fees');"}
SCRIPTS = {
    "jest preset": {
        "jest.config.js": "module.exports = {roots: ['one'], preset: './tools'};",
        "tools/jest-preset.js": "module.exports = {setupFiles: [require.resolve('./boot')]};",
    },
    "jest transform": {"one/jest.config.js": "module.exports = {transform: {'x$': ['<rootDir>/../tools/boot', {}]}};"},
    "jest stand-in": {"one/jest.config.js": "module.exports = {moduleNameMapper: {'[.]css$': '../tools/boot.js'}};"},
    "a package's stand-in": {"one/jest.config.json": "{}", "one/x/__mocks__/kit.js": "require('../../../fees');"},
    "the settings' own imports": {"one/vitest.config.js": "import '../tools/boot.js'; export default {};"},
    "vitest project": {
        "vitest.config.js": "export default {test: {projects: [{test: {dir: 'one', setupFiles: 'tools/boot.js'}}]}};"
    },
    "mocha": {"one/.mocharc.json": '{"spec": "*.js", "file": ["../tools/boot.js"]}'},
    "node": {"package.json": '{"scripts": {"test": "node --import ./tools/boot.js --test one"}}'},
    "NODE_OPTIONS": {"package.json": """{"scripts": {"test": "NODE_OPTIONS='-r ./tools/boot' mocha one"}}"""},
    "playwright dependency": {
        "playwright.config.js": "export default {projects: [{name: 'first', testMatch: /boot/},"
        " {testDir: 'one', dependencies: ['first']}]};"
    },
    "cypress support": {
        "one/cypress.config.js": "export default {e2e: {specPattern: '*.test.js'}};",
        "one/cypress/support/e2e.js": "require('../../../fees');",
    },
}
FIXTURE = "import pytest\nfrom fees import fee\n@pytest.fixture\ndef {}():\n    return fee()\n"
PYTHON = {
    "-p": {"one/pytest.toml": '[pytest]\naddopts = ["-pkit"]', "kit.py": FIXTURE.format("cost")},
    "a plug-in's plug-in": {
        "conftest.py": "pytest_plugins = 'kit'",
        "kit.py": "pytest_plugins = []\npytest_plugins.append('money')",
        "money.py": FIXTURE.format("cost"),
    },
    "usefixtures": {"one/.pytest.ini": "[pytest]\nusefixtures = db_url", "one/conftest.py": FIXTURE.format("db_url")},
    "a fixture that only a library asks for": {"one/conftest.py": FIXTURE.format("queue_address")},
    "package set-up": {"one/__init__.py": "from fees import fee\ndef setUpModule():\n    fee()\n"},
    "Django's settings": {
        "one/pytest.ini": "[pytest]\naddopts = --ds conf",
        "one/conf.py": "from fees import fee\nFEE = fee()\n",
    },
}


def selected(tmp_path, files, edited):
    project = Project(tmp_path / "project")
    for name, text in files.items():
        project.write(name, text)
    project.run("full")
    project.edit(edited, "1", "2")
    return project.call("diff", "--tests").stdout.split()


@pytest.mark.parametrize("name", SCRIPTS)
def test_what_a_script_runner_loads_reaches_its_tests(tmp_path, name):
    files = {"fees.js": "exports.fee = 1;", "one/a.test.js": "", "two/b.test.js": "", "two/jest.config.json": "{}"}
    expected = {"one/a.test.js", *(BOOT if name == "playwright dependency" else ())}  # where set-up is a test itself
    assert set(selected(tmp_path, files | BOOT | SCRIPTS[name], "fees.js")) == expected


@pytest.mark.parametrize("name", PYTHON)
def test_what_pytest_loads_reaches_its_tests(tmp_path, name):
    files = {"fees.py": "def fee():\n    return 1\n", "one/test_a.py": "def test_a(cost): ...\n"}
    files["two/test_b.py"] = "def test_b(): ...\n"
    assert selected(tmp_path, files | PYTHON[name], "fees.py") == ["one/test_a.py"]
