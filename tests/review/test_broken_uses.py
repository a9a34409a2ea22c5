"""A use is called broken when that is certain, and only then."""

import pytest

from archmap.lib import workers
from archmap.lib.ask.review.imports import LostImports
from archmap.lib.ask.review.names import Names
from archmap.lib.ask.review.uses import StaleUses

FEES = "== fees.py\ndef rate(age):\n    return age\n"
RENAMED = ("fees.py", "rate", "price")
LONGER = ("fees.py", "(age)", "(age, season)")
LOAN = "== fees.py\nclass Loan:\n    def __init__(self, days): ...\n    def rate(self, age): ...\n"
METHOD_LONGER = ("fees.py", "age)", "age, season)")
LONG = "class Long(Loan):\n    def rate(self, age):\n        return super().rate(age)\n"
METHOD_GONE = ("fees.py", "def rate(self, age): ...", "")
SCRIPT = "== fees.ts\nexport function rate(age: number) {}\nexport const other = 1\n"
SCRIPT_RENAMED = ("fees.ts", "rate", "price")
USES_SCRIPT = '== use.ts\nimport { rate } from "./fees"\nrate(1)\n'

GONE = {
    "import": (FEES + "== use.py\nfrom fees import rate\n", [RENAMED], "use.py:1"),
    "lazy import": (FEES + "== use.py\ndef f():\n    from fees import rate\n", [RENAMED], "use.py:2"),
    "in a test": (FEES + "== test_it.py\nfrom fees import rate\ndef test_it(): ...\n", [RENAMED], "test_it.py:1"),
    "attribute": (FEES + "== use.py\nimport fees as f\ndef g():\n    return f.rate(1)\n", [RENAMED], "use.py:3"),
    "a local namesake": (FEES + "== use.py\nimport fees\nfees.rate(1)\ndef f():\n  fees = []\n", [RENAMED], "use.py:2"),
    "an unrelated namesake": (
        LOAN + "class B:\n    def rate(self, loan: Loan):\n        loan.rate(1)\n",
        [("fees.py", "rate(self, age", "price(self, age")], "fees.py:6",
    ),
    "own file": (FEES + "def total():\n    return rate(1)\n", [("fees.py", "def rate", "def price")], "fees.py:4"),
    "star": (FEES + "== every.py\nfrom fees import *\n== use.py\nfrom every import rate\n", [RENAMED], "use.py:1"),
    "re-export": (
        FEES + "== every.py\nfrom fees import rate\n== use.py\nfrom every import rate\n", [RENAMED], "every.py:1"
    ),
    "deleted file": (FEES + "== use.py\nfrom fees import rate\n", ["-fees.py"], "use.py:1"),
    "deleted submodule": ("== a/__init__.py\n== a/b.py\nx = 1\n== use.py\nfrom a import b\n", ["-a/b.py"], "use.py:1"),
    "deleted from a namespace": ("== a/c.py\n== a/b.py\nx = 1\n== use.py\nfrom a import b\n", ["-a/b.py"], "use.py:1"),
    "deleted, relative": ("== a/b.py\nx = 1\n== a/c.py\nfrom .b import x\n", ["-a/b.py"], "a/c.py:1"),
    "method": (LOAN + "== use.py\nfrom fees import Loan\nLoan(1).rate(2)\n", [RENAMED], "use.py:2"),
    "own method": (LOAN + "    def f(self):\n        self.rate(1)\n", [("fees.py", "def rate", "def r")], "fees.py:5"),
    "a base's method": (LOAN + LONG, [METHOD_GONE], "fees.py:6"),
    "export": (SCRIPT + USES_SCRIPT, [SCRIPT_RENAMED], "use.ts:1"),
    "no longer exported": (SCRIPT + USES_SCRIPT, [("fees.ts", "export function", "function")], "use.ts:1"),
    "type": (
        '== a.ts\nexport type A = 1\n== use.ts\nimport type { A } from "./a.js"\n', [("a.ts", "A", "B")], "use.ts:1"
    ),
    "default": (
        '== a.js\nexport default function f() {}\n== use.js\nimport f from "./a"\n',
        [("a.js", "default ", "")], "use.js:1",
    ),
    "barrel": (
        SCRIPT + '== index.ts\nexport * from "./fees"\nexport const a = 1\n' + USES_SCRIPT.replace("fees", "index"),
        [("index.ts", 'export * from "./fees"', "")], "use.ts:1",
    ),
    "namespace": (SCRIPT + '== use.ts\nimport * as f from "./fees"\nf.rate(1)\n', [SCRIPT_RENAMED], "use.ts:2"),
    "require": (
        '== a.js\nexports.rate = () => 1\n== use.js\nconst a = require("./a")\na.rate()\n',
        [("a.js", "rate", "price")], "use.js:2",
    ),
    "destructured require": (
        '== a.js\nfunction f() {}\nmodule.exports = { f, g: 1 }\n== use.js\nconst { f } = require("./a")\nf()\n',
        [("a.js", "f, ", "")], "use.js:1",
    ),
    "deleted script": (SCRIPT + USES_SCRIPT, ["-fees.ts"], "use.ts:1"),
    "moved importer": (SCRIPT + USES_SCRIPT, ["-use.ts", USES_SCRIPT.replace("use", "in/use")], "in/use.ts:1"),
}  # fmt: skip
UNFIT = {
    "too few": (FEES + "== use.py\nfrom fees import rate as r\nr(1)\n", [LONGER], "use.py:2"),
    "too many": (FEES + "== use.py\nimport fees\nfees.rate(1)\n", [("fees.py", "(age)", "()")], "use.py:2"),
    "keyword": (FEES + "== use.py\nfrom fees import *\nrate(age=1)\n", [("fees.py", "(age)", "(years)")], "use.py:2"),
    "keyword only": (FEES + "rate(1)\n", [("fees.py", "(age)", "(*, age)")], "fees.py:3"),
    "method": (LOAN + "def f(loan: Loan):\n    loan.rate(1)\n", [METHOD_LONGER], "fees.py:5"),
    "a base's method": (LOAN + LONG, [("fees.py", "age): ...", "age, season): ...")], "fees.py:6"),
    "constructor": (LOAN + "class Long(Loan): ...\nLong(1)\n", [("fees.py", "days", "days, who")], "fees.py:5"),
    "dataclass": (
        "== a.py\nfrom dataclasses import dataclass\n@dataclass\nclass A:\n    x: int\nA(1)\n",
        [("a.py", "x: int", "x: int; y: int")], "a.py:5",
    ),
    "moved and changed": (
        FEES + "== use.py\nfrom fees import rate\nrate(1)\n",
        ["== fees.py\n== rates.py\ndef rate(a, b): ...\n", ("use.py", "fees", "rates")], "use.py:2",
    ),
    "TypeScript": (SCRIPT + USES_SCRIPT, [("fees.ts", "number", "number, b: string")], "use.ts:2"),
    "TypeScript method": (
        "== a.ts\nclass A { m(a: 1) {} }\nclass B {\n  constructor(private a: A) {}\n  f() { this.a.m(1) }\n}\n",
        [("a.ts", "a: 1", "")], "a.ts:4",
    ),
}  # fmt: skip
IMPORTS = "== use.py\nfrom fees import rate\n"
CALLS = IMPORTS + "rate(1)\n"
UNSURE = {
    "alias kept": (FEES + IMPORTS, [RENAMED, ("fees.py", "return age", "return age\nrate = price")]),
    "moved and re-exported": (FEES + CALLS, ["== fees.py\nfrom b import *\n" + FEES.replace("fees", "b")]),
    "star of a library": (FEES + IMPORTS, ["== fees.py\nfrom ratelib import *\n"]),
    "module's __getattr__": (FEES + IMPORTS, ["== fees.py\ndef __getattr__(name): ...\n"]),
    "globals": (FEES + IMPORTS, ["== fees.py\nglobals().update(TABLE)\n"]),
    "syntax error": (FEES + IMPORTS, [("fees.py", "def rate(", "df rate(")]),
    "fallback": (FEES + "== use.py\ntry:\n    from fees import rate\nexcept ImportError:\n    pass\n", [RENAMED]),
    "hasattr": (FEES + "== use.py\nimport fees\nif hasattr(fees, 'rate'):\n    fees.rate(1)\n", [RENAMED]),
    "shadowed": (FEES + "== use.py\nimport fees\ndef f(fees):\n    fees.rate(1)\n", [RENAMED]),
    "builtin": ("== a.py\ndef open(): ...\ndef f():\n    open()\n", [("a.py", "def open(): ...", "")]),
    "never there": (FEES + "== use.py\nfrom fees import other\n", [RENAMED]),
    "now a package": (FEES + IMPORTS, ["-fees.py", FEES.replace("fees", "fees/__init__")]),
    "now installed": (FEES + IMPORTS, ["-fees.py", "== requirements.txt\nfees==1.0\n"]),
    "now from npm": (
        '== tsconfig.json\n{"compilerOptions": {"baseUrl": "."}}\n' + SCRIPT + USES_SCRIPT.replace("./", ""),
        ["-fees.ts", '== package.json\n{"dependencies": {"fees": "1"}}\n'],
    ),
    "now generated": (SCRIPT + USES_SCRIPT, ["-fees.ts", "== .gitignore\nfees.ts\n"]),
    "now TypeScript": ("== fees.js\nexport function rate(a) {}\n" + USES_SCRIPT, ["-fees.js", SCRIPT]),
    "inherited from a library": (
        "== a.py\nimport lib\nclass A(lib.Model):\n    x = 1\n    def save(self): ...\nA().save()\n",
        [("a.py", "def save(self): ...", "")],
    ),
    "left to subclasses": (
        LOAN + "    def f(self):\n        self.rate(1)\nclass B(Loan):\n    def rate(s, a): ...\n",
        [("fees.py", "def rate(self, age): ...", "")],
    ),
    "from a mixin's host": (
        LOAN + "    def f(self):\n        self.rate(1)\n== b.py\nimport fees, lib\nclass B(fees.Loan, lib.X): ...\n",
        [("fees.py", "def rate(self, age): ...", "")],
    ),
    "a mixin's super, and a namesake that went": (
        LOAN + LONG.replace("(Loan)", "") + "def f(loan: Loan): ...\n", [METHOD_GONE]
    ),
    "super, with another base next": (
        LOAN + LONG + "== b.py\nimport fees, lib\nclass B(fees.Long, lib.X): ...\n", [METHOD_GONE]
    ),
    "the constructor of object": (
        LOAN + "class B(Loan):\n    def __init__(self):\n        super().__init__()\n",
        [("fees.py", "def __init__(self, days): ...", "")],
    ),
    "a method of every object": (
        "== a.js\nclass A {\n  toString() {}\n}\nnew A().toString()\n", [("a.js", "toString() {}", "")]
    ),
    "now an attribute": (
        LOAN + "== use.py\nfrom fees import Loan\nLoan(1).rate(2)\n",
        [METHOD_GONE, ("fees.py", "days): ...", "days): self.rate = table.get")],
    ),
    "now a field": (
        LOAN + "== use.py\nfrom fees import Loan\nLoan(1).rate(2)\n", [(*METHOD_GONE[:2], "rate: Callable")]
    ),
    "now given from outside": (
        LOAN + "== use.py\nfrom fees import Loan\nLoan(1).rate(2)\n",
        [METHOD_GONE, ("fees.py", "days): ...", "days): ...\nLoan.rate = price\n")],
    ),
    "now a parameter property": (
        "== a.ts\nexport class A {\n  m() {}\n}\n== b.ts\nimport { A } from './a'\nconst f = (a: A) => a.m()\n",
        [("a.ts", "m() {}", "constructor(private n: 1, public m: F) {}")],
    ),
    "a subclass still fits": (
        LOAN + "class B(Loan):\n    def rate(self, a): ...\ndef f(loan: Loan):\n    loan.rate(1)\n", [METHOD_LONGER]
    ),
    "now abstract": (
        "== a.ts\nabstract class A {\n  m() {}\n  f() { this.m() }\n}\n", [("a.ts", "  m() {}", "  abstract m(): void")]
    ),
    "declared export": (SCRIPT + USES_SCRIPT, [("fees.ts", "function rate(age: number) {}", "declare const rate: F")]),
    "whole export": (SCRIPT + USES_SCRIPT, ["== fees.ts\nmodule.exports = make()\n"]),
    "optional": (FEES + CALLS, [("fees.py", "(age)", "(age, season=1, *, night=2, **more)")]),
    "spread": (FEES + IMPORTS + "rate(*given)\nrate(**given)\n", [LONGER]),
    "decorated": (FEES + CALLS, [LONGER, ("fees.py", "def", "@inject\ndef")]),
    "now static": (LOAN + "Loan(1).rate(1)\n", [("fees.py", "def rate(self, ", "@staticmethod\n    def rate(")]),
    "unbound": (LOAN + "Loan.rate(loan, 1)\n", [("fees.py", "age)", "years)")]),
    "asserted to fail": (
        FEES + "== test_it.py\nfrom fees import rate\ndef test_it():\n    with raises(TypeError):\n        rate(1)\n",
        [LONGER],
    ),
    "optional in TypeScript": (SCRIPT + USES_SCRIPT, [("fees.ts", "number", "number, b?: string, c = 1")]),
    "typed variable": (
        "== a.ts\nconst f: F = (a) => 1\nf(1)\n", [("a.ts", "(a)", "()")]
    ),
    "JavaScript": ("== a.js\nfunction f(a) {}\nf(1)\n", [("a.js", "(a)", "(a, b)")]),
}  # fmt: skip


