"""Mermaid diagrams that parse whatever their labels hold, and stay within what Mermaid will draw."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Literal

from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown, one_line

MAX_EDGES = 500
MAX_CHARACTERS = 50_000
_RESERVE = 500  # for the header and the styles
_LABEL_LENGTH = 80
# All but plain punctuation: Mermaid reads labels as HTML, Markdown and KaTeX, and `#`, `;`, `%` and `:` as its own.
_ACTIVE = lazy(r"[^\w ./,()'=?!{}\[\]+\-·…→]|_(?:(?<![^\W_]_)|(?![^\W_]))|^[-+]|(?<=\d)[.)](?= )|(?<=\])\(")
_SHAPES = {"box": "[{}]", "round": "({})", "pill": "([{}])", "store": "[({})]", "hexagon": "{{{{{}}}}}"}
_COLOURS = {
    "blue": "fill:#dbeafe,stroke:#2563eb",
    "green": "fill:#dcfce7,stroke:#16a34a",
    "amber": "fill:#fef3c7,stroke:#d97706",
    "red": "fill:#fee2e2,stroke:#dc2626",
    "violet": "fill:#ede9fe,stroke:#7c3aed",
    "grey": "fill:#f1f5f9,stroke:#64748b",
}
_FRAME = "fill:none,stroke:#94a3b8"
_ARROWS = {"call": "->>", "answer": "-->>", "background": "-)", "error": "--x"}

Shape = Literal["box", "round", "pill", "store", "hexagon"]
Colour = Literal["", "blue", "green", "amber", "red", "violet", "grey"]
Arrow = Literal["call", "answer", "background", "error"]


@lru_cache(maxsize=16_384)
def label(*lines: str) -> str:
    """Lines of any text, each cut to a readable length."""
    shown = (_ACTIVE.sub(lambda found: f"#{ord(found[0])};", one_line(line, _LABEL_LENGTH)) for line in lines)
    return "<br>".join(filter(None, shown)) or "#32;"


def wrapped(path: str, width: int = 28) -> list[str]:
    """A path or URL in lines that break after a `/`, since Mermaid only breaks at spaces."""
    lines = [""]
    for part in re.split(r"(?<=/)(?!…)", masked(path)):
        if len(lines[-1]) + len(part) > width and lines[-1]:
            lines.append("")
        lines[-1] += part
    return lines


class _Diagram:
    """What is added once a limit is reached is left out and counted, so add the important things first."""

    def __init__(self, _: Translator) -> None:
        self._translate = _
        self._ids: dict[Hashable, str] = {}
        self._size = _RESERVE
        self._edges = 0
        self._left_out = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._ids

    def _fits(self, line: str) -> bool:
        size = self._size + len(line.encode(errors="replace")) + 1
        if size > MAX_CHARACTERS:
            self._left_out += 1
            return False
        self._size = size
        return True

    def _arrow(self, start: Hashable, arrow: str, end: Hashable, after: str = "") -> list[str]:
        if start not in self or end not in self or self._edges == MAX_EDGES - 1:
            self._left_out += 1
            return []
        self._edges += 1
        line = f"{self._ids[start]}{arrow}{self._ids[end]}{after}"
        return [line] if self._fits(line) else []

    def _block(self, lines: list[str]) -> Markdown:
        block = "\n".join(("```mermaid", *lines, "```"))
        if self._left_out:
            note = self._translate.count(
                self._left_out, "{n} more element is not drawn.", "{n} more elements are not drawn."
            )
            block += f"\n\n*{note}*"
        return Markdown(block)


class Flowchart(_Diagram):
    """Nodes are named by any key, and come before their edges."""

    def __init__(self, _: Translator, direction: Literal["LR", "TB"] = "LR") -> None:
        super().__init__(_)
        self._direction = direction
        self._groups: dict[str, list[str]] = {"": []}
        self._links: list[str] = []
        self._colours: set[Colour] = set()

    def node(self, key: Hashable, *lines: str, shape: Shape = "box", colour: Colour = "", group: str = "") -> None:
        """`group` is the title of a frame around the nodes that share it. A key's first node is the one kept."""
        if key in self:
            return
        name = f"n{len(self._ids)}"
        line = name + _SHAPES[shape].format(f'"{label(*lines)}"') + (colour and f":::{colour}")
        frame = "" if group in self._groups else f"{self._frame(len(self._groups), group)}\nend\nstyle g000 {_FRAME}\n"
        if self._fits(frame + line):
            self._ids[key] = name
            self._groups.setdefault(group, []).append(line)
            self._colours.add(colour)

    def edge(
        self, start: Hashable, end: Hashable, text: str = "", *, dashed: bool = False, mutual: bool = False
    ) -> None:
        arrow = "<" * mutual + ("-.->" if dashed else "-->") + (text and f'|"{label(text)}"|')
        self._links += self._arrow(start, f" {arrow} ", end)

    def markdown(self) -> Markdown:
        lines = [f"flowchart {self._direction}"]
        for number, (title, nodes) in enumerate(self._groups.items()):
            lines += (self._frame(number, title), *nodes, "end", f"style g{number} {_FRAME}") if title else nodes
        styles = [f"classDef {name} {style},color:#111" for name, style in _COLOURS.items() if name in self._colours]
        return self._block([*lines, *self._links, *styles])

    @staticmethod
    def _frame(number: int, title: str) -> str:
        return f'subgraph g{number}["{label(title)}"]'


class Sequence(_Diagram):
    """Participants are named by any key, and stand in the order of their addition."""

    def __init__(self, _: Translator) -> None:
        super().__init__(_)
        self._participants: list[str] = []
        self._lines: list[str] = []

    def participant(self, key: Hashable, *lines: str) -> None:
        if key not in self:
            name = f"p{len(self._ids)}"
            if self._fits(line := f"participant {name} as {label(*lines)}"):
                self._ids[key] = name
                self._participants.append(line)

    def message(self, start: Hashable, end: Hashable, *lines: str, arrow: Arrow = "call") -> None:
        self._lines += self._arrow(start, _ARROWS[arrow], end, f": {label(*lines)}")

    def markdown(self) -> Markdown:
        return self._block(["sequenceDiagram", *self._participants, *self._lines])
