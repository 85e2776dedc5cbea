"""Writes a study's tables and figures."""

import collections
import statistics
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from mmi_tf import storage
from mmi_tf.evaluation.charts import score_lines
from mmi_tf.studies import markdown
from mmi_tf.studies.results import Cell, Column, Grid, Results
from mmi_tf.studies.scores import SSIM_RATIO, TITLES
from mmi_tf.studies.study import BY_DOMAIN, View


def write_page(results: Results, path: Path, overrides: Sequence[str]) -> None:
    study = results.study
    blocks = [f"# {markdown.text(study.title)}"]
    blocks.append("\n".join(f"- {markdown.text(line)}" for line in _conditions(results, overrides)))
    for view in study.tables:
        blocks += [f"## {markdown.text(view.title)}", _table(results, view)]
    for number, view in enumerate(study.figures, 1):
        picture = path.with_name(f"{path.stem}-{number}.png")
        with storage.replacing(picture) as file:
            _figure(results, view).savefig(file, format="png", dpi=130, metadata={"Software": None})
        title = markdown.text(view.title)
        blocks += [f"## {title}", f"![{title}]({urllib.parse.quote(picture.name)})"]
    blocks += ["## Runs", _runs(results, path.parent)]
    storage.write_text(path, "\n\n".join(blocks) + "\n")


def _conditions(results: Results, overrides: Sequence[str]) -> Iterator[str]:
    study, scored = results.study, results.scored
    yield f"The budget is {study.minutes:g} min a run. Runs: {_tally([o.state for _, o in results.runs])}."
    if len(study.seeds) > 1:
        yield f"Cells hold the mean and the range over seeds {', '.join(map(str, study.seeds))}."
    else:
        yield f"There is one seed, {study.seeds[0]}."
    if overrides:
        yield f"Every run has {' '.join(overrides)}."
    if splits := dict.fromkeys(metrics["split"] for metrics in scored):
        yield f"Scores are on the {' and the '.join(splits)} split."
    if names := dict.fromkeys(each["name"] for metrics in scored for each in metrics["extractors"].values()):
        yield f"FID, KID and IS use {' and '.join(names)}."
    if any(SSIM_RATIO in view.scores for view in (*study.tables, *study.figures)):
        yield f"The ratio of 1 - SSIM is to that of {results.reference} with the same seed; over 1 is worse."
    yield from study.notes
    yield from dict.fromkeys(f"Missing: {sentence}" for metrics in scored for sentence in metrics["missing"])


def _table(results: Results, view: View) -> str:
    grid = results.grid(view)
    axes = [axis for axis in results.study.axes if axis != view.across]
    shown = [i for i in range(len(axes)) if i == len(axes) - 1 or len({row[i] for row in grid}) > 1]
    columns = _columns(grid)
    if view.across in BY_DOMAIN:  # a score applies only to targets of its kind
        filled = {column for cells in grid.values() for column, cell in cells.items() if cell.values}
        columns = [column for column in columns if column in filled] or columns

    def heading(column: Column) -> str:
        place = f"{view.across} {column.place}" if view.across in results.study.axes else column.place
        return ", ".join(filter(None, [place, TITLES[column.score] * (len(view.scores) > 1 or not place)]))

    rows = [
        [*(row[i] for i in shown), *(_summary(cells.get(column, Cell([], []))) for column in columns)]
        for row, cells in grid.items()
    ]
    return markdown.table([*(axes[i] for i in shown), *map(heading, columns)], rows)


def _figure(results: Results, view: View) -> Figure:
    """Without the rivals, which the tables have."""
    competing = list(results.study.axes.values())[-1]
    grid = {row: cells for row, cells in results.grid(view).items() if row[-1] in competing}
    places = list(dict.fromkeys(column.place for column in _columns(grid)))
    panels = {
        TITLES[score]: {
            "/".join(row): [cells.get(Column(place, score), Cell([], [])).values for place in places]
            for row, cells in grid.items()
        }
        for score in view.scores
    }
    return score_lines(panels, view.across or "", places)


def _runs(results: Results, output: Path) -> str:
    costs = ("steps", "seconds")
    rows = [
        [
            job.name,
            outcome.state,
            *(_number(outcome.costs[cost]) if outcome.costs else "-" for cost in costs),
            job.folder.relative_to(output).as_posix(),
        ]
        for job, outcome in results.runs
    ]
    return markdown.table(["Run", "State", *(TITLES[cost] for cost in costs), "Folder"], rows)


def _columns(grid: Grid) -> list[Column]:
    return list(dict.fromkeys(column for cells in grid.values() for column in cells))


def _summary(cell: Cell) -> str:
    if not cell.values:
        return cell.absent[0] if len(set(cell.absent)) == 1 else _tally(cell.absent) or "-"
    low, high = _number(min(cell.values)), _number(max(cell.values))
    spread = low if low == high else f"{_number(statistics.fmean(cell.values))} ({low} to {high})"
    return f"{spread}; {_tally(cell.absent)}" if cell.absent else spread


def _tally(states: Sequence[str]) -> str:
    return ", ".join(f"{count} {state}" for state, count in collections.Counter(states).items())


def _number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 99.95 else f"{value:#.3g}"
