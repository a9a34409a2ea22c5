"""The files of vectors, predictions and recall.

A prediction is two files, and counts only while precise_meta.json is there. That one is written last and removed first.
"""

from msgspec import Struct, json
from msgspec.structs import asdict

from archmap.lib.model.prediction import Meta, ModuleMatch, Prediction, Recall, VectorCache
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked_data
from archmap.lib.store.conflicts import is_merged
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
_MERGED = N_("holds both sides of a merge, so it is dropped unscored. State again what you still need")
_REQUIREMENT = lazy(r'(?m)^ "requirement": (".*"),\r?$')


class _ModuleHashes(Struct):
    modules: dict[str, str]


class _Scored(Struct):
    requirement: str
    predicted_at: str = ""
    recorded_at: str = ""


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


def drop_merged_prediction(folder: OutputFolder) -> list[Problem]:
    """Neither side's prediction can be told from the mixture, but the warning gives both requirements."""
    meta = folder.read(PRECISE_META) or b""
    if not is_merged(meta) and not is_merged(folder.read(PRECISE_ANALYSIS) or b""):
        return []
    remove_prediction(folder)
    requirements = sorted(set(_REQUIREMENT.findall(meta.decode(errors="replace"))))
    return [Problem("merged-prediction", _MERGED, PRECISE_META, detail=", ".join(requirements))]


def recall_history(folder: OutputFolder) -> History[_Scored]:
    return History(folder, RECALL_HISTORY, _Scored)


def record_recall(folder: OutputFolder, recall: Recall) -> list[Problem]:
    """Writes nothing if it was scored already: on another branch, or by a run killed before it removed it."""
    history = recall_history(folder)
    if not any((e.requirement, e.predicted_at) == (recall.requirement, recall.predicted_at) for e in history.entries):
        write_json(folder, RECALL_REPORT, asdict(recall))
        history.append(asdict(recall))
    return history.problems
