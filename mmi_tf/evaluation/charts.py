"""Small multiples for the pages."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mmi_tf.evaluation.catalog import METRICS

ACROSS = 3
COLOUR = "#1c6dd0"
MARKERS = "osD^vP"


def loss_curves(history: Sequence[Mapping[str, float]]) -> Figure | None:
    terms = list(dict.fromkeys(term for row in history for term in row if term != "step"))
    if not terms:
        return None
    figure, panels = _panels(terms, height=2.1)
    for term, panel in zip(terms, panels, strict=True):
        steps, values = np.array([(row["step"], row[term]) for row in history if term in row], float).T
        panel.plot(steps, values, color=COLOUR, linewidth=1.2, marker="." if len(steps) < 20 else "")
        panel.set_xlabel("step", fontsize=8)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        _fit_scale(panel, values)
    return figure


def score_bars(runs: Mapping[str, Mapping], metrics: Sequence[str]) -> Figure:
    """A panel for each metric: a bar for each run's mean, and a dot for each of its directions."""
    titles = [
        f"{METRICS[name].title} ({'higher' if METRICS[name].higher_is_better else 'lower'} is better)"
        for name in metrics
    ]
    figure, panels = _panels(titles, height=0.9 + 0.28 * len(runs))
    for metric, panel in zip(metrics, panels, strict=True):
        for row, run in enumerate(runs.values()):
            panel.barh(row, run["mean"].get(metric, np.nan), color=f"C{row}", alpha=0.55)
            values = [direction[metric] for direction in run["directions"].values() if metric in direction]
            panel.plot(values, [row] * len(values), ".", color="#1f2933", markersize=4)
        panel.set_yticks(range(len(runs)), list(runs), parse_math=False)
        panel.set_ylim(len(runs) - 0.5, -0.5)
        panel.tick_params(labelleft=panels.index(panel) % ACROSS == 0)
    return figure


def score_lines(
    scores: Mapping[str, Mapping[str, Sequence[Sequence[float]]]], axis: str, places: Sequence[str]
) -> Figure:
    """A panel for each score: a line for each name, with the mean and range of its values by place."""
    figure, panels = _panels(list(scores), height=3.2)
    for lines, panel in zip(scores.values(), panels, strict=True):
        for index, samples in enumerate(lines.values()):
            mean, low, high = (
                np.array([summary(values or [np.nan]) for values in samples])
                for summary in (np.mean, np.min, np.max)
            )
            panel.plot(mean, color=f"C{index}", marker=MARKERS[index % len(MARKERS)], markersize=4)
            panel.fill_between(range(len(places)), low, high, color=f"C{index}", alpha=0.15, linewidth=0)
        panel.set_xticks(range(len(places)), places, parse_math=False)
        panel.set_xlim(-0.3, len(places) - 0.7)
        panel.set_xlabel(axis, fontsize=8, parse_math=False)
        _fit_scale(panel, np.concatenate([values for samples in lines.values() for values in samples]))
    names = list(next(iter(scores.values())))
    figure.legend(panels[0].lines, names, loc="outside lower center", ncols=6, fontsize=9, frameon=False)
    return figure


def _fit_scale(panel: Axes, values: np.ndarray) -> None:
    if len(values) and values.min() > 0 and values.max() > 20 * values.min():
        panel.set_yscale("log")


def _panels(titles: Sequence[str], height: float) -> tuple[Figure, list[Axes]]:
    down = -(-len(titles) // ACROSS)
    figure = Figure((10, height * down), layout="constrained")
    panels = [figure.add_subplot(down, ACROSS, index + 1) for index in range(len(titles))]
    for title, panel in zip(titles, panels, strict=True):
        panel.set_title(title, fontsize=10, loc="left", parse_math=False)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(which="both", labelsize=8)
    return figure, panels
