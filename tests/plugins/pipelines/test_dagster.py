from etl.lineage import edges, impact_of, parents, rules


def test_prefixes_factories_and_checks(project):
    apiary = project("""
        == assets.py
        import dagster as dg
        @dg.asset(key_prefix="bronze", name="hives")
        def raw_hives(): ...
        @dg.asset(key=["silver", "hives"], ins={"rows": dg.AssetIn(["bronze", "hives"])})
        def kept_hives(context, rows): return 1
        def by_year(year):
            @dg.asset(name=f"honey_{year}", deps=[kept_hives])
            def honey(): ...
            return honey
        yearly = [by_year(year) for year in ("2024", "2025")]
        @dg.asset_check(asset=kept_hives)
        def some_hives(): ...
    """)
    silver = ["silver.hives"]
    assert parents(apiary) == {"silver.hives": ["bronze.hives"], "honey_2024": silver, "honey_2025": silver}
    after = {f"kept_hives>{name}" for name in ("honey_2024", "honey_2025", "some_hives")}
    assert edges(apiary) == {"raw_hives>kept_hives", *after}
    assert rules(apiary)["some_hives"]["layer"] == "CHECK"
    assert not apiary.json("etl_rules/config_contract_report.json")["items"]  # `context` is not stale


def test_ops_and_schedules(project):
    apiary = project("""
        == jobs.py
        from dagster import ScheduleDefinition, job, op
        @op
        def smoke(): ...
        @op
        def lift(x): ...
        @op
        def spin(frames): ...
        @job
        def harvest():
            spin.alias("fast")(smoke().map(lift).collect())
        ScheduleDefinition(job=harvest, cron_schedule="0 6 * * *")
    """)
    assert edges(apiary) == {"smoke>lift", "lift>spin"}
    points = {(point["kind"], point["function"], point["detail"]) for point in apiary.index()["entry_points"]}
    assert ("schedule", "jobs.py::harvest", "0 6 * * *") in points


def test_an_edit_selects_the_tests_downstream(project):
    apiary = project("""
        == field.py
        from dagster import asset
        @asset
        def hives():
            return 3
        @asset
        def weather():
            return "fair"
        == shed.py
        from dagster import asset
        @asset
        def honey(hives):
            return hives
        == tests/test_honey.py
        from shed import honey
        def test_honey(): honey(1)
    """)
    impact = impact_of(apiary, "field.py", "3", "4")
    assert impact["test_selection"]["selected"] == ["tests/test_honey.py"]
    assert impact["downstream"] == {"tasks": ["field.py::hives", "shed.py::honey"], "stores": ["hives", "honey"]}
