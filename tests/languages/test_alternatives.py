"""Imports that settings decide, and those that several files can answer."""

import json

import pytest


def answers(project, importer, files):
    """What the importer imports, and what else could answer. A dict or a list is written as JSON."""
    shop = project("")
    for name, content in files.items():
        shop.write(name, content if isinstance(content, str) else json.dumps(content))
    return shop.imports()[importer], shop.json("file_imports.json")["alternatives"].get(importer, [])


def options(**compiler_options):
    return {"compilerOptions": compiler_options}


@pytest.mark.parametrize(
    ("specifier", "settings", "chosen", "others"),
    [
        ("./a", {}, "a.d.ts", ["a.js"]),
        ("./a.mjs", {}, "a.d.mts", ["a.mjs"]),
        ("./a.js", {}, "a.ts", ["a.js"]),
        ("./a", {}, "a.tsx", ["a.android.js", "a.ios.tsx"]),
        ("./a", {}, "a/index.ios.js", ["a/index.web.js"]),
        ("./a.js", {"tsconfig.json": options(moduleSuffixes=[".tv", ""])}, "a.tv.ts", ["a.ts"]),
        ("./a", {"webpack.config.js": 'exports.resolve = {extensions: [".tv.js", ".js"]}'}, "a.js", ["a.tv.js"]),
        (".", {"package.json": {"main": "m", "types": "t.d.ts", "browser": "b.js"}}, "t.d.ts", ["b.js", "m.js"]),
        ("./a", {"package.json": {"browser": {"./a.js": "./b.js", "fs": False}}}, "a.js", ["b.js"]),
        ("#a", {"package.json": {"imports": {"#a": {"browser": "./b.js", "default": "./a.js"}}}}, "a.js", ["b.js"]),
        ("x/a", {"tsconfig.json": options(paths={"x/*": ["one/*", "two/*"]})}, "one/a.ts", ["two/a.ts"]),
        (
            "x",
            {
                "tsconfig.json": options(paths={"x": ["a"]}),
                "vitest.config.ts": 'export default {test: {alias: {x: "/b"}}}',
            },
            "a.ts",
            ["b.ts"],
        ),
        ("./lib/a", {"package.json": {}}, "lib/a.js", ["src/a.ts"]),
        ("./gen/a.js", {"tsconfig.json": options(rootDir="code", outDir="gen")}, "gen/a.js", ["code/a.ts"]),
    ],
)
def test_every_script_that_can_answer(project, specifier, settings, chosen, others):
    files = {"main.ts": f'import "{specifier}"', "unused.ts": "", **dict.fromkeys([chosen, *others], ""), **settings}
    assert answers(project, "main.ts", files) == ([chosen], others)


BABEL = {"plugins": [["module-resolver", {"root": ["./code"], "alias": {"^@(\\w+)$": "./code/\\1"}}]]}


@pytest.mark.parametrize(
    ("specifier", "settings"),
    [
        ("cart", {".babelrc": BABEL}),
        ("@cart", {"package.json": {"babel": {"env": {"test": BABEL}}}}),
        ("cart", {"babel.config.js": f"module.exports = (api) => {{ api.cache(true); return {json.dumps(BABEL)} }}"}),
        ("$lib/cart", {"svelte.config.js": 'export default {kit: {files: {lib: "code"}}}'}),
        ("$x/cart", {"svelte.config.js": 'export default {kit: {alias: {"$x/*": "code/*"}}}'}),
        ("~cart", {"vite.config.js": 'export default {resolve: {alias: [{find: /^~(.*)/, replacement: "/code/$1"}]}}'}),
        (
            "x/cart",
            {"next.config.js": 'exports.webpack = (c) => { c.resolve.alias.x = __dirname + "/code"; return c }'},
        ),
        ("x/cart", {"rollup.config.js": 'export default {plugins: [alias({entries: {x: "./code"}})]}'}),
        ("cart", {"webpack.prod.js": 'module.exports = {resolve: {modules: ["code", "node_modules"]}}'}),
        ("x/cart", {"tsconfig.app.json": options(paths={"x/*": ["./code/*"]})}),
        ("x/cart", {"conf/tsconfig.json": {"include": ["../web/**/*"], **options(paths={"x/*": ["../code/*"]})}}),
        ("./cart", {"tsconfig.json": options(rootDirs=["web", "code"])}),
        ("../out/cart.mjs", {"tsconfig.build.json": {"include": ["code"], **options(outDir="out")}}),
        (
            "x/cart",
            {
                "tsconfig.json": {"extends": ["@tsconfig/node22", "presets/strict"]},
                "package.json": {"workspaces": ["tools/*"]},
                "tools/ts/package.json": {"name": "presets", "exports": {"./strict": "./one.json"}},
                "tools/ts/one.json": options(paths={"x/*": ["${configDir}/code/*"]}),
            },
        ),
    ],
)
def test_settings_that_place_a_script(project, specifier, settings):
    files = {"web/main.svelte": f'<script lang="ts">import "{specifier}"</script>', "code/cart.ts": "", **settings}
    assert answers(project, "web/main.svelte", files) == (["code/cart.ts"], [])


