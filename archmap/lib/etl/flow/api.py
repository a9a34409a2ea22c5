"""All of the configuration analysis that a plug-in may use."""

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.frameworks import ConfigRules, Frameworks
from archmap.lib.etl.flow.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Atom,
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
    "NONE", "ROOT", "UNKNOWN", "Arguments", "Atom", "ConfigRules",
    "Container", "Frameworks", "Key", "KeyPath", "Value", "join",
    "texts", "union", "unsure",
]  # fmt: skip
