import os
import shutil
import subprocess
import sys

import pytest
from projects import CHECKOUT

SHOP = """
    == shop/api.py
    from fastapi import FastAPI
    app = FastAPI()
    @app.get("/café")
    def menu(): ...
"""


def python(*arguments, cwd, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, encoding="utf-8")


def doit(shop, *arguments):
    command = ("-m", "doit", *arguments, "-f", CHECKOUT / "dodo.py") if arguments[:1] == ("clean",) else ()
    command = command or ("-m", "doit", "-f", CHECKOUT / "dodo.py", *arguments)
    return python(*command, f"project={shop.root.name}", cwd=shop.root.parent)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["snyc"], "Did you mean 'sync'"),
        (["Synchroniser"], "Did you mean 'sync'"),
        (["synchronize"], "Did you mean 'sync'"),
        (["--jsno"], "Did you mean '--json'"),
        (["--since"], "--since needs a value"),
        (["--json", "--tests"], "--tests does not go with --json"),
        (["Full"], "Did you mean 'full'"),
        (["sync", "the", "users"], '"sync the users"'),
        ([" "], "empty"),
        (["full", "--tests"], "diff or lite"),
        (["--since", "HEAD"], "needs diff"),
        (["diff", "--check"], "without another mode"),
    ],
)
def test_bad_usage_names_the_remedy_and_writes_nothing(project, arguments, cause):
    shop = project(SHOP)
    assert cause in shop.call(*arguments, status=2).stderr
    assert not shop.out.exists()


def test_a_missing_path_is_not_created(project):
    shop = project()
    shop.root /= "nowhere"
    assert "nowhere does not exist" in shop.call(status=2).stderr
    assert not shop.root.exists()


def test_the_first_word_alone_picks_the_mode(project):
    shop = project(SHOP)
    assert "no map yet" in shop.call("lite").stdout
    words = ([], ["同步"], ["full", "a", "note"], ["full text search"], ["fulfilment"])
    assert [shop.run(*given)["mode"] for given in words] == ["lite", "sync", "full", "requirement", "requirement"]


def test_an_empty_project_says_what_was_looked_for(project):
    said = project("== notes.txt\n").call().stdout
    assert "no source code" in said and ".py .ts" in said


def test_quiet_and_verbose(project):
    shop = project(SHOP)
    assert shop.call("-q").stdout == ""
    assert "ran full_index" in shop.call("full", "-v").stderr


def test_doit_gives_the_same_bytes(project):
    shop = project(SHOP)
    twin = shop.copy()
    shop.run()
    assert doit(twin).returncode == 0
    assert twin.artifacts() == shop.artifacts()
    assert twin.run("sync")["files_parsed"] == 0


def test_a_doit_target_builds_only_what_it_needs(project):
    shop = project(SHOP)
    assert doit(shop, "file_imports").returncode == 0
    assert list(shop.artifacts()) == ["file_imports.json"]


def test_doit_describes_every_task(project):
    listed = [line.split(maxsplit=1) for line in doit(project(SHOP), "list", "--all").stdout.splitlines()]
    assert {"report", "etl_rules"} <= {words[0] for words in listed}
    assert not [words for words in listed if len(words) == 1]


@pytest.mark.parametrize("name, content", [("archmap.yaml", "language: fr\n"), ("README.md", "A shop.\n")])
def test_lite_says_when_the_reports_predate_an_input(project, name, content):
    shop = project(SHOP)
    shop.run()
    shop.write("shop/new.py", "x = 1\n")
    assert "01-09" not in shop.call().stdout
    assert shop.call().stdout.splitlines()[:-1] == ["No change, no update needed"]
    shop.write(name, content)
    assert "01-09" in shop.call().stdout
    shop.run("sync")
    assert "01-09" not in shop.call().stdout


def test_doit_refuses_a_variable_that_it_would_drop(project):
    shop = project(SHOP)
    assert "Did you mean 'note'" in doit(shop, "notes=x").stderr
    assert "note= does not go with sync" in doit(shop, "同步", "note=x").stderr
    assert not shop.out.exists()


def test_doit_clean_keeps_the_records(project):
    shop = project(SHOP)
    shop.run()
    shop.write("shop/new.py", "x = 1\n")
    shop.run()
    assert doit(shop, "clean", "--clean-all").returncode == 0
    assert {"diff_history.jsonl", "file_line_hashes.json"} <= set(shop.artifacts())
    assert "full_index.json" not in shop.artifacts()


