"""The search for a test's requests tries only some offsets, and must miss no spelling."""

import pytest

from archmap.lib.model.conventions import Conventions
from archmap.lib.symbols.requests import sends_in

CLIENTS = Conventions(client_names=("client", "request"))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("client.get(url)", [1]),
        ("x = 1\nself.client.post(url)\nclient.get(other)", [2, 3]),
        ("await request(app)\n\n  .get(url)", [3]),
        ("await fetch(url)", [1]),
        ("urllib.request.urlopen(url)", [1]),
        ("getattr(self.client, verb)(url)", [1]),
        ("cache.get(url)\nprefetch(url)", []),
    ],
)
def test_each_spelling_of_a_request_is_found_on_its_line(text, lines):
    assert [send.line for send in sends_in(text, CLIENTS)] == lines
