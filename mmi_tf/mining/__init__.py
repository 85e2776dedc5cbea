"""Finds likely partners from each domain's own geometry, without ids, row order or labels."""

import numpy as np
from threadpoolctl import threadpool_limits

from mmi_tf.mining.clouds import Cloud, sample_cloud
from mmi_tf.mining.search import Verdict, best_match
from pipeline.records import Records

MAX_ANCHORS = 2


def mine_tuples(records: Records, known: np.ndarray) -> np.ndarray:
    """Tuples in the form of `Records.tuples`, with `known` ones as a possible starting point.

    Every domain is matched to one anchor, which keeps tuples consistent and the cost linear in the number
    of domains. Those that don't match it get one more chance among themselves.
    """
    domains = records.manifest.domains
    clouds = [sample_cloud(records, domain, known[:, index]) for index, domain in enumerate(domains)]
    waiting = list(range(len(domains)))
    found = [known[:0]]
    for _ in range(MAX_ANCHORS):
        if len(waiting) < 2:
            break
        anchor = waiting.pop(0)
        tuples = np.full((len(clouds[anchor].rows), len(domains)), -1)
        tuples[:, anchor] = clouds[anchor].rows
        for other in list(waiting):
            with threadpool_limits(1):  # the products are small, and threads spin on a busy machine
                verdict = best_match(clouds[anchor], clouds[other], _seeds(clouds[anchor], clouds[other]))
            print(
                f"Mining {domains[anchor].name} and {domains[other].name}: {_describe(verdict)}", flush=True
            )
            if verdict.accepted:
                tuples[verdict.pairs[:, 0], other] = clouds[other].rows[verdict.pairs[:, 1]]
                waiting.remove(other)
        found.append(tuples[(tuples >= 0).sum(1) >= 2])
    mined = np.concatenate(found)
    if not len(mined):
        print("Mining found nothing: the domains' geometry supports no match. Training without mined pairs.")
    return mined


def _seeds(first: Cloud, second: Cloud) -> np.ndarray:
    places = np.stack([first.known_places, second.known_places], axis=1)
    return places[(places >= 0).all(1)]


def _describe(verdict: Verdict) -> str:
    outcome = f"{len(verdict.pairs)} pairs" if verdict.accepted else "no match"
    return f"{outcome}. Score {verdict.score:.2f} by {verdict.method}; by chance {verdict.null:.2f}."
