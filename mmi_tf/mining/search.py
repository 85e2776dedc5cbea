"""Tries several ways to match two clouds, and judges them without labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.spatial.distance
import scipy.stats

from mmi_tf.mining import procrustes, seeded, transport
from mmi_tf.mining.clouds import Cloud

MIN_POINTS = 30
SEARCH_AXES = 48
REQUIRED_PRECISION = 0.5
SCORED_POINTS = 400
TRIAL_POINTS, TRANSPORT_POINTS = 400, 1200
PROCRUSTES_TRIAL_POINTS = 2000
FEWEST_MUTUAL_SHARE = 0.2
REQUIRED_GAIN = 0.25
"""A match must remove this share of the distortion that remains when structureless data is matched."""

Matching = tuple[np.ndarray, np.ndarray]
"""A partner for each of the first points of x, and one for each of the first points of y."""


class Verdict(NamedTuple):
    method: str
    score: float
    null: float
    pairs: np.ndarray
    """[pairs, 2]: places in the two clouds. Empty if the match is refused."""

    @property
    def accepted(self) -> bool:
        return len(self.pairs) > 0


class Candidate(NamedTuple):
    name: str
    view: str
    trial: Callable[[np.ndarray, np.ndarray], Matching]
    """Matches a small sample."""
    pairs: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """Matches as many points as the method can afford, and keeps the sure ones."""
    control: Callable[[np.ndarray, np.ndarray], Matching]
    """`trial` without known pairs, which mean nothing in shuffled data."""


def best_match(first: Cloud, second: Cloud, seeds: np.ndarray) -> Verdict:
    nothing = np.empty((0, 2), int)
    if min(len(first.rows), len(second.rows)) < MIN_POINTS:
        return Verdict(f"no method, with fewer than {MIN_POINTS} examples", 0, 0, nothing)

    def clouds(candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        x, y = (cloud.views.get(candidate.view, cloud.views["values"]) for cloud in (first, second))
        return x[:, :SEARCH_AXES], y[:, :SEARCH_AXES]

    if len(seeds) >= seeded.FEWEST_SEEDS:
        pairs, precision = seeded.grow_pairs(first.views["values"], second.views["values"], seeds)
        if precision >= REQUIRED_PRECISION:
            return Verdict("self-learning, as the share of held-out known pairs found", precision, 0, pairs)

    candidates = _candidates(list(first.views | second.views), seeds)
    scores = [score(*clouds(each), each.trial(*clouds(each))) for each in candidates]
    best = candidates[int(np.argmax(scores))]
    x, y = clouds(best)
    # Any two clouds can be matched somehow, so see what the method makes of either with its structure gone.
    null = max(score(a, b, best.control(a, b)) for a, b in ((x, _structureless(y)), (_structureless(x), y)))
    accepted = max(scores) > null + REQUIRED_GAIN * (1 - null)
    return Verdict(
        f"{best.name} on {best.view}", max(scores), null, best.pairs(x, y) if accepted else nothing
    )


def score(x: np.ndarray, y: np.ndarray, matching: Matching) -> float:
    """How well partners keep the order of the distances between points: 1 if exactly, 0 by chance."""
    forward, backward = (partners[:SCORED_POINTS] for partners in matching)
    return (_agreement(x[: len(forward)], y[forward]) + _agreement(y[: len(backward)], x[backward])) / 2


def _agreement(points: np.ndarray, partners: np.ndarray) -> float:
    ranks = [scipy.stats.rankdata(scipy.spatial.distance.cdist(p, p), axis=1) for p in (points, partners)]
    # Near neighbours tell more than the far side of the cloud, which any match gets roughly right.
    closeness = [np.exp(-5 * rank / len(points))[~np.eye(len(points), dtype=bool)] for rank in ranks]
    return float(np.corrcoef(*closeness)[0, 1]) if all(map(np.ptp, closeness)) else 0.0


def _structureless(points: np.ndarray) -> np.ndarray:
    """The same spread along each principal axis, but with the axes independent."""
    return np.random.default_rng(0).permuted(points, axis=0)


def _candidates(views: list[str], seeds: np.ndarray) -> list[Candidate]:
    candidates = []
    for view in views:
        candidates.append(Candidate("Procrustes", view, _rigid_trial, _rigid_pairs, _rigid_trial))
        candidates.append(Candidate("transport", view, _transport_trial, _transport_pairs, _transport_trial))
        if len(seeds):
            candidates.append(
                Candidate(
                    "Procrustes from the known pairs",
                    view,
                    lambda x, y: _rigid_trial(x, y, seeds),
                    lambda x, y: _rigid_pairs(x, y, seeds),
                    _rigid_trial,
                )
            )
    return candidates


def _rigid_trial(x: np.ndarray, y: np.ndarray, seeds: np.ndarray | None = None) -> Matching:
    x, y = procrustes.align(x, y, seeds, PROCRUSTES_TRIAL_POINTS)
    # Scores compare only if every method must use up equally many points, each once.
    coupling = transport.assign(x[:TRIAL_POINTS], y[:TRIAL_POINTS])
    return coupling.argmax(1), coupling.argmax(0)


def _rigid_pairs(x: np.ndarray, y: np.ndarray, seeds: np.ndarray | None = None) -> np.ndarray:
    x, y = procrustes.align(x, y, seeds)
    mutual = procrustes.mutual_pairs(x, y)
    if len(mutual) >= FEWEST_MUTUAL_SHARE * min(len(x), len(y)):
        return mutual
    # So few agree that the clouds are blurred or unevenly dense, and those few would cover little of them.
    assigned = transport.assign(x[:TRANSPORT_POINTS], y[:TRANSPORT_POINTS]).argmax(1)
    return np.stack([np.arange(len(assigned)), assigned], axis=1)


def _transport_trial(x: np.ndarray, y: np.ndarray, points: int = TRIAL_POINTS) -> Matching:
    x, y = x[:points], y[:points]
    coupling = transport.couple(x, y)
    return transport.partners(coupling, y), transport.partners(coupling.T, x)


def _transport_pairs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    # Starting from the trial's answer keeps the match that was scored.
    trial_partners, _ = _transport_trial(x, y)
    x, y = x[:TRANSPORT_POINTS], y[:TRANSPORT_POINTS]
    guesses = y[trial_partners[procrustes.nearest(x, x[:TRIAL_POINTS])[0]]]
    forward = transport.partners(transport.couple(x, y, guesses), y)
    return np.stack([np.arange(len(x)), forward], axis=1)
