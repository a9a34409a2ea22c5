import pytest
from diagrams import MermaidParser
from projects import Project


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("ARCHMAP_EMBEDDER", "hash")
    monkeypatch.delenv("ARCHMAP_OUTPUT", raising=False)
    monkeypatch.delenv("ARCHMAP_LANGUAGE", raising=False)


@pytest.fixture(autouse=True)
def edits_in_this_process(monkeypatch):
    """A forked helper would take the calls that a test counts with it."""
    monkeypatch.setattr("archmap.tasks.findings.while_importing", lambda job, kind, modules: job())


@pytest.fixture
def project(tmp_path):
    """Writes a project that is described inline: `project("== app.py\\nx = 1")`."""
    return lambda description="": Project(tmp_path / "project").add(description)


@pytest.fixture(scope="session")
def mermaid():
    """`mermaid(markdown)` parses each diagram with Mermaid itself, fails on a faulty one, and returns their number."""
    parser = MermaidParser()
    yield parser.check
    parser.close()
