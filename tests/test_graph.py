from hypothesis import given, settings
from hypothesis import strategies as st

from archmap.lib.graph import chain, closure, cycles

NODES = st.sampled_from("abcdefg")


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(NODES, st.lists(NODES)))
def test_cycles_are_the_groups_that_reach_each_other(edges):
    reach = {node: set(closure(edges, [node])) for node in "abcdefg"}
    groups = {frozenset(other for other in reach[node] if node in reach[other]) for node in reach}
    assert {frozenset(members) for members in cycles(edges)} == {group for group in groups if len(group) > 1}


def test_a_long_cycle_needs_no_recursion():
    edges = {str(n): [str((n + 1) % 5000)] for n in range(5000)}
    assert [len(members) for members in cycles(edges)] == [5000]


def test_a_chain_is_a_shortest_one():
    assert chain(closure({"a": ["b", "c"], "b": ["c"], "c": ["d"]}, ["a"]), "d") == ["a", "c", "d"]
