"""Files as people save them, and files past a limit."""

import pytest

SOURCES = {
    "api.py": '"""Café."""\nimport db\nfrom fastapi import FastAPI\napp = FastAPI()\n@app.get("/é")\ndef f(): ...\n',
    "db.py": "x = 1\n",
    "web/main.ts": 'import { a } from "@x/a";\nfetch("/é");\n',
    "web/lib/a.vue": "<template>é</template>\n<script>\nexport const a = 1\n</script>\n",
    "web/tsconfig.json": '// é\n{"compilerOptions": {"paths": {"@x/*": ["lib/*"],}}}\n',
    "schema.sql": "CREATE TABLE café (\n  id INT\n);\n",
}


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n")])
def test_marks_and_line_endings_change_no_artifact(project, encoding, newline):
    clean = project()
    for name, text in SOURCES.items():
        clean.write(name, text)
    saved = clean.copy()
    for name, text in SOURCES.items():
        is_refused_by_python = encoding == "utf-16" and name.endswith(".py")
        saved.write(name, text.replace("\n", newline).encode("utf-8" if is_refused_by_python else encoding))
    assert clean.run()["warnings"] == saved.run()["warnings"] == []
    assert saved.artifacts() == clean.artifacts()


def test_a_declared_encoding_is_used(project):
    shop = project()
    shop.write("points/__init__.py", '# coding: gbk\n"""积分"""\n'.encode("gbk"))
    assert shop.index()["modules"][0]["responsibility"] == "积分"


@pytest.mark.parametrize(
    "content, slug",
    [
        ("import db\n".encode("utf-16"), "undecodable"),
        (b"import db\n# caf\xe9\n", "undecodable"),
        (b"import db\ndef broken(:\n", "syntax"),
        (b"import db\nx = " + b"[" * 5000 + b"]" * 5000, "too-deep"),
        (b"import db\n" + b"x = 1\n" * 900_000, "too-large"),
    ],
    ids=["utf-16", "latin-1", "syntax", "deep", "large"],
)
def test_a_faulty_file_gets_a_warning_and_keeps_its_imports(project, content, slug):
    shop = project("== db.py\n")
    shop.write("odd.py", content)
    (warning,) = shop.run()["warnings"]
    assert warning.startswith("odd.py") and warning.endswith(f"[{slug}]")
    assert shop.imports()["odd.py"] == ["db.py"]


def test_a_binary_file_is_not_parsed(project):
    shop = project()
    shop.write("clip.ts", bytes(range(256)) * 100)
    (warning,) = shop.run()["warnings"]
    assert warning.startswith("clip.ts is not text")


def test_syntax_newer_than_python_311_is_read(project):
    shop = project("""
        == db.py
        == new.py
        type Cents = int
        def first[T](items: list[T]) -> T:
            try:
                import db
            except OSError, KeyError:
                print(f"{items["a"]}")
    """)
    assert shop.run()["warnings"] == []
    assert shop.imports()["new.py"] == ["db.py"]


def test_yaml_aliases_are_not_expanded(project):
    shop = project()
    shop.write("laughs.yaml", "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30)))
    assert shop.run()["warnings"] == []


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.sql", "CREATE TABLE café (id INT);"),
        ("a.yml", "a: é"),
        ("a.js", "let a = 'é'"),
        ("tsconfig.json", "{} // é"),
    ],
)
def test_a_file_that_is_not_utf8_is_named(project, name, text):
    shop = project()
    shop.write(name, text.encode("cp1252"))
    (warning,) = shop.run()["warnings"]
    assert warning.startswith(name) and warning.endswith("[undecodable]")
