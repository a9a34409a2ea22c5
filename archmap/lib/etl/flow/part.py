"""What every part of the interpreter is given."""

from dataclasses import dataclass

from archmap.lib.etl.flow.heap import Heap
from archmap.lib.etl.flow.inputs import CodeInputs, YamlInputs


@dataclass
class Part:
    """A subclass declares the other parts that it calls as annotated attributes, and `Interpreter` connects them."""

    project: CodeInputs
    files: YamlInputs
    heap: Heap
