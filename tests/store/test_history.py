import pytest
from msgspec import Struct

from archmap.lib.model.changes import Recorded
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.history import History


class Entry(Struct):
    note: str


def opened(path):
    (path / ".cache").mkdir(exist_ok=True)
    return History(OutputFolder(path), "history.jsonl", Entry)


def test_appended_entries_keep_their_order_and_every_key(tmp_path):
    opened(tmp_path).append({"note": "a\nb\u2028", "more": 1})
    opened(tmp_path).append({"note": "精度"})
    history = opened(tmp_path)
    assert [entry.note for entry in history.entries] == ["a\nb\u2028", "精度"]
    assert b'"more":1' in bytes(history.line(0))


def test_damaged_lines_are_kept_aside_and_the_others_stay(tmp_path):
    content = b'{"note":"a"}\nnote\n[]\n\xff\n{"note":"b"}\n{"note":"cut'
    (tmp_path / "history.jsonl").write_bytes(content)
    (problem,) = opened(tmp_path).problems
    assert (problem.slug, problem.line) == ("damaged-history", 2)
    assert (tmp_path / problem.detail).read_bytes() == content
    mended = opened(tmp_path)
    assert ([entry.note for entry in mended.entries], mended.problems) == (["a", "b"], [])


def test_what_an_editor_or_git_does_to_a_file_is_no_damage(tmp_path):
    (tmp_path / "history.jsonl").write_bytes(b'\xef\xbb\xbf{"note":"a"}\r\n\r\n{"note":"b"}')
    opened(tmp_path).append({"note": "c"})
    assert (tmp_path / "history.jsonl").read_bytes() == b'{"note":"a"}\n{"note":"b"}\n{"note":"c"}\n'


def test_a_merged_history_is_put_in_order_without_doubles(tmp_path):
    first, second, third = (b'{"recorded_at":"2025-01-0%d"}\n' % day for day in (1, 2, 3))
    conflict = [b"<<<<<<< HEAD\n", first, third, b"||||||| base\n", b"=======\n", first, second, b">>>>>>> side\n"]
    (tmp_path / "history.jsonl").write_bytes(b"".join(conflict))
    (tmp_path / ".cache").mkdir()
    assert History(OutputFolder(tmp_path), "history.jsonl", Recorded).problems == []
    assert (tmp_path / "history.jsonl").read_bytes() == first + second + third


def test_a_history_is_appended_to_without_being_read(tmp_path, monkeypatch):
    def append(note):
        folder = OutputFolder(tmp_path)
        with folder.locked():
            history = History(folder, "history.jsonl", Entry)
            history.append({"note": note})
        return history

    append("a")
    before = (tmp_path / "history.jsonl").stat()
    monkeypatch.delattr(History, "_read")
    history = append("b")
    assert [history.line(0), history.line(-1)] == [b'{"note":"a"}', b'{"note":"b"}']
    assert (tmp_path / "history.jsonl").stat().st_ino == before.st_ino


def test_the_part_of_a_line_that_a_killed_run_left_is_dropped_in_silence(tmp_path, monkeypatch):
    def torn(folder, name, content):
        with (tmp_path / name).open("ab") as file:
            file.write(content[:5])
        raise KeyboardInterrupt

    opened(tmp_path).append({"note": "a"})
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(OutputFolder, "append", torn)
        opened(tmp_path).append({"note": "b"})
    assert opened(tmp_path).problems == []
    assert (tmp_path / "history.jsonl").read_bytes() == b'{"note":"a"}\n'
