"""What every part of the interpreter is given."""

from dataclasses import dataclass

from archmap.lib.etl.flow.heap import Heap
from archmap.lib.etl.flow.yaml_files import YamlFiles
from archmap.lib.etl.project import Project


@dataclass
class Part:
    """A subclass declares the other parts that it calls as annotated attributes, and `Interpreter` connects them."""

    project: Project
    files: YamlFiles
    heap: Heap
