"""Code that is newer than the grammars, and imports in unusual places."""

import pytest

from archmap.lib.languages.facts import extract
from archmap.lib.model.facts import Facts


def read(name, text):
    outline = Facts({name: extract(name, text, "", is_business=True)}).outline(name)
    return outline.fault_line, sorted({found.specifier for found in outline.imports})


@pytest.mark.parametrize(
    "line",
    [
        "export * from './s' with { type: 'json' };",
        "export * as all from './s' assert { type: 'json' }",
        "export import Sizes = require('./s');",
        "export sizes from './s';",
        "import defer * as sizes from './s';",
        "const sizes = await import.source('./s');",
        "const sizes = await actual<typeof import('./s')>();",
        "let sizes: import('./s').List<number>[];",
        "const size = box.get<import('./s').Size>();",
        "let size: keyof import('./s').Table;",
    ],
)
def test_an_import_in_current_syntax_is_read(line):
    assert read("a.ts", f"{line}\nimport './last';\n") == (0, ["./last", "./s"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ts", "abstract class A { protected abstract override readonly a: 1; static accessor b = 1 }"),
        ("a.ts", "class A { static declare a: 1; accessor = 2 }"),
        ("a.ts", "async function f() { using a: Disposable = g(); for (await using b of c) {} }"),
        ("a.ts", "interface Pipe<in out A, in B, out C = never> {}"),
        ("a.ts", "interface Call {\n  (a: 1): B\n  /** Twice. */\n  <T>(a: T): C\n  in?: 1\n}"),
        ("a.ts", "interface Stock {\n  name: string | null\n  /** Now. */\n  in_store?: boolean\n}"),
        ("a.ts", "expect(a).toBe<<C extends number>(c: C) => D<C>>();"),
        ("a.ts", "const rows = sql<Row[]>`select 1`;"),
        ("a.d.ts", "declare module 'a' {\n  global { var b: 1 }\n}\nexport default function (): void;"),
        ("a.js", "// @flow\nimport typeof T from './last';\ntype P = {| +a: ?string |};\ntype Q = {b: 1, ...};"),
        ("a.py", "def f[T: (int, str) = int, *Ts = *tuple[int, ...], **P = [int]](a: T): pass"),
        ("a.py", "class Box[\n    T = int,  # not ]\n    U = 'x]',\n]: pass\ntype Pair[T = str] = tuple[T, T]"),
        ("a.py", "def f():\n    return *[1], (2 +\n  3)"),
        ("a.py", "def f():\n    return (1 if a\n# else 2\n        else 3 if b\n  else 4)"),
        ("a.py", "def f():\n    return {'#':\n# it's one\n        [a for a\n  # each\n        in b]}"),
        ("a.py", "try:\n    a = t'{b!r}'\nexcept KeyError, OSError:\n    pass\nlazy import last"),
    ],
)
def test_current_syntax_is_no_error(name, text):
    last = "last" if name == "a.py" else "'./last'"
    assert read(name, f"{text}\nimport {last}\n") == (0, [last.strip("'")])


@pytest.mark.parametrize(
    ("name", "text", "imports"),
    [
        ("a.ts", "interface A<out T> {}\nconst a = f(((;\nexport * from './b'\n// import './c'\n", ["./b"]),
        ("a.py", "class A[T = int]: pass\na = f((\nfrom b import c\n# import d\n'''\nimport e\n'''\n", ["b"]),
    ],
)
def test_a_broken_file_is_said_at_its_error_and_keeps_its_imports(name, text, imports):
    assert read(name, text) == (2, imports)


def test_imports_in_comments_that_typescript_reads():
    text = """
        /// <reference path="globals.d.ts" />
        /** @import { A,
         *    B } from "./a.js" */
        /**
         * Calls import("./prose").
         * @param {{ b: import('./b').B, c: import("@scope/c").C }} options
         * @example
         * await import("./example")
         */
        const text = '/** @type {import("./string")} */';
    """
    assert read("a.js", text) == (0, ["./a.js", "./b", "./globals.d.ts", "@scope/c"])


def test_functions_that_load_a_script():
    text = """
        import { createRequire as make } from "node:module";
        function late() { return load("./a"); }
        const load = make(import.meta.url);
        load.resolve("./b"), module.require("./c"), createRequire(__filename)("./d"), import.meta.resolve("./e");
        jest.requireActual("./f"), await vi.importActual<object>("./g"), proxyquire("./h", {});
        path.resolve("./no"), other.require("./no"), log("./no");
    """
    assert read("a.ts", text) == (0, [*(f"./{name}" for name in "abcdefgh"), "node:module"])


def test_functions_that_load_a_python_module():
    text = """from importlib import import_module as load
load(".a", "shop.plugins"), load("..b", package="shop.plugins"), load(".c", __package__)
load(f"{__package__}.d"), load(name="e"), pytest.importorskip("f"), load("no" + suffix), load(f"no.{name}")
"""
    assert read("a.py", text) == (0, [".c", ".d", "e", "f", "importlib", "shop.b", "shop.plugins.a"])
