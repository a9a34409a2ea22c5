"""How doit keeps its state: by content, under names relative to the output folder, in JSON that may be damaged."""

import json
from typing import Any

from archmap.lib.store.folder import CACHE, OutputFolder

STATE_FILE = f"{CACHE}/doit.json"


class StateCodec:
    """State that a kill cut short reads as empty, so every task runs again."""

    def encode(self, state: dict[str, Any]) -> str:
        return json.dumps(state, sort_keys=True)

    def decode(self, text: str | bytes) -> dict[str, Any]:
        try:
            state = json.loads(text)
        except ValueError:
            return {}
        return state if isinstance(state, dict) and all(isinstance(task, dict) for task in state.values()) else {}


def content_checker(folder: OutputFolder) -> type:
    """doit's own checkers trust mtime, and resolve names against the working directory."""

    class ContentChecker:
        CheckerError = FileNotFoundError

        def exists(self, name: str) -> bool:
            return folder.digest(name) is not None

        def info(self, name: str) -> str | None:
            return folder.digest(name)

        def check_modified(self, name: str, digest: str | None, state: str) -> bool:
            return (digest or "") != state

        def get_state(self, name: str, state: str | None) -> str:
            return folder.digest(name) or ""

    return ContentChecker
