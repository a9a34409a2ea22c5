JOBS = """
== timing.py
clock = make_clock()
== jobs.py
from timing import clock as timer
@timer.every(5)
def sweep(): ...
@timer.never
def idle(): ...
"""


def test_a_change_of_the_setting_alone_refreshes_the_map(project):
    site = project(JOBS)
    assert site.index()["entry_points"] == []
    for mode, kind in (("lite", "schedule"), ("sync", "task")):
        site.write("archmap.yaml", f"entry_points: {{{kind}: clock.every}}")
        site.run(mode)
        found = site.json("full_index.json")["entry_points"]
        assert [(entry["kind"], entry["function"]) for entry in found] == [(kind, "jobs.py::sweep")]


def test_mistakes_in_the_setting_are_said(project):
    site = project(JOBS)
    site.write("archmap.yaml", "entry_points: {schedules: [clock.every]}")
    assert "Did you mean 'schedule'?" in site.call("sync", status=2).stderr
    site.write("archmap.yaml", "entry_points: {schedule: [lock.every]}")
    assert "lock.every" in site.call("sync").stderr
