"""A route keeps the tables that it reaches indirectly, and gains none that it cannot reach."""

PYTHON = """
import contextlib, dataclasses, sqlite3
from fastapi import FastAPI, HTTPException
app, db = FastAPI(), sqlite3.connect("x.db")
def a(*_): db.execute("DELETE FROM a")
def b(*_): db.execute("DELETE FROM b")
def c(*_): db.execute("DELETE FROM c")
class Base:
    def run(self): self.prepare()
    def prepare(self): self.step()
    def step(self): c()
    def safely(self):
        try:
            self.check()
        except HTTPException:
            pass
class A(Base):
    def step(self): a()
    def check(self): raise HTTPException(409)
class B(Base):
    def step(self): b()
class More(Base):
    def step(self):
        super().step()
        a()
class Mixin:
    def step(self): super().step()
class Mixed(Mixin, B): ...
class Box:
    @property
    def size(self): a()
    @size.setter
    def size(self, value): b()
    def __enter__(self): return B()
    def __exit__(self, *_): a()
    async def __aenter__(self): return self
    async def __aexit__(self, *_): c()
    def __iter__(self): a()
    def __getitem__(self, key): b()
    def __call__(self): c()
    def on_a(self): a()
    def on_b(self): b()
@contextlib.contextmanager
def boxed(): yield Box()
@dataclasses.dataclass
class Data:
    def __post_init__(self): a()
def start(job: Base): job.step()
def pick(kind):
    if kind:
        return A()
    return B()
TABLE = {"a": a, "b": b}
"""
PYTHON_WAYS = {
    "A().run()": "a",
    "Base().run()": "c",
    "More().run()": "ac",
    "Mixed().step()": "b",
    "start(B())": "b",
    "A().safely()": "",
    "pick(kind).run()": "ab",
    "(A if kind else B)().step()": "ab",
    "TABLE[kind]()": "ab",
    "TABLE['b']()": "b",
    "TABLE.get(kind, c)()": "abc",
    "[a, b][kind]()": "ab",
    "{A: a, B: b}[type(kind)]()": "ab",
    "{1: (a, 'x'), 2: (b, 'y')}[kind][0]()": "ab",
    "Box().size": "a",
    "Box.size": "",
    "Box().size = 1": "b",
    "with Box() as job: job.step()": "ab",
    "async with Box(): pass": "c",
    "with boxed(): pass": "",
    "for _ in Box(): pass": "a",
    "Box()[kind]": "b",
    "Box()()": "c",
    "getattr(Box(), f'on_{kind}')()": "ab",
    "Data()": "a",
    "list(map(a, kind))": "a",
}
SCRIPT = """
import express from 'express'
import { Pool } from 'pg'
const app = express(), db = new Pool()
function a() { db.query('DELETE FROM a') }
function b() { db.query('DELETE FROM b') }
function c() { db.query('DELETE FROM c') }
class Base { run() { this.step() } step() { c() } }
class A extends Base { step() { a() } }
class Box { set size(value) { b() } get size() { return a() } }
const literal = { get size() { return a() } }
const table = { a, b }, rows = { x: { run: a }, y: { run() { b() } } }
const map = new Map([['a', a]])
map.set('b', b)
function Page() { a(); return <Inner /> }
const Inner = () => <button onClick={b}><c /></button>
"""
SCRIPT_WAYS = {
    "new A().run()": "a",
    "(req.x ? a : b)()": "ab",
    "table[req.x]?.()": "ab",
    "(table[req.x] ?? c)()": "abc",
    "rows[req.x].run()": "ab",
    "map.get(req.x)()": "ab",
    "map.get('b')()": "b",
    "new Box().size": "a",
    "new Box().size = 1": "b",
    "const { size } = literal": "a",
    "a.call(null); b.apply(null, [])": "ab",
    "res.send(<Page />)": "ab",
}


def tables_by_way(routes, ways):
    return {way: "".join(routes[f"GET /{number}"]["storages"]) for number, way in enumerate(ways)}


def test_python(project):
    shop = project()
    handlers = (f'@app.get("/{n}")\nasync def r{n}(kind):\n    {way}\n' for n, way in enumerate(PYTHON_WAYS))
    shop.write("main.py", PYTHON + "".join(handlers))
    routes = shop.routes()
    assert tables_by_way(routes, PYTHON_WAYS) == PYTHON_WAYS
    assert all(route["error_codes"] == [422] for route in routes.values())  # for their parameter


def test_scripts(project):
    shop = project()
    handlers = (f"app.get('/{n}', (req, res) => {{ {way} }});\n" for n, way in enumerate(SCRIPT_WAYS))
    shop.write("main.tsx", SCRIPT + "".join(handlers))
    assert tables_by_way(shop.routes(), SCRIPT_WAYS) == SCRIPT_WAYS
