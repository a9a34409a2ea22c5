"""The benchmarks that reach into the package still fit it."""

import json
import subprocess
import sys

from projects import CHECKOUT


def test_selection_is_scored_against_what_tests_executed(project, tmp_path):
    shop = project("""
        == fees.py
        def fee():
            return 1
        == test_fees.py
        from fees import fee
        def test_it():
            fee()
        == test_other.py
        def test_it(): ...
    """)
    edit = {"file": "fees.py", "line": 2, "function": "fee", "executed_by": ["test_fees.py"]}
    (truth := tmp_path / "truth.json").write_text(
        json.dumps({"tests": ["test_fees.py", "test_other.py"], "edits": [edit]})
    )
    command = [sys.executable, CHECKOUT / "benchmarks/selection.py", shop.root, truth]
    assert "safety 1.000, selected 0.500" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
