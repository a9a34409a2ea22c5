import pytest


def test_python_import_forms(project):
    found = project("""
        == src/shop/__init__.py
        == src/shop/money.py
        == src/shop/typed.py
        == src/shop/late.py
        == src/shop/plugin.py
        == src/shop/json.py
        == src/shop/space/inner.py
        == src/shop/orders/__init__.py
        NAME = 1
        == src/shop/orders/api.py
        import importlib, json
        from typing import TYPE_CHECKING
        from .. import money
        from . import NAME
        from shop.space import inner
        if TYPE_CHECKING:
            import shop.typed
        def run():
            from shop.late import thing
            importlib.import_module("shop.plugin")
        # import shop.json
        == tests/test_api.py
        def test_it():
            from shop.orders import api
    """).imports()
    names = ("late", "money", "orders/__init__", "plugin", "space/inner", "typed")
    assert found["src/shop/orders/api.py"] == [f"src/shop/{name}.py" for name in names]
    assert found["tests/test_api.py"] == ["src/shop/orders/api.py"]


def test_each_service_gets_its_own_package(project):
    found = project("""
        == one/app/__init__.py
        == one/app/db.py
        == one/main.py
        from app import db
        import common.log
        == two/app/__init__.py
        == two/app/db.py
        == two/main.py
        from app import db
        == libs/common/src/common/__init__.py
        == libs/common/src/common/log.py
        == tools/ambiguous.py
        from app import db
    """).imports()
    assert found["one/main.py"] == ["libs/common/src/common/log.py", "one/app/db.py"]
    assert found["two/main.py"] == ["two/app/db.py"]
    assert found["tools/ambiguous.py"] == []


def test_a_module_named_like_a_library_does_not_shadow_it_inside_a_package(project):
    shop = project("== shop/__init__.py\n== shop/celery.py\n== shop/tasks.py\nimport celery\n")
    assert shop.imports()["shop/tasks.py"] == []


