"""What a Python file's imports of one project file bind. Statements are told by name, among the resolved edges."""

from collections.abc import Iterator, Set

from archmap.lib.changes.tree import Tree
from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.facts import Import
from archmap.lib.model.paths import name_of


def module_name(path: str) -> str:
    return name_of(path.removesuffix("/__init__.py")).removesuffix(".py")


def statements_for(tree: Tree, importer: str, imported: str) -> list[Import]:
    module = module_name(imported)
    endings = (module, "") if name_of(imported) == "__init__.py" else (module,)  # `from . import name`
    return [
        statement
        for statement in tree.facts.outline(importer).imports
        if statement.specifier.rpartition(".")[2] in endings or any(module in names for names in statement.names)
    ]


def is_imported_on_load(tree: Tree, importer: str, imported: str) -> bool:
    """False only if it is imported for type checkers or inside functions. All of a test's functions run."""
    if tree.role(importer) == "test":
        return True
    statements, functions = statements_for(tree, importer, imported), tree.facts.symbols(importer)
    return not statements or any(
        statement.kind != "type"
        and not any(f.kind == "function" and f.line < statement.line <= f.last_line for f in functions)
        for statement in statements
    )


def names_offered(statement: Import, imported: str, affected: Set[str]) -> Iterator[str]:
    """The words under which the affected names of the imported file can appear in the importer."""
    module = module_name(imported)
    for name, bound in statement.names:
        if name == EVERY_NAME:
            yield from affected
        elif name in affected or f"{name}!" in affected:
            yield bound
        if name in ("", module):
            # The module itself: used as a value, or through an attribute. A package also offers its modules'.
            is_outer_package = not name and bound == statement.specifier.partition(".")[0]
            yield f"{module if is_outer_package else bound}!"
            yield from (f".{word}" for word in affected if word.isidentifier())
            if name_of(imported) == "__init__.py":
                yield from (word for word in affected if not word.isidentifier())
