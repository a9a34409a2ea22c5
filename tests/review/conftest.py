import pytest


@pytest.fixture
def reviewed(project):
    """Maps a project and changes it. A change is `(file, old, new)`, a description of files, or `-file`."""

    def review(description, *changes):
        review.project = shop = project(description)
        shop.run("diff")
        for change in changes:
            if isinstance(change, tuple):
                shop.edit(*change)
            elif change.startswith("-"):
                (shop.root / change[1:]).unlink()
            else:
                shop.add(change)
        review.warnings = shop.run("diff")["warnings"]
        review.impact = shop.json("diff_impact.json")
        assert review.impact["change_id"]
        return [finding for finding in review.impact["review"] if finding["kind"] != "untested-change"]

    return review
