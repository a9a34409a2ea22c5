"""Measures which test files execute each function of a Python project, as the truth for benchmarks/selection.py.

Usage: python benchmarks/executed_functions.py PROJECT PACKAGE TESTS_GLOB [PYTEST_OPTION...] > truth.json
Run it with a Python that has the project (installed with -e), pytest and coverage. It runs the project's tests.
"""

import ast
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from coverage import CoverageData


def executed_lines(test, package, options):
    """Each file gets a process of its own, so that what runs on import counts for all that import it."""
    with tempfile.TemporaryDirectory() as scratch:
        data = CoverageData(f"{scratch}/data")
        measure = ["coverage", "run", f"--rcfile={os.devnull}", f"--data-file={scratch}/data", f"--source={package}"]
        command = [sys.executable, "-m", *measure, "-m", "pytest", "-q", test, *options]
        if subprocess.run(command, capture_output=True, timeout=600).returncode > 1:
            return None  # it could not be collected, or holds no test
        data.read()
        return {Path(file).resolve(): set(data.lines(file)) for file in data.measured_files()}


def functions(path):
    """The name of each function, and the lines of the first statement after its docstring."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            body = node.body[ast.get_docstring(node) is not None :]
            if body and body[0].lineno > node.lineno and not getattr(body[0], "decorator_list", None):
                yield node.name, range(body[0].lineno, body[0].end_lineno + 1)


def main(project, package, pattern, *options):
    os.chdir(project)
    runs = {test.as_posix(): executed_lines(test, package, options) for test in sorted(Path().glob(pattern))}
    runs = {test: lines for test, lines in runs.items() if lines is not None}
    edits = []
    for path in sorted(Path(package).rglob("*.py")):
        ran = {test: lines.get(path.resolve(), set()) for test, lines in runs.items()}
        for name, first in functions(path):
            if tests := [test for test, lines in ran.items() if not lines.isdisjoint(first)]:
                edits.append({"file": path.as_posix(), "function": name, "line": first[0], "executed_by": tests})
    json.dump({"tests": list(runs), "edits": edits}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
