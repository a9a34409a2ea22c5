"""coverage-tiers.json: `{"prefix": "P0"}` or `{"P0": ["prefix"]}`, either possibly under "tiers"."""

from unicodedata import normalize

from archmap.lib.model.configs import json_object
from archmap.lib.model.problems import N_, InputError, Message

TIERS_FILE = "coverage-tiers.json"


class Tiers:
    def __init__(self, name: str, text: str) -> None:
        try:
            document = json_object(text)
        except (ValueError, RecursionError) as error:
            raise _faulty(name, str(error)) from error
        if isinstance(document.get("tiers"), dict):
            document = document["tiers"]
        self._by_prefix: dict[str, str] = {}
        for key, value in document.items():
            if isinstance(value, str):
                self._by_prefix[_prefix(key)] = value
            elif isinstance(value, list) and all(isinstance(prefix, str) for prefix in value):
                self._by_prefix |= {_prefix(prefix): key for prefix in value}
            elif value is not None:
                raise _faulty(
                    name, Message(N_("the value of '{key}' is neither a tier nor a list of prefixes"), key=key)
                )

    def of(self, path: str) -> str | None:
        prefixes = [prefix for prefix in self._by_prefix if path.startswith(prefix)]
        return self._by_prefix[max(prefixes, key=len)] if prefixes else None


def _prefix(written: str) -> str:
    return normalize("NFC", written).replace("\\", "/").removeprefix("./").removeprefix("/")


def _faulty(name: str, cause: Message | str) -> InputError:
    return InputError(
        N_("{name} cannot be used: {cause}. Write it as {one} or {other}."),
        name=name,
        cause=cause,
        one='{"src/billing/": "P0"}',
        other='{"P0": ["src/"]}',
    )
