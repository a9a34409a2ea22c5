import os
import subprocess
import sys
import zipfile

from projects import CHECKOUT


def test_the_wheel_works_outside_the_checkout(project, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert "archmap = archmap.cli:command" in next((tmp_path / "site").glob("*/entry_points.txt")).read_text()
    shop = project("== users/login.py\ndef login(): ...\n")
    twin = shop.copy()
    arguments = ["connexion des utilisateurs", "--language", "fr"]  # needs templates, translations and the glossary
    shop.run(*arguments)
    command = [sys.executable, "-m", "archmap", twin.root, *arguments]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")}, check=True)
    assert twin.json("precise_analysis.json")[0]["module_id"] == "users"
    assert twin.text("01_*") == shop.text("01_*")
