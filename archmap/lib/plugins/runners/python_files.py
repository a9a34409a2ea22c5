"""What pytest, unittest and Django share: telling tests by their text, and finding a module by its name."""

from archmap.lib.model.paths import child, folder_and_above, name_of
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.project import Project, is_in_test_folder


def looks_like_test(project: Project, path: str) -> bool:
    """For a file that is named like one. Outside a test folder, `ab_test.py` or a command `test_mail.py` is not."""
    if name_of(path) in ("__init__.py", "conftest.py"):
        return name_of(path) == "__init__.py" and holds_cases(project, path)
    if name_of(path) == "tests.py" or is_in_test_folder(path):
        return True
    found = project.noted(path, marks)
    is_test = "tests" in found or "test words" in found
    return "/management/commands/" not in path if is_test else "definitions" not in found


def holds_cases(project: Project, path: str) -> bool:
    """A method that is just called `test` is as often a helper's."""
    found = project.noted(path, marks)
    return "case words" in found and ("cases" in found or ("bare case" in found and "tests/" in path))


def module_files(project: Project, home: str, dotted: str) -> list[str]:
    """The files that a dotted name may mean; else the name itself, which the import resolver may know."""
    stem = dotted.partition(":")[0].strip().replace(".", "/")
    endings = (f"{stem}.py", f"{stem}/__init__.py")
    for folder in folder_and_above(home):
        if found := project.first(folder, (*endings, *(f"src/{ending}" for ending in endings))):
            return [found]
    files = [(path, e) for e in endings for path in project.named(name_of(e)) if path.endswith(f"/{e}")]
    return [path for path, e in files if f"{path.removesuffix(e)}__init__.py" not in project.digests] or [dotted]


def top_folder(project: Project, folder: str) -> str:
    """The first folder, from this one up, that is no package."""
    return next((top for top in folder_and_above(folder) if child(top, "__init__.py") not in project.digests), "")