def test_an_edit_to_a_file_that_settings_import_moves_the_routes(project):
    shop = project("""
        == vite.config.js
        import alias from "./names.js";
        export default { resolve: { alias } };
        == names.js
        export default { paths: "/one.js" };
        == one.js
        export const path = "/one";
        == two.js
        export const path = "/two";
        == app.js
        import express from "express";
        import { path } from "paths";
        express().get(path, () => {});
    """)
    assert list(shop.routes()) == ["GET /one"]
    shop.edit("names.js", "one", "two")
    assert list(shop.routes()) == ["GET /two"]


@pytest.mark.parametrize(
    ("settings", "version", "is_linked"),
    [
        ({"package.json": {"workspaces": {"packages": ["{libs,apps}/*"]}}}, "^1", True),
        ({"pnpm-workspace.yaml": "packages:\n  - '**'\n"}, "^1", True),
        ({"pnpm-workspace.yaml": "packages: ['**', '!libs/**']\n"}, "^1", False),
        ({"lerna.json": {"packages": ["libs/*"]}}, "^1", True),
        ({}, "workspace:^", True),
        ({}, "file:../libs/kit", True),
        ({}, "^1", False),
    ],
)
def test_only_a_linked_package_replaces_a_dependency(project, settings, version, is_linked):
    files = {"app/main.js": 'require("kit")', "app/package.json": {"dependencies": {"kit": version}}, **settings}
    files |= {"libs/kit/package.json": {"name": "kit"}, "libs/kit/index.js": ""}
    found = ["libs/kit/index.js"]
    assert answers(project, "app/main.js", files) == ((found, []) if is_linked else ([], found))


def test_routes_come_from_the_script_and_not_from_its_declarations(project):
    shop = project("""
        == paths.d.ts
        export const path: string;
        == paths.js
        exports.path = "/real";
        == app.js
        require("express")().get(require("./paths").path, () => {});
    """)
    assert list(shop.routes()) == ["GET /real"]


def test_imports_through_links_reach_the_real_files(project):
    shop = project("""
        == real/a.ts
        == real/b.ts
        == real/c.py
        == app/main.ts
        import "./seen/a"; import "./other";
        == app/main.py
        from seen import c
    """)
    (shop.root / "app/seen").symlink_to("../real")
    (shop.root / "app/other.ts").symlink_to("../real/b.ts")
    found = shop.imports()
    assert (found["app/main.ts"], found["app/main.py"]) == (["real/a.ts", "real/b.ts"], ["real/c.py"])


def test_a_program_without_an_extension_is_read_in_its_language(project):
    shop = project("""
        == bin/serve
        #!/usr/bin/env python3
        from flask import Flask
        from paths import HOME
        app = Flask(__name__)
        @app.get(HOME)
        def home(): ...
        == paths.py
        HOME = "/home"
        == bin/www
        #!/usr/bin/env node
        require("../paths");
        == paths.js
    """)
    found = shop.imports()
    assert (found["bin/serve"], found["bin/www"], list(shop.routes())) == (["paths.py"], ["paths.js"], ["GET /home"])


