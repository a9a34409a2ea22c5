"""The files of vectors, predictions and recall.

A prediction is two files, and counts only while precise_meta.json is there. That one is written last and removed first.
"""

from msgspec import Struct, json
from msgspec.structs import asdict

from archmap.lib.model.prediction import Meta, ModuleMatch, Prediction, Recall, VectorCache
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.secrets import masked_data
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import (
    MODULE_HASHES,
    PRECISE_ANALYSIS,
    PRECISE_META,
    RECALL_HISTORY,
    RECALL_REPORT,
    VECTOR_CACHE,
    read_json,
    write_json,
)
from archmap.lib.store.history import History

_DAMAGED = N_("is damaged, so the last requirement cannot be scored; the prediction is kept aside in")


class _ModuleHashes(Struct):
    modules: dict[str, str]


class _Scored(Struct):
    requirement: str
    predicted_at: str = ""


def read_vectors(folder: OutputFolder) -> VectorCache | None:
    return read_json(folder, VECTOR_CACHE, VectorCache)


def write_vectors(folder: OutputFolder, vectors: VectorCache) -> None:
    write_json(folder, VECTOR_CACHE, asdict(vectors))


def read_module_hashes(folder: OutputFolder) -> dict[str, str]:
    hashes = read_json(folder, MODULE_HASHES, _ModuleHashes)
    return hashes.modules if hashes else {}


def read_prediction(folder: OutputFolder) -> Prediction | Problem | None:
    """A damaged prediction is put aside, and gives the problem."""
    if not folder.exists(PRECISE_META):
        return None
    meta, modules = read_json(folder, PRECISE_META, Meta), read_json(folder, PRECISE_ANALYSIS, tuple[ModuleMatch, ...])
    if meta is not None and modules is not None:
        return Prediction(modules, meta)
    copies = [folder.copy_aside(name) for name in (PRECISE_ANALYSIS, PRECISE_META) if folder.exists(name)]
    damaged = PRECISE_META if meta is None else PRECISE_ANALYSIS
    return Problem("damaged-prediction", _DAMAGED, damaged, detail=", ".join(copies))


def write_prediction(folder: OutputFolder, prediction: Prediction) -> None:
    folder.remove(PRECISE_META)
    folder.write(PRECISE_ANALYSIS, json.format(json.encode(masked_data(prediction.modules)), indent=1) + b"\n")
    write_json(folder, PRECISE_META, asdict(prediction.meta))


def remove_prediction(folder: OutputFolder) -> None:
    folder.remove(PRECISE_META)
    folder.remove(PRECISE_ANALYSIS)


def record_recall(folder: OutputFolder, recall: Recall) -> list[Problem]:
    """Writes nothing if a run that was killed before it removed the prediction has already scored it."""
    history = History(folder, RECALL_HISTORY, _Scored)
    if history.entries[-1:] != [_Scored(recall.requirement, recall.predicted_at)]:
        write_json(folder, RECALL_REPORT, asdict(recall))
        history.append(asdict(recall))
    return history.problems
