"""The manual keeps in step with the code, and its links lead somewhere."""

import re
from typing import get_args
from urllib.parse import unquote

import pytest
from projects import CHECKOUT

from archmap.lib.model.facts import Fault

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
SLUG = re.compile(r'\b(?:Problem|Unresolved|_complain)\(\s*"([a-z-]+)"')


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_each_slug_has_one_row_in_order():
    sources = (path.read_text("utf-8") for path in (CHECKOUT / "archmap").rglob("*.py"))
    slugs = {slug for source in sources for slug in SLUG.findall(source)} | set(get_args(Fault)) - {""}
    assert re.findall(r"(?m)^\| `(.+?)` \|", prose(CHECKOUT / "docs/warnings.md")) == sorted(slugs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for address in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = unquote(address).partition("#")
        target = page.parent / name if name else page
        assert target.exists(), address
        assert not anchor or target.suffix != ".md" or anchor in anchors(target), address
