import pytest

from archmap.lib.model.problems import InputError
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import SNAPSHOT, refuse_newer_formats


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_newer_format_is_refused_however_it_was_saved(tmp_path, encoding):
    (tmp_path / SNAPSHOT).write_text('{"format": 99, "files": {}}', encoding)
    with pytest.raises(InputError, match="has format 99"):
        refuse_newer_formats(OutputFolder(tmp_path))
