"""The review in the terminal, in report 10 and in a comment, and the gate on it."""

import re

import pytest
from markdown_it import MarkdownIt

SHOP = """
== web/app.py
from flask import Flask
from flask_login import login_required
app = Flask(__name__)
@app.delete("/books")
@login_required
def drop(): ...
== fees/rates.py
"""


@pytest.fixture
def shop(project):
    shop = project(SHOP)
    shop.run()
    shop.edit("web/app.py", "@login_required\n", "import fees.rates\n@app.get('/')\n")
    shop.edit("web/app.py", '@app.delete("/books")\nimport fees.rates\n', 'import fees.rates\n@app.delete("/books")\n')
    return shop


def test_the_gate_fails_after_the_usual_output_and_again_on_a_second_run(shop):
    for _ in range(2):
        said = shop.call("diff", "--fail-on", "broken-call, guard-removed", status=1)
        assert said.stdout.splitlines()[2] == "  guard-removed  DELETE /books  web/app.py:7  login_required"
        assert "found guard-removed (1)" in said.stderr
    shop.call("diff", "--fail-on", "broken-call", "--fail-on", "route-removed")
    report = shop.text("10_*")
    assert report.index("guard-removed") < report.index("Changed file")


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["diff", "--fail-on", "gard-removed"], "Did you mean 'guard-removed'?"),
        (["diff", "--fail-on", ""], "is not a kind of finding"),
        (["sync", "--fail-on", "guard-removed"], "need diff or lite"),
        (["--list", "routes", "--markdown"], "need diff or lite"),
        (["diff", "--markdown", "--json"], "does not go with"),
    ],
)
def test_a_gate_that_could_not_work_is_refused(shop, arguments, said):
    assert said in shop.call(*arguments, status=2).stderr


def test_the_comment_leads_with_the_gravest_and_draws_new_dependencies(shop, mermaid):
    comment = shop.call("diff", "--markdown").stdout
    assert (
        comment.index("guard-removed | `DELETE /books`") < comment.index("route-added |") < comment.index("<details>")
    )
    assert mermaid(comment) == 1 and '-->|"new"|' in comment
    assert "garde retirée" in shop.call("diff", "--markdown", "--language", "fr").stdout


def test_the_projects_text_mentions_nobody_and_makes_no_markup(shop):
    shop.write("@all/x.py", "from web.app import app\n@app.get('/@team/<b>/`|#1 </details>')\ndef page(): ...\n")
    html = MarkdownIt("commonmark").enable("table").render(shop.call("diff", "--markdown").stdout)
    prose = re.sub(r"(?s)<code.*?</code>", "", html)
    assert "@team" in html and not re.search("@|#1|<b>", prose)
    assert prose.count("<details>") == prose.count("</details>")


def test_a_huge_change_fits_and_hides_no_kind(shop):
    routes = "".join(f"@app.get('/{'é' * 200}/{n}')\ndef page{n}(): ...\n" for n in range(400))
    shop.write("web/more.py", f"from web.app import app\n{routes}")
    comment = shop.call("diff", "--markdown").stdout
    assert len(comment) <= 60_000 and "**401** route-added" in comment and "more, in diff_impact.json" in comment
    assert "guard-removed |" in comment and "dependency-added |" in comment
    assert len(shop.call("diff").stdout.splitlines()) < 45 < 800 < len(shop.call("diff", "-v").stdout.splitlines())


def test_a_comment_says_when_there_was_nothing_to_compare_with(project):
    assert "nothing was reviewed" in project(SHOP).call("diff", "--markdown").stdout
