import textwrap

import pytest
from etl.lineage import edges, impact_of, rules

HEAD = """
from airflow import DAG
from airflow.decorators import task, task_group
from airflow.models import BaseOperator
from airflow.operators.bash import BashOperator as Bash
from airflow.operators.python import PythonOperator
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup
a, z = Bash(task_id="a"), Bash(task_id="z")
"""
WIRINGS = {
    "a label and methods": ('b = Bash(task_id="b")\na >> Label("ok") >> b\nz.set_upstream([b])', "a>b b>z"),
    "a loop": ('for name in ("x", "y"):\n    a >> Bash(task_id=f"get_{name}") >> z', "a>get_x a>get_y get_x>z get_y>z"),
    "a factory": ('def make(name):\n    return Bash(task_id=name)\na >> make("b") >> make("c")', "a>b b>c"),
    "a group": (
        """
        with TaskGroup("g") as g:
            Bash(task_id="b") >> Bash(task_id="c")
            with TaskGroup("inner"):
                Bash(task_id="d")
        Bash(task_id="outside")
        a >> g >> z
        """,
        "a>b a>d b>c c>z d>z",
    ),
    "a decorated group": (
        """
        @task
        def b(): ...
        @task.branch()
        def c(x): ...
        @task_group
        def g():
            c(b())
        a >> g() >> z
        """,
        "a>b b>c c>z",
    ),
    "an operator of the project": (
        """
        class Stage(BaseOperator):
            def execute(self, context): ...
        a >> Stage(task_id="b") >> Stage(task_id="c")
        """,
        "a>b b>c",
    ),
    "one callable in two tasks": (
        """
        def work(x): ...
        b = PythonOperator(task_id="b", python_callable=work, op_args=[a.output])
        b >> PythonOperator(task_id="c", python_callable=work)
        """,
        "a>b b>c",
    ),
    "a mapped operator": ('Bash.partial(task_id="b").expand(bash_command=a.output) >> z', "a>b b>z"),
    "tables": (
        """
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Query
        Query(task_id="b", sql="INSERT INTO kept SELECT * FROM raw")
        Query(task_id="c", sql="SELECT * FROM kept")
        """,
        "b>c",
    ),
}


@pytest.mark.parametrize(("code", "expected"), WIRINGS.values(), ids=WIRINGS)
def test_wiring(project, code, expected):
    mill = project()
    mill.write("airflow/dags/mill.py", HEAD + textwrap.dedent(code))
    assert edges(mill) == set(expected.split())
    assert not mill.index()["unresolved"]


def test_a_task_that_cannot_be_told_is_said(project):
    mill = project()
    mill.write("dags/mill.py", HEAD + "import other\na >> other.last()\n")
    assert [problem["slug"] for problem in mill.index()["unresolved"]] == ["unknown-task"]


def test_schedules_codes_and_the_test_that_loads_every_dag(project):
    mill = project("== tests/test_dags.py\nfrom airflow.models import DagBag\ndef test_dags(): DagBag()\n")
    mill.write("dags/mill.py", HEAD + 'DAG("mill", schedule="@daily")\nDAG("once", schedule=None)\n')
    points = [(point["kind"], point["name"], point["detail"]) for point in mill.index()["entry_points"]]
    assert points == [("schedule", "mill", "@daily"), ("task", "once", "")]
    code = rules(mill)["z"]["code"]
    selection = impact_of(mill, "dags/mill.py", "a, z =", 'Bash(task_id="first")\na, z =')["test_selection"]
    assert (selection["selected"], selection["run_everything"]) == (["tests/test_dags.py"], False)
    assert rules(mill)["z"]["code"] == code


def test_layers_of_tasks_without_a_function(project):
    mill = project()
    kinds = {"report": "Pod", "wait_for_rain": "Bash", "rows": "SQLCheck", "stage": "S3ToRedshift", "go": "Empty"}
    tasks = "".join(f"airflow.{kind}Operator(task_id='{name}')\n" for name, kind in kinds.items())
    mill.write("dags/mill.py", "import airflow\n" + tasks)
    layers = {name: rule["layer"] for name, rule in rules(mill).items()}
    assert layers == {"report": "PREP", "wait_for_rain": "ORCH", "rows": "CHECK", "stage": "STORE", "go": "ORCH"}
