"""Projects of a given shape and size. Each generator yields paths and texts, the file to edit first."""

import json
from collections.abc import Iterator

Files = Iterator[tuple[str, str]]
_DEPTH = 50  # of a chain of star exports, or of subclasses


def routes_and_calls(size: int) -> Files:
    groups = range(size // 25)
    for group in groups:
        handlers = "".join(f'@router.get("/r{n}/{{id}}")\ndef read{n}(id: int): ...\n' for n in range(25))
        yield (
            f"api/g{group}/routes.py",
            f'from fastapi import APIRouter\nrouter = APIRouter(prefix="/g{group}")\n{handlers}',
        )
        calls = (f"export const f{n} = (id) => fetch(`${{base}}/g{group}/r{n}/${{id}}`);\n" for n in range(25))
        yield f"web/g{group}/calls.ts", "".join(calls)
    mounts = "".join(f"from api.g{g} import routes as g{g}\napp.include_router(g{g}.router)\n" for g in groups)
    yield "main.py", f"from fastapi import FastAPI\napp = FastAPI()\n{mounts}"


def one_folder(size: int) -> Files:
    for n in range(size):
        yield f"flat/m{n}.py", f"from flat.m{n // 2} import work{n // 2}\ndef work{n}():\n    return work{n // 2}()\n"
        if n % 10 == 0:
            yield f"tests/test_m{n}.py", f"from flat.m{n} import work{n}\ndef test_it():\n    work{n}()\n"


def import_cycle(size: int) -> Files:
    for n in range(size):
        after = (n + 1) % size
        yield f"p{n // 10}/m{n}.py", f"from p{after // 10} import m{after}\ndef work():\n    return m{after}.work()\n"


def typescript_monorepo(size: int) -> Files:
    for package in range(size // 25):
        home = f"packages/p{package}"
        for n in range(24):
            head = f'import {{ f{package // 2}_{n} as inner }} from "@x/p{package // 2}";\nimport "~/m{n // 2}";\n'
            yield f"{home}/src/m{n}.ts", f"{head}export function f{package}_{n}(a: string) {{ return inner(a); }}\n"
        yield f"{home}/src/index.ts", "".join(f'export * from "./m{n}";\n' for n in range(24))
        yield f"{home}/package.json", json.dumps({"name": f"@x/p{package}", "exports": "./src/index.ts"})
        yield f"{home}/tsconfig.json", json.dumps({"compilerOptions": {"paths": {"~/*": ["src/*"]}}})


def long_history(size: int) -> Files:
    return one_folder(100)


def hub_file(size: int) -> Files:
    """Every file extends its class, and is decorated by its function."""
    yield (
        "core/hub.py",
        "REGISTRY = {}\n"
        "def registered(cls):\n    REGISTRY[cls.__name__] = cls\n    return cls\n"
        "class Base:\n    def save(self, **fields):\n        return self.clean(fields)\n"
        "    def clean(self, fields):\n        return dict(fields)\n",
    )
    for n in range(size):
        yield (
            f"apps/a{n // 25}/m{n}.py",
            f"from core.hub import Base, registered\n@registered\nclass Model{n}(Base):\n"
            f"    def clean(self, fields):\n        return super().clean(fields)\n"
            f"def create():\n    return Model{n}().save(name='m{n}')\n",
        )
        if n % 10 == 0:
            yield f"tests/test_m{n}.py", f"from apps.a{n // 25}.m{n} import create\ndef test_it():\n    create()\n"


def star_exports(size: int) -> Files:
    """Chains of `import *` meet in one package, from which other files take every name."""
    chains = range(size // 2 // _DEPTH)
    for chain in chains:
        for link in range(_DEPTH):
            inner = f"from .m{link - 1} import *\n" if link else ""
            body = f"f{chain}_{link - 1}(x)" if link else "x"
            yield f"lib/c{chain}/m{link}.py", f"{inner}def f{chain}_{link}(x):\n    return {body}\n"
        yield f"lib/c{chain}/__init__.py", f"from .m{_DEPTH - 1} import *\n"
    yield "lib/__init__.py", "".join(f"from .c{chain} import *\n" for chain in chains)
    for n in range(size // 2):
        called = f"f{n % len(chains)}_{n % _DEPTH}"
        yield f"users/u{n // 25}/m{n}.py", f"from lib import *\ndef work(x):\n    return len({called}(x))\n"


def many_stars(size: int) -> Files:
    """One package takes every name from each of its modules, as a generated client does. Each name has one user."""
    yield "lib/__init__.py", "".join(f"from .m{n} import *\n" for n in range(size // 2))
    for n in range(size // 2):
        yield f"lib/m{n}.py", f"from typing import *\ndef f{n}(x):\n    return x\n"
        yield f"users/u{n // 25}/m{n}.py", f"from lib import f{n}\ndef work(x):\n    return f{n}(x)\n"


def large_file(size: int) -> Files:
    yield "large.py", "".join(f"def f{n}(x):\n    return f{n // 2}(x) + 1\n" for n in range(size))
    yield "test_large.py", "import large\n" + "".join(f"def test_{n}():\n    large.f{n}(1)\n" for n in range(size // 2))


def much_middleware(size: int) -> Files:
    """Each route of one application has middleware of its own."""
    routes = (
        f'app.use("/r{n}", check);\napp.get("/r{n}/:id", (req, res) => res.json({{}}));\n' for n in range(size // 2)
    )
    yield "app.js", 'const app = require("express")();\nconst check = (req, res, next) => next();\n' + "".join(routes)


def mutual_recursion(size: int) -> Files:
    """One cycle of functions, each of which returns what three others do."""
    for n in range(size):
        others = sorted({(n + 1) % size, (n * 7 + 3) % size, n // 2} - {n})
        imports = "".join(f"from p{other // 25} import m{other}\n" for other in others)
        branches = "".join(f"    if x == {other}:\n        return m{other}.solve([x, y], '/{n}')\n" for other in others)
        yield f"p{n // 25}/m{n}.py", f"{imports}def solve(x, y):\n{branches}    return x\n"


def class_hierarchies(size: int) -> Files:
    """Deep lines of subclasses with a mixin, whose methods share their names and build one another's objects."""
    yield (
        "core/base.py",
        "class Node:\n    def __init__(self, *parts):\n        self.parts = parts\n"
        "    def simplify(self):\n        return type(self)(*[part.simplify() for part in self.parts])\n"
        "class Printed:\n    def show(self, printer):\n        return getattr(printer, type(self).__name__)(self)\n",
    )
    for n in range(size):
        line, level = divmod(n, _DEPTH)
        head = f"from l{line}.m{n - 1} import C{n - 1} as Parent" if level else "from core.base import Node as Parent"
        yield (
            f"l{line}/m{n}.py",
            f"{head}\nfrom core.base import Printed\nclass C{n}(Parent, Printed):\n"
            f"    def __init__(self, *parts):\n        super().__init__(*parts)\n        self.inner = Parent(*parts)\n"
            f"    def simplify(self):\n        return C{n}(super().simplify(), self.inner.simplify())\n",
        )


def etl_pipeline(size: int) -> Files:
    """Each step reads a key of its own. The edit is to a file that reads none."""
    yield "tools/report.py", "def report(rows):\n    return len(rows)\n"
    steps = range(size // 5)
    yield "etl/etl.yaml", "".join(f"step{n}:\n  size: {n}\n  spare: 1\n" for n in steps)
    yield "etl/settings.py", 'import yaml\nSETTINGS = yaml.safe_load(open("etl/etl.yaml"))\n'
    for n in steps:
        body = f'return rows[: SETTINGS["step{n}"]["size"]]'
        yield f"etl/s{n // 25}/m{n}.py", f"from etl.settings import SETTINGS\ndef split_rows{n}(rows):\n    {body}\n"


SHAPES = {
    shape.__name__: shape
    for shape in (
        routes_and_calls, one_folder, import_cycle, typescript_monorepo, long_history, hub_file, star_exports,
        many_stars, large_file, much_middleware, mutual_recursion, class_hierarchies, etl_pipeline,
    )
}  # fmt: skip
