"""Airflow: operators, TaskFlow, task groups and schedules."""

from collections.abc import Hashable

from archmap.lib.etl.flow import api as flow

config_rules = flow.ConfigRules("airflow")


@config_rules.on_call("*")
def _python_callable(at: flow.Frameworks, arguments: flow.Arguments, site: Hashable) -> flow.Value | None:
    """An operator runs `python_callable(*op_args, **op_kwargs)`, and adds the context to the keywords."""
    keywords = dict(arguments.keywords)
    function = keywords.pop("python_callable", ())
    if not function or arguments.positional:
        return None
    for listed in keywords.pop("op_args", ()) or (None,):
        items, is_exact = ([], True) if listed is None else at.containers.sequence(listed)
        given = flow.Arguments(items if is_exact else [], unplaced=flow.UNKNOWN + flow.union([] if is_exact else items))
        at.containers.splat(given, keywords.get("op_kwargs", ()))
        at.effects.escape(at.calls.call(function, given, site))
    keywords.pop("op_kwargs", None)
    at.effects.escape(flow.union((*keywords.values(), arguments.unplaced)))
    return flow.UNKNOWN
