"""Lineage through SQL, files and variables, and the questions that it answers."""

import textwrap

import pytest
from etl.lineage import edges, impact_of, parents

STATEMENTS = {
    "a CTE named like the table that it reads": (
        "CREATE VIEW kept AS WITH loans AS (SELECT * FROM loans) SELECT * FROM loans;",
        {"kept": ["loans"]},
    ),
    "a recursive CTE": (
        "CREATE VIEW up AS WITH RECURSIVE t AS (SELECT id FROM parts UNION SELECT id FROM t) SELECT * FROM t;",
        {"up": ["parts"]},
    ),
    "a temporary table": (
        "CREATE TEMP TABLE t AS SELECT * FROM loans;\nINSERT INTO totals SELECT * FROM t;",
        {"totals": ["loans"]},
    ),
    "options and brackets": ("CREATE TABLE a PARTITION BY d AS\n-- all\n(SELECT * FROM b);", {"a": ["b"]}),
    "an overwrite": ("INSERT OVERWRITE TABLE a SELECT * FROM b;", {"a": ["b"]}),
    "one name in two schemas": ("INSERT INTO mart.a SELECT * FROM raw.a;", {"mart.a": ["raw.a"]}),
    "a deletion": ("DELETE FROM a WHERE id IN (SELECT id FROM b);", {}),
}


@pytest.mark.parametrize(("sql", "expected"), STATEMENTS.values(), ids=STATEMENTS)
def test_statements(project, sql, expected):
    assert parents(project(f"== build.sql\n{sql}\n")) == expected


FILES = {
    "rows copied with csv": (
        """
        def run():
            with open("in.csv") as source, open("out.csv", "w") as target:
                writer = csv.writer(target)
                for row in csv.reader(source):
                    writer.writerow(row)
        """,
        {"out.csv": ["in.csv"]},
    ),
    "a column from another frame, in a branch": (
        """
        def run(full):
            frame, other = pd.read_csv("a.csv"), None
            unused = pd.read_csv("c.csv")
            if full:
                frame["price"] = pd.read_csv("b.csv")["price"] * 2
            frame.to_parquet("out.parquet")
        """,
        {"out.parquet": ["a.csv", "b.csv"]},
    ),
    "helpers that name their own files": (
        """
        def extract():
            return pd.read_csv("a.csv")
        def save(frame):
            frame.to_csv("out.csv")
        def run():
            save(extract().dropna())
        """,
        {"out.csv": ["a.csv"]},
    ),
    "tables": (
        'def run(db):\n    pd.read_sql("SELECT * FROM loans", db).dropna().to_sql("kept", db)',
        {"kept": ["loans"]},
    ),
    "Spark": (
        """
        def run(spark):
            frame = spark.read.option("header", True).csv("raw/trips")
            frame.join(spark.table("zones")).write.mode("append").saveAsTable("trips")
        """,
        {"trips": ["raw/trips", "zones"]},
    ),
}


@pytest.mark.parametrize(("code", "expected"), FILES.values(), ids=FILES)
def test_files_and_frames(project, code, expected):
    pipeline = project()
    pipeline.write("job.py", "import csv\nimport pandas as pd\n" + textwrap.dedent(code))
    assert parents(pipeline) == expected


def test_a_step_feeds_the_one_that_is_given_its_result(project):
    pipeline = project("""
        == etl/steps.py
        def extract_pages(): return input()
        def split_pages(pages): return pages.split()
        def embed_chunks(chunks): return hash(chunks)
        def validate_disk(): return input()
        def store_rows(rows): print(rows)
        def _listed(items): return list(items)
        def run_pipeline():
            validate_disk()
            rows = []
            for chunk in _listed(split_pages(extract_pages())):
                rows.append(embed_chunks(chunk))
            store_rows(rows)
    """)
    assert edges(pipeline) == {"extract_pages>split_pages", "split_pages>embed_chunks", "embed_chunks>store_rows"}


VIEWS = """
    == sql/tables.sql
    CREATE TABLE loans (id INT, book INT, days INT);
    CREATE TABLE totals (book INT, cents INT);
    == sql/late.sql
    CREATE VIEW late AS WITH l AS (SELECT * FROM loans) SELECT book, days - 30 AS extra FROM l;
    == sql/totals.sql
    INSERT INTO totals SELECT book, extra * rate FROM late JOIN (SELECT * FROM rates) r ON book = r.id;
    == sql/audit.sql
    MERGE INTO audit USING loans ON audit.id = loans.id WHEN MATCHED THEN UPDATE SET days = loans.days;
    == report.py
    def owed(db):
        return db.execute("SELECT cents FROM totals")
    def lent(db):
        return db.execute("SELECT id FROM loans")
    == tests/test_owed.py
    from report import owed
    def test_owed(db): owed(db)
    == tests/test_lent.py
    from report import lent
    def test_lent(db): lent(db)
"""


def test_an_edit_spreads_to_the_tests_downstream_and_not_upstream(project):
    impact = impact_of(project(VIEWS), "sql/late.sql", "30", "60")
    assert impact["test_selection"]["selected"] == ["tests/test_owed.py"]
    assert impact["downstream"]["stores"] == ["late", "totals"]


def test_a_column_is_traced_or_said_not_to_be(project):
    library = project(VIEWS)

    def about(name):
        (match,) = library.run("--about", name)["matches"]
        return match["derived_from"], match["feeds"], match.get("untraced", [])

    assert about("late") == (["loans"], ["totals"], [])
    assert about("late.extra") == (["loans.days"], ["totals.cents"], [])
    assert about("totals.cents") == (["late.extra", "rates.rate"], [], [])
    assert about("loans.days") == ([], ["late.extra"], ["audit"])
    assert library.run("--why", "totals", "loans")["chain"] == ["totals", "late", "loans"]
    assert "could not be traced" in library.call("--about", "loans.days").stdout


def test_report_03_draws_it(project, mermaid):
    library = project(VIEWS)
    library.run()
    assert "sql/late.sql#L1" in library.text("03_*").partition("## Lineage")[2]
    assert mermaid(library.text("03_*")) == 1
