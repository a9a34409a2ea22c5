"""Closure, cycles and shortest chains over `{node: successors}` mappings."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import TypeVar

Node = TypeVar("Node")
Edges = Mapping[str, Iterable[str]]


def reverse(edges: Edges) -> dict[str, list[str]]:
    reversed_edges: dict[str, list[str]] = {}
    for node in sorted(edges):
        for successor in edges[node]:
            reversed_edges.setdefault(successor, []).append(node)
    return reversed_edges


def closure(
    edges: Mapping[Node, Iterable[Node]] | Callable[[Node], Iterable[Node] | None], starts: Iterable[Node]
) -> dict[Node, Node | None]:
    """Every node that the starts reach, breadth first, with the node that it was first reached from."""
    reached: dict[Node, Node | None] = dict.fromkeys(starts)
    queue, successors = deque(reached), edges if callable(edges) else edges.get
    while queue:
        node = queue.popleft()
        for successor in successors(node) or ():
            if successor not in reached:
                reached[successor] = node
                queue.append(successor)
    return reached


def chain(reached: Mapping[str, str | None], end: str) -> list[str]:
    """The shortest way from a start of a closure to one of its nodes."""
    nodes = [end]
    while (previous := reached[nodes[-1]]) is not None:
        nodes.append(previous)
    return nodes[::-1]


def components(edges: Edges) -> Iterator[list[str]]:
    """Strongly connected components, each after all that it points to (Tarjan's method, without recursion)."""
    order: dict[str, int] = {}
    lowest: dict[str, int] = {}
    open_nodes: list[str] = []
    for root in edges:
        if root in order:
            continue
        order[root] = lowest[root] = len(order)
        trail = [(root, iter(edges[root]), len(open_nodes))]
        open_nodes.append(root)
        while trail:
            node, successors, position = trail[-1]
            for successor in successors:
                if successor not in order:
                    order[successor] = lowest[successor] = len(order)
                    trail.append((successor, iter(edges.get(successor, ())), len(open_nodes)))
                    open_nodes.append(successor)
                    break
                if successor in lowest:
                    lowest[node] = min(lowest[node], order[successor])
            else:
                trail.pop()
                if lowest[node] < order[node]:
                    parent = trail[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    continue
                members = open_nodes[position:]
                del open_nodes[position:]
                for member in members:
                    del lowest[member]
                yield members


def cycles(edges: Edges) -> list[list[str]]:
    """Groups of nodes that all reach each other, the largest first."""
    groups = [sorted(members) for members in components(edges) if len(members) > 1]
    return sorted(groups, key=lambda members: (-len(members), members))


def cycle_numbers(edges: Edges) -> dict[str, int]:
    """For each node on a cycle, a number that it shares with the nodes that reach it and that it reaches."""
    return {node: number for number, members in enumerate(cycles(edges)) for node in members}


def edges_of(links: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    edges: dict[str, list[str]] = {}
    for start, end in sorted(set(links)):
        edges.setdefault(start, []).append(end)
    return edges


def loops(edges: Edges, through: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
    """The shortest way round through each of these links that lies on one, unless an earlier way holds it."""
    groups = cycle_numbers(edges)
    told: set[tuple[str, str]] = set()
    for start, end in through:
        if start in groups and groups[start] == groups.get(end) and (start, end) not in told:
            way = [start, *chain(closure(edges, [end]), start)]
            told.update(pairwise(way))
            yield way
