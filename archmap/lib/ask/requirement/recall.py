"""Scores a prediction against the modules that really changed."""

from collections.abc import Mapping
from hashlib import sha256

from archmap.lib.ask.requirement.routes import crossings, named_routes
from archmap.lib.model.index import Index
from archmap.lib.model.prediction import Miss, Prediction, Recall


def baseline_fingerprint(module_hashes: Mapping[str, str]) -> str:
    return sha256("".join(f"{name}\0{each}\0" for name, each in sorted(module_hashes.items())).encode()).hexdigest()


def changed_modules(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Those added and removed as well as those edited."""
    return sorted({module_id for module_id, _ in before.items() ^ after.items()})


def score(prediction: Prediction, changed: list[str], index: Index, time: str) -> Recall:
    meta, owner = prediction.meta, index.module_ids()
    predicted = {module.module_id for module in prediction.modules}
    named = {api.module_id for api in named_routes(index, meta.keywords)}
    linked = {owner[far] for _, _, far in crossings(index, predicted)}
    misses = tuple(
        Miss(name, "route_keyword_miss" if name in named else "closure_miss" if name in linked else "vector_miss")
        for name in changed
        if name not in predicted
    )
    hits = len(changed) - len(misses)
    return Recall(
        requirement=meta.requirement,
        predicted_modules=tuple(sorted(predicted)),
        changed_modules=tuple(changed),
        hit_rate=round(hits / len(changed), 4),
        precision=round(hits / len(predicted), 4) if predicted else 0.0,
        misses=misses,
        predicted_at=meta.predicted_at,
        recorded_at=time,
    )
