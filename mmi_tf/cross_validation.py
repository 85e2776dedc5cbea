"""What ridge regression's closed-form leave-one-out errors say about the training pairs of vector domains.

The networks' own errors on those pairs would flatter them, and few pairs leave none to hold out.
"""

import numpy as np

from pipeline.records import Records

MAX_PAIRS = 500
MAX_TARGET_COLUMNS = 256
FEWEST_PAIRS = 8
MAX_FUSED_DOMAINS = 32
NOISE_LEVELS = np.geomspace(0.01, 1.5, 24)
NETWORK_FACTOR = 1.4
"""Networks have more freedom than a linear map, and need more noise."""
KERNEL_SHARPNESS = (0.05, 0.15, 0.5)
KERNEL_PENALTIES = np.geomspace(1e-4, 10, 11)


def noise_by_domain(records: Records, pairs: np.ndarray) -> dict[str, float]:
    """How much noise each encoder's inputs need so that the pairs are not learnt by heart.

    Noise of variance v on the inputs of least squares is a ridge penalty of v for each pair.
    """
    sample = pairs[:MAX_PAIRS]
    values = _scaled(records, sample)
    noise = {}
    for index, x in enumerate(values):
        known = sample[:, index] >= 0
        if known.sum() < FEWEST_PAIRS:
            continue
        others = [y[known, :MAX_TARGET_COLUMNS] for y in values if y is not x]
        targets = np.concatenate([y / np.sqrt(y.shape[1]) for y in others], axis=1)
        penalties = NOISE_LEVELS**2 * known.sum()
        errors = np.square(_left_out_errors(x[known] @ x[known].T, targets, penalties)).sum((1, 2))
        level = NETWORK_FACTOR * np.sqrt(penalties[errors.argmin()] / (pairs[:, index] >= 0).sum())
        noise[records.manifest.domains[index].name] = round(float(level), 2)
    return noise


def source_errors(records: Records, pairs: np.ndarray) -> list[list[list[float]]] | None:
    """[target, source, source]: the covariance of the errors that the sources make about each target."""
    whole = pairs[(pairs >= 0).all(1)][:MAX_PAIRS]
    fusable = len(whole) >= FEWEST_PAIRS and 3 <= pairs.shape[1] <= MAX_FUSED_DOMAINS
    if not (values := _scaled(records, whole) if fusable else []):
        return None
    targets = [y[:, :MAX_TARGET_COLUMNS] for y in values]
    errors = [[np.zeros_like(y) if y is own else y - y.mean(0) for own in targets] for y in targets]
    borders = np.cumsum([y.shape[1] for y in targets])[:-1]
    for source, x in enumerate(values):
        products = x @ x.T
        distances = (np.diag(products) + np.diag(products)[:, None] - 2 * products) / x.shape[1]
        for sharpness in KERNEL_SHARPNESS:
            for trial in _left_out_errors(
                np.exp(-sharpness * distances), np.hstack(targets), KERNEL_PENALTIES
            ):
                for best, error in zip(errors, np.split(trial, borders, axis=1), strict=True):
                    best[source] = min(best[source], error, key=np.linalg.norm)
    flat = [np.reshape(by_source, (len(values), -1)) for by_source in errors]
    return [(each @ each.T / each.shape[1]).round(6).tolist() for each in flat]


def _left_out_errors(kernel: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """[penalty, pair, column]: each pair's error under the ridge regression that is fitted to the others."""
    eigenvalues, vectors = np.linalg.eigh(kernel + np.trace(kernel) / len(kernel))  # with an intercept
    inverses = (vectors / (np.maximum(eigenvalues, 0) + penalties[:, None, None])) @ vectors.T
    return inverses @ targets / np.diagonal(inverses, axis1=1, axis2=2)[..., None]


def _scaled(records: Records, tuples: np.ndarray) -> list[np.ndarray]:
    """Each domain's side of the tuples, with absent partners at the mean. Nothing if there are pictures."""
    domains = records.manifest.domains
    if not len(tuples) or any(len(domain.shape) > 1 for domain in domains):
        return []
    from mmi_tf.kinds import kind_of  # imports TensorFlow

    return [
        kind_of(domain).scale(records.read(domain.name, "train", np.maximum(rows, 0))).numpy().astype(float)
        * (rows >= 0)[:, None]
        for domain, rows in zip(domains, tuples.T, strict=True)
    ]
