"""--about: what a name stands for, and what is said of it."""

import pytest

CLINIC = """
    == clinic/__init__.py
    == clinic/tables.py
    from sqlalchemy import Column, ForeignKey, Integer, String
    from sqlalchemy.orm import declarative_base
    Base = declarative_base()
    class Visit(Base):
        __tablename__ = "visits"
        id = Column(Integer, primary_key=True)
        ward = Column("ward_code", String)
        name = Column(String)
    == clinic/wards.py
    import os
    from clinic.tables import Visit
    BEDS = int(os.getenv("BEDS_PER_WARD", "4"))
    def admit(db, ward):
        "Takes a patient in."
        if count(db, ward) < BEDS:
            db.add(Visit(ward=ward, name="x"))
    def count(db, ward):
        return db.query(Visit).filter_by(ward=ward).count()
    def close(db):
        db.execute("UPDATE visits SET ward_code = NULL WHERE name = 'x'")
    == clinic/staff.py
    def greet(nurse):
        return nurse.name
    == clinic/web.py
    import click
    from flask import Flask, render_template
    from clinic import wards
    app = Flask(__name__)
    @app.post("/wards/<ward>")
    def enter(ward):
        wards.admit(None, ward)
        return render_template("ward.html")
    @app.get("/health")
    def health():
        return "ok"
    @click.command()
    def census():
        print(wards.count(None, "a"))
    == clinic/templates/ward.html
    <p>Welcome</p>
    == tests/test_count.py
    from clinic.wards import count
    def test_count():
        count(None, "a")
    == tests/test_close.py
    from clinic.wards import close
    def test_close():
        close(None)
"""


def about(project, name):
    (match,) = project.run("--about", name)["matches"]
    return match


def sure(uses):
    return {use["id"].partition("::")[2] or use["id"]: use["sure"] for use in uses}


@pytest.mark.parametrize(
    "name", ["count", "count()", "wards.count", "clinic.wards.count", "wards.py::count", "clinic\\wards.py:9"]
)
def test_a_function_has_many_spellings(project, name):
    assert about(project(CLINIC), name)["id"] == "clinic/wards.py::count"


def test_a_function_is_followed_both_ways(project):
    count, admit = (about(project(CLINIC), name) for name in ("count", "admit"))
    assert sure(count["callers"]) == {"admit": True, "census": True}
    assert (count["routes"], count["entry_points"]) == (["POST /wards/<ward>"], ["clinic/web.py::census"])
    assert (count["stores"], count["tests"]) == (["visits"], ["tests/test_count.py"])
    assert (sure(admit["callees"]), admit["doc"]) == ({"count": True, "Visit": True}, "Takes a patient in.")


def test_its_tests_are_those_that_an_edit_selects(project):
    clinic = project(CLINIC)
    clinic.run("full")
    asked = about(clinic, "close")["tests"]
    clinic.edit("clinic/wards.py", "= NULL", "= ''")
    assert clinic.call("diff", "--tests").stdout.split() == asked == ["tests/test_close.py"]


def test_a_file_that_nothing_uses_says_that_all_tests_are_at_risk(project):
    match = about(project(CLINIC), "greet")
    assert (match["unplaced"], len(match["tests"])) == (True, 2)


def test_a_variable_and_the_environment(project):
    clinic = project(CLINIC)
    assert (sure(about(clinic, "BEDS")["callers"]), about(clinic, "BEDS")["routes"]) == (
        {"admit": True},
        ["POST /wards/<ward>"],
    )
    assert [use["line"] for use in about(clinic, "BEDS_PER_WARD")["readers"]] == [3]


def test_a_template_and_its_view(project):
    clinic = project(CLINIC)
    assert [(use["file"], use["line"]) for use in about(clinic, "ward.html")["used_by"]] == [("clinic/web.py", 8)]
    assert about(clinic, "ward.html")["routes"] == ["POST /wards/<ward>"]
    assert set(sure(about(clinic, "web.py")["uses"])) == {"clinic/wards.py", "clinic/templates/ward.html"}


def test_a_column_is_found_under_its_attribute_and_in_sql(project):
    match = about(project(CLINIC), "visits.ward_code")
    assert (sure(match["writers"]), sure(match["readers"])) == ({"admit": True, "close": True}, {"count": True})
    assert match["line"] == 7