def broken(findings):
    return [(f["kind"], f"{f['file']}:{f['line']}") for f in findings if f["kind"].startswith("broken")]


@pytest.mark.parametrize("files, changes, place", GONE.values(), ids=GONE)
def test_a_name_that_is_gone(reviewed, files, changes, place):
    assert broken(reviewed(files, *changes)) == [("broken-import", place)]


@pytest.mark.parametrize("files, changes, place", UNFIT.values(), ids=UNFIT)
def test_arguments_that_no_longer_fit(reviewed, files, changes, place):
    assert broken(reviewed(files, *changes)) == [("broken-signature", place)]


@pytest.mark.parametrize("files, changes", UNSURE.values(), ids=UNSURE)
def test_what_may_still_work_is_not_broken(reviewed, files, changes):
    assert broken(reviewed(files, *changes)) == []


def test_a_finding_names_the_definition_and_quotes_the_use(reviewed):
    (finding,) = reviewed(FEES + CALLS.replace("(1)", "('hunter2')"), LONGER)
    assert (finding["subject"], finding["detail"]) == ("fees.py::rate", "use.py:2: rate(…) ≠ (age, season)")


def test_a_review_on_several_cores_finds_the_same(reviewed, monkeypatch):
    monkeypatch.setattr(workers, "_FILES_WORTH_A_POOL", 1)
    users = "".join(f"== use{n}.py\nimport fees\nfees.rate(1)\n" for n in range(3))
    assert broken(reviewed(FEES + users, LONGER)) == [("broken-signature", f"use{n}.py:2") for n in range(3)]


