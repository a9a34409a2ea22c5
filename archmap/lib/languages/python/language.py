"""Python's traits."""

from archmap.lib.languages.language import Language
from archmap.lib.model.python_names import BUILTINS

PYTHON = Language("Python", constructor="__init__", class_name="__name__", catch="except", builtins=BUILTINS)