def test_a_common_column_name_elsewhere_is_only_counted(project):
    match = about(project(CLINIC), "Visit.name")
    assert (sure(match["readers"]), match["namesakes"]) == ({"close": True}, 1)


def test_constructors_overrides_and_tables_of_functions(project):
    shapes = project("""
        == shapes.py
        class Shape:
            def __init__(self): ...
            def outline(self): ...
            def draw(self):
                self.outline()
        class Ring(Shape):
            def outline(self): ...
        def fill(): ...
        TOOLS = {"fill": fill}
        def use(tool):
            TOOLS[tool]()
            return Ring()
        def sized(shape: Shape): ...
    """)
    assert sure(about(shapes, "Shape.__init__")["callers"]) == {"use": True}
    assert "Shape.draw" in sure(about(shapes, "Ring.outline")["callers"])
    assert sure(about(shapes, "fill")["callers"]) == {"TOOLS": True, "use": True}
    assert set(sure(about(shapes, "Shape")["callers"])) == {"Ring", "sized"}


def test_what_no_call_shows_is_a_guess_and_not_nothing(project):
    clinic = project(CLINIC).add("""
        == clinic/more.py
        class Gate:
            def __call__(self): ...
        def mount():
            depends(Gate())
        def page():
            return paginate(model="Visit")
    """)
    assert sure(about(clinic, "Gate.__call__")["callers"]) == {"mount": False}
    assert sure(about(clinic, "visits")["readers"]) == {"count": True, "page": False}


def test_a_wrapper_stands_between_a_function_and_its_callers(project):
    timed = project("""
        == a.py
        def timed(job):
            def wrapper():
                return job()
            return wrapper
        @timed
        def work(): ...
        def start():
            work()
    """)
    assert set(sure(about(timed, "work")["callers"])) == {"start", "timed.wrapper"}
    assert "start" in sure(about(timed, "timed.wrapper")["callers"])


def test_a_name_in_another_language_is_no_caller(project):
    both = project("== a.py\nclass A:\n    def polish(self): ...\n== b.ts\nexport const f = (x) => x.polish();\n")
    assert about(both, "polish")["callers"] == []


def test_a_long_answer_fits_a_screen_and_says_what_it_leaves_out(project):
    busy = project("== a.py\ndef hub(): ...\n" + "".join(f"def user{n}(): hub()\n" for n in range(80)))
    brief = busy.call("--about", "hub").stdout
    assert len(brief.splitlines()) <= 40 and "Callers (80)" in brief and "more; -v shows them" in brief
    assert "user79" in busy.call("--about", "hub", "-v").stdout


def test_a_file_that_was_not_read_is_said_with_every_answer(project):
    broken = project("== a.py\ndef f(): ...\n== b.py\ndef g(:\n")
    assert all("b.py" in broken.call("--about", "f").stderr for _ in range(2))


def test_a_question_writes_only_the_cache(project):
    clinic = project(CLINIC)
    outcome = clinic.run("--about", "count")
    assert (outcome["mode"], outcome["written"], clinic.artifacts()) == ("about", [], {})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--about", "GET", "/health"], "Quote a name"),
        (["diff", "--about", "count"], "no mode"),
        (["--about", " "], "needs a value"),
        (["--why", "count"], "two values"),
        (["--why", "count", "admitt"], "admit"),
        (["--list", "store"], "Did you mean 'stores'"),
        (["--about", "a", "--list", "env"], "does not go with"),
    ],
)
def test_misuse_names_the_remedy(project, arguments, said):
    assert said in project(CLINIC).call(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("user", "used", "chain"),
    [
        ("POST /wards/3", "count", ["POST /wards/<ward>", "enter", "admit", "count"]),
        ("enter", "visits", ["enter", "admit", "visits"]),
        ("count", "visits", ["count", "visits"]),
        ("tests/test_count.py", "Visit", ["tests/test_count.py", "count", "Visit"]),
        ("web.py", "tables.py", ["clinic/web.py", "clinic/wards.py", "clinic/tables.py"]),
        ("tests/", "tables.py", ["tests/test_close.py", "clinic/wards.py", "clinic/tables.py"]),
        ("health", "count", []),
        ("count", "admit", []),
    ],
)
def test_why(project, user, used, chain):
    assert [step.rpartition("::")[2] for step in project(CLINIC).run("--why", user, used)["chain"]] == chain
