"""Mermaid's own parser, kept running under Node."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "mermaid"


def diagrams_in(markdown):
    return re.findall(r"(?ms)^```mermaid\n(.*?)^```$", markdown)


class MermaidParser:
    def __init__(self):
        if not shutil.which("node") or not any(
            (p / "node_modules/mermaid").is_dir() for p in (FOLDER, *FOLDER.parents)
        ):
            pytest.skip("diagrams were not parsed: install Node 20, then run `npm install --prefix tests/mermaid`")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.node = subprocess.Popen(["node", FOLDER / "parse.mjs"], encoding="utf-8", **pipes)

    def check(self, markdown):
        diagrams = diagrams_in(markdown)
        for diagram in diagrams:
            assert len(diagram) <= 50_000  # Mermaid checks the size only when it draws
            print(json.dumps(diagram), file=self.node.stdin, flush=True)
            fault = json.loads(self.node.stdout.readline())
            assert fault is None, f"{fault}\n{diagram[:2000]}"
        return len(diagrams)

    def close(self):
        self.node.communicate()
