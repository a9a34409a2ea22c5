"""All of the configuration analysis that a plug-in may use."""

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.frameworks import ConfigRules, Frameworks
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Arguments,
    Atom,
    Constant,
    Container,
    Key,
    Value,
    join,
    texts,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import ROOT

__all__ = [
    "ROOT", "UNKNOWN", "Arguments", "Atom", "ConfigRules", "Constant",
    "Container", "Frameworks", "Key", "KeyPath", "Value", "join",
    "texts", "union", "unsure",
]  # fmt: skip
