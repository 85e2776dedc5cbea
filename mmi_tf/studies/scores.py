"""What a study can show of a run: the metrics, and what the run cost."""

from mmi_tf.evaluation.catalog import METRICS

SSIM_RATIO = "ssim_error_ratio"

TITLES = {
    **{name: metric.title for name, metric in METRICS.items()},
    SSIM_RATIO: "Ratio of 1 - SSIM",
    "parameters": "Translator parameters",
    "critic_parameters": "Critic parameters",
    "steps": "Steps",
    "seconds": "Training seconds",
}
