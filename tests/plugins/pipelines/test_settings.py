"""The YAML keys that frameworks hand to the code."""

from etl.keys import PRELUDE, STATUS, expected, statuses


def assert_named_statuses(pipeline, count):
    found = {key: status for key, status in statuses(pipeline).items() if key.split(".")[-1].startswith((*STATUS,))}
    assert found == expected(found)
    assert len(found) == count


def test_hydra_composes_groups_packages_and_references(project):
    pipeline = project("""
        == etl/conf/main.yaml
        defaults: [{db: small}, {db@backup: small}, paths, _self_]
        live_base: 1
        dead_base: 2
        job: {live_near: 3, live: "${.live_near}/${live_root}", dead: "${dead_base}"}
        lost_by_resolver: 4
        live_default: ${oc.select:lost_by_resolver,0}
        hydra: {run: {dir: "${live_base}"}}
        == etl/conf/paths.yaml
        live_root: /data
        == etl/conf/db/small.yaml
        {live_host: a, live_spare_host: b, dead_port: 1}
        == etl/conf/trial/fast.yaml
        # @package _global_
        job: {live_limit: 1, dead_limit: 2}
        == etl/run.py
        import hydra, lib, logging
        from omegaconf import OmegaConf
        @hydra.main(config_path="conf", config_name="main")
        def main(cfg):
            logging.info(OmegaConf.to_yaml(cfg))
            lib.go(cfg.job.live, cfg.db.live_host, cfg.backup.live_spare_host, cfg.live_default, cfg.job.absent)
            lib.go(OmegaConf.select(cfg, "job.live_limit"))
    """)
    assert_named_statuses(pipeline, 14)


def test_hydra_builds_nested_targets(project):
    pipeline = project("""
        == etl/conf/main.yaml
        job:
          _target_: etl.parts.Job
          cutter: {_target_: etl.parts.Cutter, live_size: 1, dead_size: 2}
          client: {_target_: lib.Client, live_url: x}
        == etl/parts.py
        class Cutter:
            def __init__(self, live_size, dead_size):
                self.size = live_size
        class Job:
            def __init__(self, cutter, client):
                client.send(cutter.size)
        == etl/run.py
        import hydra
        with hydra.initialize(config_path="conf"):
            hydra.utils.instantiate(hydra.compose("main").job)
    """)
    assert_named_statuses(pipeline, 3)


def test_kedro_parameters_under_namespaces_other_names_and_hooks(project):
    pipeline = project("""
        == conf/base/parameters_fit.yml
        north: {fit: {live: 1, dead: 2}}
        tuned: {live_rate: 3, dead_rate: 4}
        north.live_seed: 5
        lost_size: 8
        other: {lost: 9}
        live_in_hook: 6
        dead_alone: 7
        == etl/pipeline.py
        import lib
        from kedro.pipeline import node, pipeline
        def fit(rows, options, seed, tuning):
            return lib.fit(rows, options["live"], seed, tuning["live_rate"])
        inputs = {"rows": "rows", "options": "params:fit", "seed": "params:live_seed", "tuning": "params:tuning"}
        base = pipeline([node(func=fit, inputs=inputs, outputs="model")])
        north = pipeline(base, namespace="north", parameters={"tuning": "params:tuned"})
        node(lib.start, None, "rows"), node(lib.go, f"params:lost_{lib.name}", None)
        lib.remote_node(fit, inputs=["params:other"])
        def after_context_created(context):
            lib.go(context.params["live_in_hook"])
    """)
    assert_named_statuses(pipeline, 9)


def test_airflow_hands_keywords_to_the_callable(project):
    pipeline = project("== etl/etl.yaml\n{cut: {live: 1, dead: 2}, cluster: {live: 3}}\n")
    pipeline.write(
        "etl/dag.py",
        PRELUDE + "from airflow.operators.python import PythonOperator\n"
        "def cut(options, **context):\n    lib.go(options['live'])\n"
        "PythonOperator(task_id='cut', python_callable=cut, op_kwargs={'options': read()['cut']})\n"
        "lib.Cluster(overrides=read()['cluster'], on_failure_callback=cut)\n",
    )
    assert_named_statuses(pipeline, 3)


def test_a_key_is_missing_once_from_files_that_are_merged(project):
    pipeline = project("""
        == conf/base/parameters.yml
        live: 1
        == conf/base/parameters_more.yml
        live_too: 1
        == etl/pipeline.py
        import lib
        from kedro.pipeline import node
        node(lib.go, ["params:live", "params:live_too", "params:absent"], None)
    """)
    pipeline.run()
    items = pipeline.json("etl_rules/config_contract_report.json")["items"]
    assert sorted(item["status"] for item in items) == ["aligned", "aligned", "missing_from_yaml"]
