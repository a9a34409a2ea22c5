"""`sync` does only what is needed, and leaves what a fresh `full` would."""

import os
import random
from contextlib import contextmanager
from itertools import count

import pytest

from archmap.tasks import reading
from archmap.tasks.run import Run

ROUTER = "from fastapi import APIRouter\nfrom . import names, service\nrouter = APIRouter(prefix=names.prefix())\n"
MODEL = "from sqlalchemy import Column\nfrom sqlalchemy.orm import declarative_base\nclass User(declarative_base()):\n"
PATHS = '{"compilerOptions": {"paths": {"@x/*": ["a/*"]}}}'
CHUNK = 'import yaml\ndef chunk_text(text):\n    return text.split(yaml.safe_load(open("etl/etl.yaml"))["size"])\n'
# Each file's possible contents; None deletes it.
VERSIONS = {
    "shop/__init__.py": ['"""A shop."""\n', "from .names import *\n", "", "\n", None],
    "etl/__init__.py": ["", "\n"],
    "etl/steps/__init__.py": ["\n", ""],
    "etl/steps/chunk.py": [CHUNK, CHUNK.replace("size", "mark"), CHUNK.rstrip()],
    "etl/etl.yaml": ["size: 1\n", "size: 2\n", "size: |\n  3\n", "size: |\n  3"],
    "shop/names.py": [
        'def prefix():\n    return "/users"\n',
        '\n\ndef prefix():\n    return "/people"\n',
        "from .service import word\ndef prefix():\n    return word()\n",
        "def prefix(:\n",
        None,
    ],
    "shop/names/__init__.py": [None, None, 'prefix = lambda: "/package"\n'],
    "shop/service.py": [
        "from .models import User\ndef find(session):\n    return session.get(User, 1)\n",
        'from fastapi import HTTPException\ndef word():\n    return "/words"\n'
        "def find(s):\n    raise HTTPException(404)\n",
        'from .names import prefix\ndef word():\n    return prefix() or "/loop"\ndef find(s):\n    return word()\n',
    ],
    "shop/models.py": [MODEL + f'    __tablename__ = "{name}"\n    id = Column(primary_key=True)\n' for name in "ab"],
    "shop/api.py": [
        ROUTER + '@router.get("/{id}")\ndef one(id, session):\n    return service.find(session)\n',
        ROUTER + '\n@router.post("")\ndef add():\n    return {"id": 1}\n',
        None,
    ],
    "main.py": [
        f"from fastapi import FastAPI\nfrom shop.api import router\napp = FastAPI()\n"
        f'app.include_router(router, prefix="{p}")\n'
        for p in ("/api", "")
    ],
    "web/page.ts": ['import { base } from "@x/base";\nexport const f = (id) => fetch(`${base}/users/${id}`);\n', None],
    "web/a/base.ts": ['export const base = "/api";\n', None],
    "web/b/base.ts": ['export const base = "/other";\n'],
    "web/tsconfig.json": [PATHS, PATHS.replace("a/*", "b/*"), None],
    "db/schema.sql": ["CREATE TABLE notes (id INT);\n", None],
    "tests/test_api.py": ['def test_one(client):\n    client.get("/api/users/1")\n', "import shop.service\n", None],
    "archmap.yaml": [None, "exclude: [web/]\n", "tests: [service.py]\n", "language: fr\nmodules: [shop/]\n"],
}


def set_version(project, name, content):
    if content is None:
        (project.root / name).unlink(missing_ok=True)
    else:
        project.write(name, content)


@pytest.fixture
def shop(project):
    shop = project()
    for name, versions in VERSIONS.items():
        set_version(shop, name, versions[0])
    shop.run()
    return shop


def assert_equals_full(shop):
    fresh = shop.copy("archmap")
    fresh.run()
    kept = shop.artifacts()
    assert {name: kept.get(name) for name in fresh.artifacts()} == fresh.artifacts()


@contextmanager
def edited_meanwhile(shop, versions, after):
    """Writes these versions once a run has saved the value named `after`, and undoes that when the run is over."""
    before = {name: (shop.root / name).read_bytes() if (shop.root / name).exists() else None for name in versions}
    save = Run.save

    def save_and_edit(run, cached, value):
        save(run, cached, value)
        for name, content in versions.items() if cached.file == f".cache/{after}.msgpack" else ():
            set_version(shop, name, content)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "save", save_and_edit)
        yield
    for name, content in before.items():
        set_version(shop, name, content)


