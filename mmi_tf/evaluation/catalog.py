"""The names of the scores and of the rivals, in the order of the tables."""

from typing import NamedTuple

FORMAT_VERSION = 1
"""Of metrics.json."""


class Metric(NamedTuple):
    title: str
    higher_is_better: bool
    meaning: str


METRICS = {
    "ssim": Metric("SSIM", True, "Structural similarity to the true partner; 1 is identical."),
    "psnr": Metric("PSNR", True, "Peak signal-to-noise ratio against the true partner, in decibels."),
    "mse": Metric("MSE", False, "Mean squared error against the true partner."),
    "accuracy": Metric(
        "Accuracy", True, "The share of outputs in which a classifier sees the input's class."
    ),
    "pixel_accuracy": Metric("Pixel accuracy", True, "The share of pixels with the right class."),
    "mean_iou": Metric("Mean IoU", True, "Intersection over union, averaged over classes."),
    "foscttm": Metric("FOSCTTM", False, "The share of examples closer than the true match; chance is 0.5."),
    "top1": Metric("Top-1", True, "The share of outputs whose nearest real example is the true partner."),
    "r2": Metric("R2", True, "The share of the partners' variance that the outputs explain."),
    "mrr": Metric("MRR", True, "Mean reciprocal rank of the nearest sentence of the target domain."),
    "content_retention": Metric("Retention", True, "The share of outputs still nearest to their own input."),
    "fid": Metric("FID", False, "Fréchet distance between features of outputs and of real images."),
    "kid": Metric("KID", False, "Kernel distance between the same features; it suits small samples."),
    "inception_score": Metric("IS", True, "Inception score: how clear and how varied the classes are."),
    "wasserstein": Metric("Wasserstein", False, "The mean distance to move outputs onto real examples."),
    "geometry_score": Metric("Geometry", False, "How much the loops in outputs and real points differ."),
    "modes": Metric("Modes", True, "The number of mixture components that the outputs reach."),
    "within_3_sigma": Metric("Within 3 sigma", True, "The share of outputs close to a mixture component."),
    "cycle_mse": Metric("Cycle MSE", False, "The error after translating there and back; a copy has none."),
}

HIGHER_IS_BETTER: dict[str, bool] = {name: metric.higher_is_better for name, metric in METRICS.items()}

RIVALS = {
    "copy": "copying the input",
    "mean": "the target's mean",
    "majority": "each pixel's commonest class",
    "mean_shift": "shifting the input by the difference of the means",
    "long_shift": "shifting the input by four times the difference of the means",
    "ridge": "ridge regression",
    "kernel_ridge": "kernel ridge regression",
    "procrustes": "a Procrustes rotation",
}


def best_of(metric: str, values: dict[str, float]) -> str:
    """The key of the best value of `metric`; the first one wins a tie."""
    return (max if HIGHER_IS_BETTER[metric] else min)(values, key=values.__getitem__)
