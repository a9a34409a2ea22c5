"""Reads the `policies` setting. A policy that could never hold anything back is refused by its name."""

from pathlib import Path

from archmap.lib.model.problems import N_, InputError, Message, did_you_mean
from archmap.lib.model.review import Policy
from archmap.lib.model.written_paths import respelled
from archmap.lib.source.setting_paths import checked

_RULES = (("from", "forbid"), ("acyclic",), ("store", "writers"), ("routes", "guard"))
_KEYS = ("name", *(key for rule in _RULES for key in rule), "except")
_FIELDS = {"from": "sources", "except": "exceptions"}
_MAY_BE_EMPTY = ("writers", "except")


def read_policies(written: object, root: Path) -> list[Policy]:
    if not isinstance(written, list):
        example = "- {name: No cycles, acyclic: [src/]}"
        raise InputError(N_("archmap.yaml: `policies` must be a list, as in `{example}`."), example=example)
    policies: dict[str, Policy] = {}
    for position, entry in enumerate(written, 1):
        name = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(name, str | int | float) or not (name := str(name).strip()):
            raise InputError(N_("archmap.yaml: policy number {n} has no `name`. Give it one."), n=position)
        if name in policies:
            raise _fault(name, Message(N_("the name is that of another. Rename one.")))
        policies[name] = _policy(name, entry, root)
    return list(policies.values())


def _policy(name: str, entry: dict[object, object], root: Path) -> Policy:
    for key in entry:
        if key not in _KEYS:
            text = N_("the key '{key}' is unknown.{hint} The keys are: {known}.")
            raise _fault(name, Message(text, key=key, hint=did_you_mean(str(key), _KEYS), known=", ".join(_KEYS)))
    if entry.keys() - {"name", "except"} not in [set[object](rule) for rule in _RULES]:
        text = N_(
            "there must be one rule: `from` and `forbid`, `acyclic`, `store` and `writers`, or `routes` and `guard`."
        )
        raise _fault(name, Message(text))
    lists = {str(key): _texts(name, str(key), value) for key, value in entry.items() if key != "name"}
    for key in ("from", "forbid", "acyclic", "writers", "except") if "routes" not in entry else ():
        lists[key] = tuple(respelled(checked(path), root) for path in lists.get(key, ()))
    return Policy(name, **{_FIELDS.get(key, key): values for key, values in lists.items()})


def _texts(name: str, key: str, value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if (
        isinstance(items, list)
        and (items or key in _MAY_BE_EMPTY)
        and all(isinstance(i, str) and i.strip() for i in items)
    ):
        return tuple(item.strip() for item in items)
    raise _fault(name, Message(N_("`{key}` needs a name, a path or a list of them."), key=key))


def _fault(name: str, cause: Message) -> InputError:
    return InputError(N_("archmap.yaml: in the policy '{name}', {cause}"), name=name, cause=cause)