def test_an_edit_that_only_adds_has_no_importer_read(reviewed, monkeypatch):
    monkeypatch.delattr(LostImports, "of")
    assert broken(reviewed(FEES + CALLS, ("fees.py", "def rate", "def waive(): ...\ndef rate"))) == []


def test_many_importers_of_a_package_share_the_search_behind_its_stars(project, monkeypatch):
    shop, read, original = project(), [], Names._may_offer_anything
    shop.write("models/__init__.py", "".join(f"from .m{n} import *\n" for n in range(10)))
    for n in range(10):
        shop.write(f"models/m{n}.py", f"class M{n}: ...\n")
        shop.write(f"use{n}.py", "from models import M0, M9\n")
    shop.run("full")
    monkeypatch.setattr(Names, "_may_offer_anything", lambda names, path: read.append(path) or original(names, path))
    shop.edit("models/m0.py", "M0", "First")
    shop.run("diff")
    assert [finding["kind"] for finding in shop.json("diff_impact.json")["review"]].count("broken-import") == 10
    assert len(read) == len(set(read)) > 0


@pytest.mark.parametrize(
    "gone", ["from math import sqrt\n", "class Rule:\n    def run(self, days): ...\n"], ids=["import", "class"]
)
def test_a_namesake_of_what_is_gone_has_no_file_read_closely(project, monkeypatch, gone):
    shop, read, original = project(), [], StaleUses._read
    shop.write("fees.py", "from math import sqrt\nclass Rule:\n    def run(self, days): ...\nRATE = 1\n")
    shop.write("loans.py", "from math import sqrt\nimport fees\ndef due(job):\n    return job.run(sqrt(fees.RATE))\n")
    shop.run("full")
    monkeypatch.setattr(StaleUses, "_read", lambda uses, path: read.append(path) or original(uses, path))
    shop.edit("fees.py", gone, "")
    shop.run("diff")
    assert read == []
    shop.edit("fees.py", "RATE = 1\n", "")
    shop.run("diff")
    assert "loans.py" in read
