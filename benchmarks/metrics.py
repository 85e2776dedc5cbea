"""Times each metric on a usual number of examples, and on ten times as many."""

from collections.abc import Callable

import numpy as np

from benchmarks.measuring import header, median_seconds, row, seconds
from pipeline import backend


def main() -> None:
    backend.start()
    from mmi_tf.evaluation.kinds.vector import score_matches
    from mmi_tf.evaluation.metrics import (
        fid,
        geometry_score,
        inception_score,
        kid,
        modes,
        mrr,
        segmentation,
        squared_error,
        ssim,
        wasserstein,
    )

    def ranked(x: np.ndarray, y: np.ndarray) -> float:
        return mrr.mrr(x @ np.concatenate([x, y]).T, np.arange(2 * len(x)) >= len(x), np.arange(len(x)))

    # A function of two sets, the shape of an example, and the usual number of them.
    cases: dict[str, tuple[Callable, tuple[int, ...], int]] = {
        "FID": (fid.fid, (2048,), 200),
        "KID": (lambda x, y: kid.kid(x, y, 0), (2048,), 200),
        "Inception score": (lambda x, _: inception_score.inception_score(x), (1000,), 200),
        "SSIM": (ssim.ssim, (128, 128, 3), 200),
        "PSNR": (squared_error.psnr, (128, 128, 3), 200),
        "mean IoU": (
            lambda *maps: segmentation.mean_iou(*((12 * x).astype("u1") for x in maps)),
            (128, 128),
            200,
        ),
        "R²": (squared_error.r2, (100,), 2000),
        "FOSCTTM and top-1": (score_matches, (100,), 1000),
        "MRR": (ranked, (384,), 1000),
        "Wasserstein": (wasserstein.wasserstein, (2,), 500),
        "Geometry Score": (lambda x, _: geometry_score.mean_living_times(x, 32, 0), (2,), 1000),
        "modes": (lambda x, y: modes.mode_coverage(x, y[:5], 0.1), (2,), 2000),
    }
    header("Metric", "Examples", "ms", "At ten times as many, ms", "Growth")
    for name, (metric, shape, count) in cases.items():
        sets = np.random.default_rng(0).random((2, 10 * count, *shape), np.float32)
        usual, large = median_seconds(metric, *sets[:, :count]), seconds(metric, *sets)
        row(name, f"{count:,}", 1000 * usual, 1000 * large, large / usual)


if __name__ == "__main__":
    main()
