import random

import pytest

from archmap.lib.store import table
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.keeper import FolderKeeper


def kept(path, tags, key=""):
    """The rows, and the paths that had to be computed."""
    computed, folder = [], OutputFolder(path)
    with folder.locked():
        keeper = FolderKeeper(folder, ignores_caches=False)
        return keeper.rows("rows", str, tags, lambda name: computed.append(name) or tags[name], key), computed


def test_only_a_row_with_another_tag_is_computed_and_the_pack_stays(tmp_path):
    kept(tmp_path, {"a": "1", "b": "2"})
    pack = (tmp_path / ".cache/rows.pack").stat()
    rows, computed = kept(tmp_path, {"a": "1", "b": "3", "c": ""})
    assert (dict(rows), computed) == ({"a": "1", "b": "3", "c": ""}, ["b", "c"])
    assert (tmp_path / ".cache/rows.pack").stat().st_ino == pack.st_ino
    assert kept(tmp_path, {"a": "1"}, "another key")[1] == ["a"]


def test_rows_are_right_after_any_series_of_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_MOST_RECENT_BYTES", 30)
    chance = random.Random(0)
    for _ in range(200):
        names = sorted(chance.sample("abcdefgh", chance.randint(0, 8)))
        tags = {name: chance.choice(["", name * 9, name * 9, "x"]) for name in names}
        rows, _ = kept(tmp_path, tags)
        assert list(rows.items()) == list(rows.every().items()) == list(tags.items())
        assert rows.filled() == {name: tag for name, tag in tags.items() if tag}


@pytest.mark.parametrize("name", ["rows.pack", "rows.msgpack"])
def test_a_damaged_table_is_computed_again(tmp_path, name):
    kept(tmp_path, {"a": "one"})
    file = tmp_path / ".cache" / name
    file.write_bytes(file.read_bytes().replace(b"one", b"two"))
    assert kept(tmp_path, {"a": "one"})[0]["a"] == "one"


def test_a_forked_worker_keeps_its_rows_in_memory(tmp_path, monkeypatch):
    keeper = FolderKeeper(OutputFolder(tmp_path), ignores_caches=False)
    monkeypatch.setattr("os.getpid", lambda: -1)
    assert keeper.rows("rows", str, {"a": "1"}, str.upper).every() == {"a": "A"}
    assert list(tmp_path.iterdir()) == []
