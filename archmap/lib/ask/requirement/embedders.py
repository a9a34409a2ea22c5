"""Text to vectors: by a sentence-transformers model, or by hashing its terms."""

import os
import re
from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from math import log
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from xxhash import xxh3_64, xxh3_64_intdigest

from archmap.lib.model.problems import N_, InputError, Message, Problem

if TYPE_CHECKING:
    from numpy.typing import NDArray

HASH = "hash"
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DIMENSIONS = 512
_LARGEST = 127  # of a signed byte
_SAMPLED_BYTES = 65_536
_NOT_LOADED = N_("The default model could not be loaded, so the hashing embedder is used")


class Embedder(NamedTuple):
    name: str
    embed: Callable[[str], str]  # a text to its vector: one signed byte a dimension, in base64


class Choice:
    """The embedder that a setting asks for. Nothing is loaded before `load`."""

    def __init__(self, setting: str, project: Path, working_folder: Path) -> None:
        self._is_auto = setting.lower() == "auto"
        self.fallback: Problem | None = None
        if setting.lower() == HASH:
            self.name = self._source = HASH
        elif self._is_auto:
            is_installed = find_spec("sentence_transformers") is not None
            self.name = self._source = DEFAULT_MODEL if is_installed else HASH
        else:
            places = (base / os.path.expanduser(setting) for base in (working_folder, project))
            folder = next((place.resolve() for place in places if os.path.isdir(place)), None)
            if folder and folder.is_relative_to(project) and any(folder.rglob("*.py")):
                raise InputError(
                    N_(
                        "The model folder {folder} holds Python files, which loading it could run, and ArchMap runs "
                        "none of a project's code. Move the model out of the project, or use --embedder hash."
                    ),
                    folder=folder,
                )
            self.name, self._source = (_folder_name(folder), str(folder)) if folder else (setting, setting)
        self._loaded: Embedder | None = None

    def load(self) -> Embedder:
        if self._loaded is None:
            self._loaded = HASHING if self.name == HASH else self._model()
        return self._loaded

    def _model(self) -> Embedder:
        try:
            return Embedder(self.name, _load_model(self._source))
        except Exception as error:  # the hub, torch and the tokenizers each have their own
            cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
            if not self._is_auto:
                remedy = (
                    N_("Install the extra `semantic`")
                    if isinstance(error, ImportError)
                    else N_("Check its name or path")
                )
                raise InputError(
                    N_("The model '{name}' cannot be loaded: {cause}. {remedy}, or use --embedder hash."),
                    name=self._source,
                    cause=cause,
                    remedy=Message(remedy),
                ) from error
            self.fallback = Problem("no-model", _NOT_LOADED, detail=cause)
            return HASHING


def cosines(vector: str, others: Sequence[str]) -> list[float]:
    import numpy as np

    matrix = np.array([np.frombuffer(b64decode(each), np.int8) for each in (vector, *others)], np.int64)
    lengths = np.sqrt((matrix * matrix).sum(axis=1)).clip(min=1)
    return [float(cosine) for cosine in matrix[1:] @ matrix[0] / (lengths[1:] * lengths[0])]


def _packed(vector: "NDArray[Any]") -> str:
    largest = float(abs(vector).max()) or 1.0
    return b64encode((vector * (_LARGEST / largest)).round().astype("int8").tobytes()).decode()


def _hashed(text: str) -> str:
    """Without numpy, which takes longer to import than this does for a whole project."""
    from archmap.lib.ask.requirement.terms import term_counts

    weights = [0.0] * _DIMENSIONS
    for term, count in term_counts(text).items():
        if " " not in term:
            digest = xxh3_64_intdigest(term.encode())
            sign = 1 if digest >> 63 else -1  # lets collisions cancel out
            weights[digest % _DIMENSIONS] += sign * (1 + log(count))
    scale = _LARGEST / (max(map(abs, weights)) or 1.0)
    return b64encode(array("b", [round(weight * scale) if weight else 0 for weight in weights])).decode()


HASHING = Embedder(HASH, _hashed)


def _load_model(source: str) -> Callable[[str], str]:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    from sentence_transformers import SentenceTransformer

    # The CPU, and one text at a time, so that a vector depends on neither the device nor the rest of its batch.
    try:
        model = SentenceTransformer(source, device="cpu", local_files_only=True)
    except (OSError, ValueError, TypeError):
        model = SentenceTransformer(source, device="cpu")
    return lambda text: _packed(model.encode(_spelled_out(text), show_progress_bar=False))


def _spelled_out(text: str) -> str:
    """A model knows `order total`, but neither `order_total` nor `orderTotal`."""
    return re.sub(r"[_/]+|(?<=[a-z])(?=[A-Z])", " ", text)


def _folder_name(folder: Path) -> str:
    """Names a model by its content, since its path is local and other weights can take its place."""
    digest = xxh3_64()
    for path in sorted(path for path in folder.rglob("[!.]*") if path.is_file() and os.access(path, os.R_OK)):
        with path.open("rb") as file:
            digest.update(b"%d" % file.seek(path.stat().st_size // 2) + file.read(_SAMPLED_BYTES))
    return f"{folder.name}@{digest.hexdigest()[:8]}"