@pytest.mark.parametrize(
    "name, settings",
    [("archmap.yaml", "source_roots: [a/b]"), ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["a/b"]')],
)
def test_a_declared_source_root_applies_once_it_is_added(project, name, settings):
    shop = project("== a/b/helper.py\n== main.py\nimport helper\n")
    assert shop.imports()["main.py"] == []
    shop.write(name, settings)
    assert shop.imports()["main.py"] == ["a/b/helper.py"]


def test_script_import_forms(project):
    shop = project("""
        == main.ts
        import a from "./a";
        import type { B } from "./b.js";
        export * from "./c";
        export { d } from "./d.vue";
        import "./style.css";
        const e = require("./e"), f = () => import("./f");
        type G = import("./g").G;
        // import "./h";
        == d.vue
        <!-- <script>import "./h"</script> -->
        <script src="./a.ts"></script>
        <script setup lang="ts" generic="T extends A<B>">import "./e"</script>
    """)
    for name in ("a.ts", "b.ts", "c/index.ts", "e.cjs", "f.tsx", "g.d.ts", "h.ts"):
        shop.write(name, "")
    found = shop.imports()
    assert found["main.ts"] == ["a.ts", "b.ts", "c/index.ts", "d.vue", "e.cjs", "f.tsx", "g.d.ts"]
    assert found["d.vue"] == ["a.ts", "e.cjs"]


PATHS = '{"compilerOptions": {"paths": {"@x/*": ["%s"]}}}'


@pytest.mark.parametrize(
    "specifier, settings",
    [
        ("@x/lib", {"app/tsconfig.json": '{"extends": "../base"}', "base.json": PATHS % "./app/src/*"}),
        ("@x/lib", {"app/tsconfig.json": '{"references": [{"path": "./b.json"}]}', "app/b.json": PATHS % "./src/*"}),
        ("lib", {"app/jsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}'}),
        ("@x/lib", {"app/vite.config.js": 'export default {resolve: {alias: [{find: "@x", replacement: "/src"}]}}'}),
        (
            "X",
            {"app/webpack.config.js": 'module.exports = {resolve: {alias: {X$: path.join(__dirname, "src", "lib")}}}'},
        ),
        (
            "@x/lib",
            {"app/vue.config.js": 'module.exports = {chainWebpack(c) { c.resolve.alias.set("@x", at("src")) }}'},
        ),
        ("~/lib", {"app/nuxt.config.ts": 'export default defineNuxtConfig({srcDir: "src"})'}),
        ("@x/lib", {"archmap.yaml": 'aliases: {"@x": app/src}'}),
        ("kit/lib", {"app/package.json": '{"name": "kit", "exports": {"./*": {"import": "./dist/*/index.js"}}}'}),
        ("#lib", {"app/package.json": '{"imports": {"#lib": "./src/lib/index.ts"}}'}),
    ],
)
def test_aliases(project, specifier, settings):
    shop = project(f'== app/src/lib/index.ts\n== other/src/lib/index.ts\n== app/src/main.ts\nimport "{specifier}"\n')
    assert shop.imports()["app/src/main.ts"] == []
    for name, content in settings.items():
        shop.write(name, content)
    assert shop.imports()["app/src/main.ts"] == ["app/src/lib/index.ts"]


def test_what_does_not_resolve_is_said(project):
    shop = project('== main.ts\nimport "./gone"\nimport "vue"\n== tsconfig.json\n{"compilerOptions": \n')
    (warning,) = shop.run()["warnings"]
    assert warning.startswith("tsconfig.json does not parse")
    shop.write("vite.config.js", 'export default {resolve: {alias: {vue: "vue/dist/vue.esm.js"}}}')
    shop.run("sync")
    assert "./gone" in shop.text("09_*") and "vue" not in shop.text("09_*")


def test_a_bundle_that_was_left_out_is_not_called_missing(project):
    shop = project('== web/main.js\nimport "./vendor.js";\nimport "./gone.js";\n')
    shop.write("web/vendor.js", "var a=1;" * 1000)
    assert shop.run()["unresolved"] == 1
    assert "./gone.js" in shop.text("09_*") and "./vendor.js`" not in shop.text("09_*")


def test_typescript_beyond_the_grammar_is_no_syntax_error(project):
    shop = project("""
        == box.tsx
        const Box = styled.div<{
          $wide?: boolean;
        }>`width: ${(props) => props.$wide}`;
        interface Source<out T> { read(): T }
        export type * from './types';
        const offer = (a: Wide & Tall) => a && <a href="/?a=1&b=2">Pay yearly & save &amp; more</a>;
        const found = useState<{
          id: string
          [key: string]: any
        } | null>(null)
        == types.ts
        export type Size = number;
    """)
    assert "syntax" not in shop.call("full").stderr
    assert shop.imports()["box.tsx"] == ["types.ts"]


@pytest.mark.parametrize(
    ("config", "settings", "specifier"),
    [
        ("package.json", '{"jest": {"moduleNameMapper": {"^@app/(.*)$": "<rootDir>/src/$1"}}}', "@app/cart/total"),
        ("jest.config.json", '{"rootDir": "src", "moduleNameMapper": {"^sum$": ["<rootDir>/cart/total"]}}', "sum"),
        ("jest.config.js", 'module.exports = {modulePaths: ["<rootDir>/src"]}', "cart/total"),
        ("jest.config.ts", 'export default wrap({moduleDirectories: ["node_modules", "src"]})', "cart/total"),
        ("package.json", '{"main": "src/cart/total.js"}', ".."),
        ("package.json", '{"main": "dist/cart/total.js"}', "../"),
        ("package.json", "{}", "../dist/cjs/cart/total"),
    ],
)
def test_a_test_imports_by_jests_aliases_or_through_the_built_package(project, config, settings, specifier):
    shop = project(f'== src/cart/total.js\n== test/cart.test.js\nrequire("{specifier}")\n== {config}\n{settings}')
    assert shop.imports()["test/cart.test.js"] == ["src/cart/total.js"]


def test_business_code_does_not_import_the_stand_in_that_jest_gives_it(project):
    shop = project("""
        == package.json
        {"jest": {"moduleNameMapper": {"^axios$": "<rootDir>/mocks/axios.js"}}}
        == mocks/axios.js
        == api.js
        import axios from "axios";
    """)
    assert shop.imports()["api.js"] == []


def test_a_package_imports_itself_by_name_below_a_stray_marker(project):
    files = "== demos/__init__.py\n== demos/one/shop/__init__.py\n== demos/one/shop/a.py\n"
    imports = project(files + "== demos/one/shop/b.py\nimport shop.a\n").imports()
    assert imports["demos/one/shop/b.py"] == ["demos/one/shop/a.py"]


def test_a_declared_package_is_not_missing_because_an_alias_fits_it(project):
    port = project("""
        == package.json
        {"dependencies": {"@paint/brush": "^1.0.0"}}
        == tsconfig.json
        {"compilerOptions": {"baseUrl": "src", "paths": {"@*": ["./*"]}}}
        == src/main.ts
        import "@paint/brush";
        import "@parts/gone";
    """)
    port.run("full")
    assert "@parts/gone" in port.text("09_*") and "@paint/brush" not in port.text("09_*")
