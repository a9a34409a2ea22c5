"""Text stays text in Markdown and in Mermaid."""

import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import DictLoader
from markdown_it import MarkdownIt

from archmap.lib.render import templates
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import code, finished, one_line, source_link, text
from archmap.lib.render.mermaid import Flowchart, Sequence

ENGLISH = Translator("en")
AWKWARD = [
    '<img src=x>; [a](b) "q" | #1; end',
    "```\n%%{init: {}}%%",
    "end",
    "",
    "a@{x}\\",
    "style a:#b; $$x$$",
    "é 表",
]
markup = st.text("a1 _*`|\\[]()<>&;#-+=.!~\n", min_size=1, max_size=12).filter(one_line)
to_html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


@settings(derandomize=True, max_examples=300, deadline=None)
@given(markup)
def test_text_and_code_show_as_written_in_paragraphs_and_cells(value):
    shown = html.escape(one_line(value))
    for written, expected in ((text(value), shown), (code(value), f"<code>{shown}</code>")):
        assert to_html(finished(f"{written} x")) == f"<p>{expected} x</p>\n"
        assert f"<td>{expected}</td>" in to_html(finished(f"| h |\n|---|\n| {written} |"))


def test_a_source_link_holds_any_path():
    assert source_link("..", "a (b)/c#.py", 3) == "[`a (b)/c#.py:3`](../a%20%28b%29/c%23.py#L3)"


@pytest.mark.parametrize(
    ("template", "page"),
    [
        ("{{ x }}", r"\<b\>"),
        ("{{ [x, x|code]|join }}", r"\<b\>, `<b>`"),
        ("{{ _('**{a}** {b}', a=x, b=x|code) }}", r"**\<b\>** `<b>`"),
        ("{% macro m(v) %}*{{ v }}*{% endmacro %}{{ m(x) }}", r"*\<b\>*"),
        ("{{ source('a.py', 2, x) }}", r"[\<b\>](../a.py#L2)"),
    ],
)
def test_templates_escape_values_exactly_once(monkeypatch, template, page):
    monkeypatch.setattr(templates._environment(), "loader", DictLoader({template: template}))
    assert templates.render(template, ENGLISH, "..", x="<b>") == page + "\n"


def test_diagrams_parse_whatever_their_labels(mermaid):
    chart, sequence = Flowchart(ENGLISH), Sequence(ENGLISH)
    for value in AWKWARD:
        for shape in ("box", "round", "pill", "store", "hexagon"):
            chart.node((value, shape), value, value, shape=shape, colour="red", group=value)
        chart.edge((value, "box"), (value, "store"), value)
        sequence.participant(value, value)
        sequence.message(AWKWARD[0], value, value, arrow="error")
    page = f"{chart.markdown()}\n{sequence.markdown()}"
    assert mermaid(page) == 2
    assert "<img" not in page


@pytest.mark.parametrize("name", ["n", "<" * 80])
def test_diagrams_stop_at_the_limits_and_say_so(mermaid, name):
    chart = Flowchart(ENGLISH)
    for number in range(600):
        chart.node(number, name)
        chart.edge(0, number)
    assert mermaid(chart.markdown()) == 1
    assert "more elements are not drawn" in chart.markdown()


def test_the_parser_refuses_a_faulty_diagram(mermaid):
    with pytest.raises(AssertionError, match="Parse error"):
        mermaid("```mermaid\nflowchart LR\na --> end\n```")
