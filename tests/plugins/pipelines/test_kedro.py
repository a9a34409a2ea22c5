from etl.lineage import edges, parents


def test_datasets_through_memory_transcoding_and_namespaces(project):
    orchard = project("""
        == conf/base/catalog.yml
        _csv: &csv {type: pandas.CSVDataset}
        fruit@pandas: {<<: *csv}
        north.crates: {type: pandas.SQLTableDataset}
        graded: {type: MemoryDataset}
        == src/orchard/pipeline.py
        from kedro.pipeline import Node, Pipeline
        def grade(fruit, options): ...
        def tally(rows): ...
        def grading():
            return Pipeline([Node(grade, ["picked", "params:grading"], "graded")])
        def create_pipeline():
            both = grading() + Pipeline([Node(func=tally, inputs={"rows": "graded"}, outputs="crates")])
            return Pipeline(both, namespace="north", inputs={"picked": "fruit@pandas"})
    """)
    assert {name: store["kind"] for name, store in orchard.stores().items()} == {
        "fruit": "file",
        "north.crates": "table",
    }
    assert parents(orchard) == {"north.crates": ["fruit"]}
    assert edges(orchard) == {"grade>tally"}