@pytest.mark.parametrize(
    ("module", "name", "settings"),
    [
        ("shop.cart", "pyproject.toml", '[tool.setuptools.package-dir]\nshop = "a/b"'),
        ("shop.b.cart", "setup.cfg", "[options]\npackage_dir =\n  other = c\n  shop = a"),
        ("cart", "setup.cfg", "[options]\npackage_dir =\n  =a/b"),
        ("my.shop.cart", "setup.py", 'DIRS = {"my.shop": "a/b"}\nsetup(package_dir=DIRS)'),
        ("cart", "setup.py", 'setup(packages=find_packages(where="a/b"))'),
        ("cart", "pyproject.toml", '[tool.poetry]\npackages = [{include = "cart.py", from = "a/b"}]'),
        ("shop.b.cart", "pyproject.toml", '[tool.poetry]\npackages = [{include = "b", from = "a", to = "shop"}]'),
        ("cart", "pyproject.toml", '[tool.hatch.build.targets.wheel]\nsources = ["a/b"]'),
        ("shop.cart", "pyproject.toml", '[tool.hatch.build.sources]\n"a/b" = "shop"'),
        ("cart", "pyproject.toml", '[tool.pdm.build]\npackage-dir = "a/b"'),
        ("cart", "pyproject.toml", '[tool.maturin]\npython-source = "a/b"'),
        ("cart", "pyproject.toml", '[tool.uv.sources]\ncart = {path = "a/b"}'),
        ("cart", "requirements.txt", "-e ./a/b[all]\n"),
        ("cart", "pytest.ini", "[pytest]\npythonpath =\n  .\n  a/b"),
    ],
)
def test_settings_that_place_a_python_module(project, module, name, settings):
    files = {"main.py": f"import {module}", "a/b/cart.py": "", name: settings}
    assert answers(project, "main.py", files) == (["a/b/cart.py"], [])


@pytest.mark.parametrize(
    ("chosen", "others", "unrelated"),
    [
        (["tools/app/db.py"], ["app/db.py", "src/app/db.py"], ["one/app/db.py"]),
        ([], ["one/app/db.py", "two/app/db.py"], ["one/app/other.py"]),
        (["app/db/__init__.py"], ["app/db.py"], []),
    ],
)
def test_every_python_module_that_can_answer(project, chosen, others, unrelated):
    files = {"tools/main.py": "from app import db", **dict.fromkeys([*chosen, *others, *unrelated], "")}
    assert answers(project, "tools/main.py", files) == (chosen, others)


def test_settings_of_the_wrong_shape_place_nothing(project):
    files = {
        "main.js": 'import "a"; import "#b"; import "."',
        "package.json": {"workspaces": [1, "{"], "imports": [], "exports": 2, "browser": {"a": 1}, "jest": []},
        "tsconfig.json": {
            "extends": {},
            "include": 3,
            **options(paths={"a": 1, "**": [None]}, rootDirs="x", outDir=[]),
        },
        "jest.config.json": {"moduleNameMapper": {"(": "x", "\\p{L}": []}, "rootDir": 1, "alias": [{"find": 1}]},
        ".babelrc": "{",
        "pyproject.toml": "[tool]\nhatch = 1\npoetry.packages = [1]\nsetuptools.package-dir = [2]",
        "main.py": "import a",
    }
    assert answers(project, "main.js", files) == ([], [])


@pytest.mark.parametrize("specifier", ["kit", "../kit/dist/bundle.mjs"])
def test_a_built_file_of_unknown_source_may_hold_all_of_its_package(project, specifier):
    files = {
        "package.json": {"workspaces": ["*"]},
        "app/main.js": f'import "{specifier}"',
        "kit/package.json": {"name": "kit", "main": "dist/bundle.mjs"},
        "kit/src/public.ts": 'import "./inner"',
        "kit/src/inner.ts": "",
        "kit/src/one.ts": 'import "./two"',
        "kit/src/two.ts": 'import "./one"',
        "kit/src/public.test.ts": 'import "./public"',
    }
    assert answers(project, "app/main.js", files) == ([], ["kit/src/one.ts", "kit/src/public.ts"])


def test_a_package_inside_a_namespace_is_no_library_of_that_name(project):
    files = {"app/main.py": "import grpc", "kit/src/acme/grpc/__init__.py": ""}
    files["kit/pyproject.toml"] = '[tool.hatch.build.targets.wheel]\npackages = ["src/acme"]'
    assert answers(project, "app/main.py", files) == ([], [])
