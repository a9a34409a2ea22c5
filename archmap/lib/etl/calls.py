"""Questions about the linker's flows."""

from collections.abc import Collection

from archmap.lib.etl.project import Project
from archmap.lib.graph import closure, reverse
from archmap.lib.model.code import Class, Function
from archmap.lib.model.index import Flows, Index, Step, callees_in, file_of, function_id
from archmap.lib.model.syntax import is_stub, last_name, short_name


class CallGraph:
    def __init__(self, flows: Flows, index: Index) -> None:
        self.flows = flows
        self.index = index
        self.callees = callees_in(flows)

    def dispatch(self, project: Project, paths: list[str]) -> None:
        """A call of an abstract method goes to each method that implements it."""
        defined = [(path, node) for path in paths for node in project.definitions(path).values()]
        bases = {short_name(n.name): [last_name(base) for base in n.bases] for _, n in defined if isinstance(n, Class)}
        methods = [(path, n, n.name.rpartition(".")[0]) for path, n in defined if isinstance(n, Function)]
        abstract = {node.name: function_id(path, node.name) for path, node, owner in methods if owner and is_stub(node)}
        for path, node, owner in methods:
            for ancestor in list(closure(bases, [owner]))[1:]:
                if stub := abstract.get(f"{ancestor}.{short_name(node.name)}"):
                    self.callees.setdefault(stub, []).append(function_id(path, node.name))

    def nearest(self, start: str, stops: Collection[str]) -> list[str]:
        """The `stops` that a function calls, directly or through other functions, in the order of the calls."""
        return [id for id in self._descend(start, stops) if id in stops]

    def parts(self, start: str, stops: Collection[str]) -> list[str]:
        """The other functions that it calls on the way."""
        return [id for id in self._descend(start, stops) if id not in stops]

    def _descend(self, start: str, stops: Collection[str]) -> list[str]:
        seen, pending = {start: None}, self._own_calls(start, stops)[::-1]
        while pending:
            if (id := pending.pop()) not in seen:
                seen[id] = None
                pending += () if id in stops else self._own_calls(id, stops)[::-1]
        return list(seen)[1:]

    def _own_calls(self, id: str, stops: Collection[str]) -> list[str]:
        """Less those that one of the `stops` makes for it, and is known to make."""
        steps = [step for step in self.flows.get(id, ()) if step.kind == "call"]
        relayed = {via: self.reached([via]) for via in {step.via for step in steps} if via in stops}
        return [step.target for step in steps if step.target not in relayed.get(step.via, ())] or self.callees.get(
            id, []
        )

    def reached(self, starts: Collection[str]) -> set[str]:
        return set(closure(self.callees, starts))

    def callers_of(self, functions: Collection[str]) -> set[str]:
        """Directly or not, and those functions themselves."""
        return set(closure(reverse(self.callees), functions))

    def writes(self, id: str) -> bool:
        return any(is_write(step) and not step.via for step in self.flows.get(id, ()))

    def deletes(self, id: str) -> bool:
        return any(step.kind == "store" and step.detail == "delete" and not step.via for step in self.flows.get(id, ()))

    def fetches(self, id: str) -> bool:
        return any(step.kind in ("store", "request") for step in self.flows.get(id, ()))


def is_write(step: Step) -> bool:
    return step.kind == "store" and step.detail != "read"


def is_beside(one: str, other: str) -> bool:
    return file_of(one) == file_of(other)
