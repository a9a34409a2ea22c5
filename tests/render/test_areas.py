"""Rolling paths up, and thinning edges out."""

from hypothesis import given, settings
from hypothesis import strategies as st

from archmap.lib.render.reports.areas import chapters, roll_up, strongest

folders = st.lists(st.sampled_from("abcd"), min_size=1, max_size=4).map(lambda parts: "/".join(parts) + "/")


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(folders | st.just("./"), st.integers(1, 50)), st.integers(1, 12))
def test_areas_hold_every_path_once_under_distinct_names(weights, limit):
    assert len(roll_up(weights, limit)) == min(limit, len(weights))
    for areas in (roll_up(weights, limit), chapters(weights, limit)):
        assert sorted(path for area in areas for path in area.members) == sorted(weights)
        assert len({(area.name, area.is_rest) for area in areas}) == len(areas)


def test_a_wide_folder_does_not_take_the_room_of_a_heavy_one():
    weights = {f"plugins/p{number}/": 1 for number in range(50)} | {"core/db/": 20, "core/web/": 20}
    assert [area.name for area in roll_up(weights, 3)] == ["core/db/", "core/web/", "plugins/…"]


def test_chapters_split_only_what_is_too_long():
    routes = {"/api/users": 2, "/api/users/{id}": 3, "/api/items": 2, "/api/items/{id}": 2, "/api/a": 1, "/api/b": 1}
    assert [area.name for area in chapters(routes, 20)] == ["/api/…"]
    found = [(area.name, area.is_rest) for area in chapters(routes, 6)]
    assert found == [("/api/…", True), ("/api/items/…", False), ("/api/users/…", False)]


def test_a_weak_edge_stays_when_it_is_a_nodes_only_one():
    weights = {("a", "b"): 9, ("a", "c"): 7, ("b", "c"): 8, ("d", "a"): 1}
    assert strongest(weights, 3) == [("a", "b"), ("b", "c"), ("d", "a")]
