"""A project's lineage, by name."""


def rules(pipeline):
    pipeline.run("sync")
    return {rule["src"][0]["symbol"]: rule for rule in pipeline.json("etl_rules/etl_rule_mapping.json")["rules"]}


def edges(pipeline):
    """As "a>b", for a rule that feeds another."""
    found = rules(pipeline)
    names = {rule["code"]: name.rpartition(".")[2] for name, rule in found.items()}
    return {f"{names[rule['code']]}>{names[code]}" for rule in found.values() for code in rule["feeds"]}


def parents(pipeline):
    return {name: store["derived_from"] for name, store in pipeline.stores().items() if store["derived_from"]}


def impact_of(pipeline, name, old, new):
    pipeline.run("sync")
    pipeline.edit(name, old, new)
    pipeline.run("diff")
    return pipeline.json("diff_impact.json")
