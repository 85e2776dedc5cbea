"""How much noise each encoder's inputs need so that few pairs are not learnt by heart."""

import numpy as np

from pipeline.manifest import Domain
from pipeline.records import Records

MAX_PAIRS = 1000
MAX_TARGET_COLUMNS = 256
MAX_NOISE = 1.5
NETWORK_FACTOR = 1.4
"""Networks have more freedom than a linear map, and need more."""
CANDIDATES = np.geomspace(0.01, MAX_NOISE, 24)


def noise_by_domain(records: Records, pairs: np.ndarray) -> dict[str, float]:
    """Noise of variance v on the inputs of least squares is a ridge penalty of v for each pair, and
    ridge's best penalty has a closed-form leave-one-out estimate.
    """
    domains = records.manifest.domains
    if not len(pairs) or any(len(domain.shape) > 1 for domain in domains):
        return {}
    from sklearn.linear_model import RidgeCV

    sample = pairs[:MAX_PAIRS]
    values = [_standardised(records, domain, rows) for domain, rows in zip(domains, sample.T, strict=True)]
    noise = {}
    for index, domain in enumerate(domains):
        known = sample[:, index] >= 0
        if known.sum() < 4:
            continue
        others = [v[known, :MAX_TARGET_COLUMNS] for other, v in enumerate(values) if other != index]
        targets = np.concatenate([v / np.sqrt(v.shape[1]) for v in others], axis=1)
        penalty = RidgeCV(CANDIDATES**2 * known.sum()).fit(values[index][known], targets).alpha_
        noise[domain.name] = round(NETWORK_FACTOR * float(np.sqrt(penalty / (pairs[:, index] >= 0).sum())), 2)
    return noise


def _standardised(records: Records, domain: Domain, rows: np.ndarray) -> np.ndarray:
    """Absent partners stand at the mean."""
    from mmi_tf.kinds import kind_of

    scaled = kind_of(domain).scale(records.read(domain.name, "train", np.maximum(rows, 0))).numpy()
    return scaled * (rows >= 0)[:, None]
