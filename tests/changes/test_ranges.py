import random

from archmap.lib.ask import ranges
from archmap.lib.ask.ranges import LineDiff


def hashes(lines):
    return b"".join(line.to_bytes(8, "little") for line in lines)


def test_ranges_cover_exactly_what_random_edits_changed():
    chance = random.Random(4)
    for _ in range(500):
        old, new, expected, fresh = list(range(chance.randint(1, 30))), [], set(), 1000
        for line in old:
            action = chance.choices(["keep", "remove", "replace", "insert"], [6, 1, 1, 1])[0]
            if action != "keep":
                expected.add(len(new) + 1)
            if action in ("replace", "insert"):
                new.append(fresh := fresh + 1)
            if action in ("keep", "insert"):
                new.append(line)
        # A removal next to new lines is a part of their replacement, and marks no line of its own.
        expected = {n for n in expected if n < 2 or new[n - 2] < 1000 or (n <= len(new) and new[n - 1] >= 1000)}
        found = LineDiff(hashes(old), hashes(new)).ranges()
        covered = {line for first, last in found for line in range(first, last + 1)}
        assert covered == {min(line, len(new)) for line in expected if new}
        assert all(before[1] + 1 < after[0] for before, after in zip(found, found[1:], strict=False))  # noqa: RUF007


def test_huge_files_are_compared_a_window_at_a_time(monkeypatch):
    monkeypatch.setattr(ranges, "_LARGEST_TABLE", 400)
    old = list(range(200))
    new = [*old[:5], 900, *old[5:100], *old[102:190], 901, *old[191:]]
    assert LineDiff(hashes(old), hashes(new)).ranges() == ((6, 6), (102, 102), (190, 190))