@pytest.mark.parametrize("seed", range(4))
def test_sync_equals_a_fresh_full_after_any_edits_even_during_a_run(shop, seed):
    chance = random.Random(seed)

    def some_versions(most):
        return {
            name: chance.choice(VERSIONS[name]) for name in chance.sample(sorted(VERSIONS), chance.randint(1, most))
        }

    for _ in range(12):
        for name, content in some_versions(3).items():
            set_version(shop, name, content)
        if chance.random() < 0.4:
            with edited_meanwhile(shop, some_versions(8), chance.choice(["listed", "manifest", "imports"])):
                shop.run(chance.choice(["full", "sync", "lite", "diff"]))
        mode = chance.choice(["sync", "sync", "lite", "diff"])
        shop.run(mode)
        if mode == "sync":
            assert_equals_full(shop)


@pytest.mark.parametrize("name", ["shop/names.py", "web/tsconfig.json", "etl/etl.yaml"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_edit_made_and_undone_during_a_run_leaves_no_trace(shop, name, is_deleted):
    with edited_meanwhile(shop, {name: None if is_deleted else VERSIONS[name][1]}, "listed"):
        shop.run("full")
    shop.run("sync")
    assert_equals_full(shop)


def test_a_file_that_never_stops_changing_is_mapped_as_one_scan_saw_it(shop, monkeypatch):
    numbers, saves = count(), Run.save

    def save_and_edit(run, cached, value):
        saves(run, cached, value)
        if cached is reading.LISTED:
            shop.write("shop/names.py", f'def prefix():\n    return "/v{next(numbers)}"\n')

    monkeypatch.setattr(Run, "save", save_and_edit)
    shop.run("full")
    assert [api["route"] for api in shop.json("full_index.json")["apis"]] == ["/api/v0/{id}"]


def test_the_map_does_not_depend_on_the_interpreter(project, monkeypatch):
    shop = project("== app/main.py\nimport cgi, compression, chunk\n== chunk.py\n")
    assert shop.imports()["app/main.py"] == ["chunk.py"]
    monkeypatch.setattr("sys.stdlib_module_names", frozenset())
    assert shop.run("full")["written"] == []


def test_nothing_to_do_parses_and_writes_nothing(shop):
    outcome = shop.run("sync")
    assert (outcome["files_parsed"], outcome["written"]) == (0, [])
    assert not {"facts", "index", "report:01"} & set(outcome["tasks_run"])


def test_only_new_content_is_parsed(shop):
    shop.edit("shop/names.py", "/users", "/clients")
    (shop.root / "db/schema.sql").rename(shop.root / "db/moved.sql")
    assert shop.run("sync")["files_parsed"] == 1
    assert shop.run("full")["files_parsed"] == 15


def test_an_edit_that_keeps_size_and_mtime_is_seen(shop, monkeypatch):
    monkeypatch.setattr("archmap.lib.model.stamps.SETTLING_NS", 0)
    shop.run("sync")
    path = shop.root / "shop/names.py"
    before = path.stat()
    shop.edit("shop/names.py", "/users", "/folks")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list(shop.routes()) == ["GET /api/folks/{id}"]


def test_an_edited_or_deleted_artifact_is_rebuilt(shop):
    (shop.out / "file_routes.json").unlink()
    (shop.out / "08_Matrice_Dépendances.md").write_text("scribbled on")
    assert shop.run("sync")["written"] == ["08_Matrice_Dépendances.md", "file_routes.json"]


def test_a_copied_map_is_warm_and_a_committed_one_is_valid(shop):
    assert shop.copy().run("sync")["files_parsed"] == 0
    assert shop.copy(".cache").run("sync")["written"] == []


def test_check_names_what_is_stale_and_changes_nothing(shop):
    clone = shop.copy(".cache")
    assert "up to date" in clone.call("--check").stdout
    clone.edit("shop/names.py", "/users", "/clients")
    before = clone.artifacts()
    named = clone.call("--check", status=1).stdout.split()
    assert clone.artifacts() == before and not (clone.out / ".cache").exists()
    assert [word for word in named if word in before] == clone.run("sync")["written"]


def test_check_without_a_map_makes_none(project):
    shop = project("== app.py\n")
    assert "full_index.json" in shop.call("--check", status=1).stdout
    assert not shop.out.exists()