@pytest.mark.parametrize(
    "name, content", [("archmap.yaml", "exclued: []"), ("archmap/full_index.json", '{"format": 9}')]
)
def test_doit_refuses_bad_input_without_a_traceback(project, name, content):
    shop = project(SHOP)
    shop.write(name, content)
    refused = doit(shop)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert name.rpartition("/")[2] in refused.stderr


@pytest.mark.parametrize("can_fork", [True, False], ids=["fork", "spawn"])
def test_none_of_the_project_runs_from_its_own_folder(project, can_fork):
    shop = project("== doit.cfg\n[GLOBAL]\nreporter = nonsense\n")
    for name in ("dodo", "signal", "yaml", "multiprocessing", "msgspec", *(f"m{n}" for n in range(50))):
        shop.write(f"{name}.py", f"open({str(shop.root / 'ran')!r}, 'w').close()  # {name}\n")
    launcher = shop.root.parent / "launcher.py"
    launcher.write_text(
        "import sys\nfrom archmap.lib import workers\nfrom archmap.cli import main\n"
        f"workers.CAN_FORK &= {can_fork}\nif __name__ == '__main__':\n    sys.exit(main())\n"
    )
    assert python(launcher, ".", cwd=shop.root, PYTHONPATH=str(CHECKOUT)).returncode == 0
    assert python(CHECKOUT / "archmap", ".", "full", cwd=shop.root).returncode == 0
    assert not (shop.root / "ran").exists()


def test_the_c_locale_gives_the_same_bytes(project):
    shop = project(SHOP + "    == été/à.py\n    x = 1\n")
    twin = shop.copy()
    shop.run("--language", "fr")
    assert python(CHECKOUT / "archmap", ".", "--language", "fr", cwd=twin.root, LC_ALL="C").returncode == 0
    assert twin.artifacts() == shop.artifacts()


@pytest.mark.parametrize(
    "arguments, settings, variable, said",
    [
        (["--language=fr", "--since"], "", "", "--since demande une valeur"),
        (["snyc"], "", "fr", "Vouliez-vous dire «\u00a0sync\u00a0»\u00a0?"),
        (["--nope"], "language: fr", "", "option inconnue"),
        ([], "language: 'FR'\nexclude: [*.py]", "", "ligne 2\u00a0: une valeur"),
        (["snyc", "--language", "en"], "language: fr", "fr", "Did you mean"),
    ],
)
def test_an_error_is_in_the_language_asked(project, monkeypatch, arguments, settings, variable, said):
    shop = project()
    shop.write("archmap.yaml", settings)
    monkeypatch.setenv("ARCHMAP_LANGUAGE", variable)
    assert said in shop.call(*arguments, status=2).stderr


def test_help_and_doit_speak_french(project):
    shop = project("== archmap.yaml\nlanguage: fr\n")
    assert shop.call("--help").stdout.startswith("utilisation\u00a0: archmap CHEMIN")
    assert "notes= est inconnu" in doit(shop, "notes=x").stderr
    assert "pas une cible" in doit(shop, "snyc").stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [[], ["--help"], ["--json"], ["diff", "--tests"]])
def test_lost_output_is_a_failure_with_no_traceback(project, arguments):
    shop = project("== test_a.py\ndef test_a(): ...\n")
    command = [sys.executable, CHECKOUT / "archmap", shop.root, *arguments]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("archmap: The output could not be written: No space left on device.\n")
    reader, writer = os.pipe()
    os.close(reader)
    shutil.rmtree(shop.out, ignore_errors=True)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and "Error" not in done.stderr


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["diff", "--tests", "--runner", "unittest"], "test_e\u0301订\n"),
        (["diff", "--tests", "--runner", "pytest"], "test_e\u0301订.py\n"),
        (["--output", "地图"], "Artifacts: 地图/\n"),
    ],
)
def test_paths_survive_a_narrow_pipe(project, arguments, said):
    shop = project("== test_e\u0301订.py\nimport unittest\nclass T(unittest.TestCase):\n    def test_a(self): ...\n")
    assert python(CHECKOUT / "archmap", ".", *arguments, cwd=shop.root, PYTHONIOENCODING="ascii").stdout.endswith(said)


def test_a_locale_that_is_not_utf8_gives_the_same_files(project):
    shop = project(SHOP)
    twin = shop.copy()
    shop.run()
    done = python(CHECKOUT / "archmap", twin.root, cwd=twin.root, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert done.returncode == 0, done.stderr
    assert twin.artifacts() == shop.artifacts()
