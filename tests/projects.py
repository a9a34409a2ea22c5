"""Small projects on disk, and ArchMap run on them in this process."""

import io
import json
import re
import shutil
import subprocess
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

from archmap.cli import main

CHECKOUT = Path(__file__).parents[1]


class Project:
    def __init__(self, root):
        self.root = root
        self.out = root / "archmap"
        root.mkdir(parents=True, exist_ok=True)

    def add(self, description):
        """A line `== path` starts each file."""
        _, *pieces = re.split(r"(?m)^== (.+)\n?", textwrap.dedent(description))
        for name, content in zip(pieces[::2], pieces[1::2], strict=True):
            self.write(name, content)
        return self

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert text.count(old) == 1
        self.write(name, text.replace(old, new))

    def call(self, *arguments, status=0):
        stdout, stderr = io.StringIO(), io.StringIO()
        with redirect_stdout(stdout), redirect_stderr(stderr):
            returned = main([str(self.root), *arguments])
        assert returned == status, stderr.getvalue()
        return SimpleNamespace(stdout=stdout.getvalue(), stderr=stderr.getvalue())

    def run(self, *arguments):
        return json.loads(self.call(*arguments, "--json").stdout)

    def text(self, pattern):
        (path,) = self.out.glob(pattern)
        return path.read_text("utf-8")

    def json(self, pattern):
        return json.loads(self.text(pattern))

    def artifacts(self):
        files = {path.relative_to(self.out).as_posix(): path for path in self.out.rglob("*") if path.is_file()}
        return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".cache/")}

    def copy(self, *without):
        target = self.root.parent / "elsewhere"
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(self.root, target, ignore=shutil.ignore_patterns(*without))
        return Project(target)

    def git(self, *arguments, check=True):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, check=check, capture_output=True, text=True).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--message=step")
        return self

    def clone(self, *options):
        target = self.root.parent / "clone"
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", *options, self.root.as_uri(), target)
        return Project(target)

    def index(self):
        self.run("sync")
        return self.json("full_index.json")

    def imports(self):
        self.run("sync")
        return self.json("file_imports.json")["files"]

    def routes(self):
        """Routes by "METHOD /path"."""
        return {f"{api['method']} {api['route']}": api for api in self.index()["apis"]}

    def stores(self):
        return {store["name"]: store for store in self.index()["storages"]}

    def tests_after(self, name, old, new):
        """The tests that an edit selects."""
        self.run("full")
        self.edit(name, old, new)
        self.run("diff")
        return set(self.json("diff_impact.json")["test_selection"]["selected"])
