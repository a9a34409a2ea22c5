"""Keeps what a run never uses of its libraries from being imported. doit's would be a quarter of start-up."""

import sys
from importlib.util import find_spec, module_from_spec
from typing import Any

# doit's package brings its command line, and its modules import the others for features that ArchMap does not use.
_MODULES = ("doit", "pdb", "dbm", "subprocess", "hashlib")


def defer_imports() -> None:
    for name in _MODULES:
        if name not in sys.modules:
            _defer(name)


def _defer(name: str) -> None:
    """Unlike with importlib's LazyLoader, importing the module again, or one of its submodules, does not run it."""
    spec = find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[name] = module_from_spec(spec)

    def attribute(wanted: str) -> Any:
        if wanted.startswith("__") and wanted not in ("__all__", "__version__"):
            raise AttributeError(wanted)
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, wanted)

    vars(module)["__getattr__"] = attribute
