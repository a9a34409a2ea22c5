"""Builds the interpreter from its parts."""

from collections.abc import Sequence
from inspect import get_annotations

from archmap.lib.etl.flow.calls import Calls
from archmap.lib.etl.flow.containers import Containers
from archmap.lib.etl.flow.effects import Effects
from archmap.lib.etl.flow.expressions import Expressions
from archmap.lib.etl.flow.frameworks import ConfigRules, Frameworks
from archmap.lib.etl.flow.heap import Heap
from archmap.lib.etl.flow.inputs import CodeInputs, YamlInputs
from archmap.lib.etl.flow.libraries import Libraries
from archmap.lib.etl.flow.loading import Loading
from archmap.lib.etl.flow.messages import Messages
from archmap.lib.etl.flow.methods import Methods
from archmap.lib.etl.flow.models import Models
from archmap.lib.etl.flow.modules import Modules
from archmap.lib.etl.flow.objects import Objects
from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.statements import Statements
from archmap.lib.etl.flow.values import Activation


class Interpreter:
    def __init__(self, project: CodeInputs, files: YamlInputs, rules: Sequence[ConfigRules], steps: int) -> None:
        self.project, self.files = project, files
        self.heap = Heap(steps, self.execute)
        shared = project, files, self.heap
        self.calls = Calls(*shared)
        self.containers = Containers(*shared)
        self.effects = Effects(*shared)
        self.expressions = Expressions(*shared)
        self.frameworks = Frameworks(*shared)
        self.frameworks.use_rules(rules)
        self.libraries = Libraries(*shared)
        self.loading = Loading(*shared)
        self.messages = Messages(*shared)
        self.methods = Methods(*shared)
        self.models = Models(*shared)
        self.modules = Modules(*shared)
        self.objects = Objects(*shared)
        self.statements = Statements(*shared)
        # Evaluation is mutually recursive, so the parts can only be connected once all exist.
        parts = {name: part for name, part in vars(self).items() if isinstance(part, Part)}
        for part in parts.values():
            vars(part).update({name: parts[name] for name in get_annotations(type(part))})

    def execute(self, activation: Activation) -> None:
        self.statements.execute(activation)
