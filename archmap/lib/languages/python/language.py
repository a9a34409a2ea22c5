"""Python's traits."""

from archmap.lib.languages.language import Language
from archmap.lib.model.python_names import BUILTINS

PYTHON = Language(
    "Python",
    is_server_only=True,
    has_packages=True,
    builtins=BUILTINS,
    catch="except",
    evaluates_annotations=True,
    evaluates_defaults=True,
    decorators_wrap=True,
    constructor="__init__",
    class_name="__name__",
)
