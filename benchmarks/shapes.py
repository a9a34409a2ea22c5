"""Looks for cost that grows faster than the project: each shape is generated at one size, and at four times that.

.venv/bin/python benchmarks/shapes.py [SHAPE...]
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import archmap

Files = Iterator[tuple[str, str]]  # the first is edited
SIZES = (1250, 5000)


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


def costs(shape: str, size: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        project, files = Path(folder), dict(SHAPES[shape](size))
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        first, text = next(iter(files.items()))
        seconds = [archmap(project, "full").seconds]
        for number, mode in enumerate(("lite", "lite", "sync")):
            (project / first).write_text(f"{text}x = {number}\n")
            seconds.append(archmap(project, mode).seconds)
            if shape == "long_history" and number == 0:
                history = project / "archmap/diff_history.jsonl"
                history.write_bytes(history.read_bytes() * size)
        return [seconds[0], *seconds[2:]]


SHAPES = {
    shape.__name__: shape for shape in (routes_and_calls, one_folder, import_cycle, typescript_monorepo, long_history)
}

if __name__ == "__main__":
    print(f"| Shape, {SIZES[0]:,} → {SIZES[1]:,} | full | lite | sync |\n|---|---|---|---|")
    for shape in sys.argv[1:] or SHAPES:
        pairs = zip(*(costs(shape, size) for size in SIZES), strict=True)
        print(
            f"| {shape.replace('_', ' ')} | {' | '.join(f'{small:.1f} → {large:.1f} s' for small, large in pairs)} |",
            flush=True,
        )
