"""Scores by name: of files, functions or modules."""

from collections.abc import Mapping

Scores = dict[str, float]


def relative(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {name: score / best for name, score in scores.items()}


def best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda name: (-scores[name], name))


def keep_best(scores: Scores, name: str, score: float) -> None:
    scores[name] = max(score, scores.get(name, 0))


def leading(scores: Mapping[str, float], share: float) -> list[str]:
    """Those that have some score, and at least that share of the best. The best comes first."""
    least = share * max(scores.values(), default=0)
    return [name for name in best_first(scores) if scores[name] and scores[name] >= least]
