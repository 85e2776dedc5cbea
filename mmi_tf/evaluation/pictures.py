"""The all-directions picture: a row for each source, a column for each target, inputs on the diagonal."""

import functools
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from sklearn.decomposition import PCA

from mmi_tf.evaluation.kinds import kind_of
from mmi_tf.evaluation.kinds.base import Kind
from mmi_tf.evaluation.translator import Translator

WIDTH = 1080
"""What the cells of a row add up to, roughly."""
SMALLEST_TILE, LARGEST_TILE = 56, 192
SMALLEST_PLOT, LARGEST_PLOT = 96, 260
MOST_POINTS = 600
GAP, TILE_GAP, FRAME = 14, 2, 3
PAPER, INK, ACCENT, PLOT_PAPER, REAL_POINT = "#ffffff", "#1f2933", "#e8590c", "#f5f6f8", "#cfd4db"


def direction_grid(
    model: Translator, examples: Mapping[str, np.ndarray], project: bool = False
) -> np.ndarray | None:
    """An RGB picture of `examples` of each domain in every other domain; None if none can be drawn.

    Vectors are drawn if they have two columns or, with `project`, on their first two principal components.
    """
    kinds = {name: kind_of(domain) for name, domain in model.domains.items() if len(examples.get(name, ()))}
    drawn = {name: kind for name, kind in kinds.items() if _can_draw(kind, len(examples[name]), project)}
    if not drawn:
        return None
    width = WIDTH // len(drawn)
    painters = {
        name: _Scatter(kind, examples[name], width) if kind.is_point else _Tiles(kind, width)
        for name, kind in drawn.items()
    }
    # Pictures in one row must show the same examples, so the column with the least room decides.
    tiles = [painter.capacity for painter in painters.values() if isinstance(painter, _Tiles)]
    count = MOST_POINTS if len(tiles) < len(painters) else min(tiles)
    cells = {}
    for source in kinds:
        inputs = examples[source][:count]
        outputs = {source: inputs, **model.translate_to_all(inputs, source)}
        painter = painters.get(source)
        colours = painter.colours(inputs) if isinstance(painter, _Scatter) else [ACCENT] * len(inputs)
        cells[source] = {
            target: painter.paint(outputs[target], colours)
            if isinstance(painter, _Scatter)
            else painter.paint(outputs[target][: min(tiles)])
            for target, painter in painters.items()
        }
    return np.asarray(_lay_out(cells))


def as_images(kind: Kind, examples: np.ndarray) -> list[Image.Image]:
    """Examples in the user's units as RGB. Other channel counts than three are averaged to grey."""
    pixels = np.nan_to_num(kind.pictures(kind.scale(examples)))
    if pixels.shape[-1] != 3:
        pixels = pixels.mean(axis=-1)
    return [
        Image.fromarray(each).convert("RGB") for each in np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)
    ]


def _can_draw(kind: Kind, count: int, project: bool) -> bool:
    columns = kind.domain.shape[0]
    return not kind.is_point or columns == 2 or (project and columns > 2 and count > 2)


class _Tiles:
    """Draws images side by side."""

    def __init__(self, kind: Kind, cell_width: int) -> None:
        self._kind = kind
        height, width = kind.domain.shape[:2]
        side = max(height, width)
        zoom = LARGEST_TILE / side if side > LARGEST_TILE else -(-SMALLEST_TILE // side)
        self._size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
        self._resampling = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.LANCZOS
        self._across = max(1, cell_width // self._size[0])
        self.capacity = 2 * self._across

    def paint(self, examples: np.ndarray) -> Image.Image:
        down = -(-len(examples) // self._across)
        across = -(-len(examples) // down)
        step_x, step_y = (side + TILE_GAP for side in self._size)
        cell = Image.new("RGB", (across * step_x - TILE_GAP, down * step_y - TILE_GAP), PAPER)
        for index, image in enumerate(as_images(self._kind, examples)):
            cell.paste(
                image.resize(self._size, self._resampling),
                (index % across * step_x, index // across * step_y),
            )
        return cell


class _Scatter:
    """Draws points over the domain's real ones. Each keeps its input's colour, to show where it went."""

    OVERSAMPLING = 3

    def __init__(self, kind: Kind, real: np.ndarray, cell_width: int) -> None:
        self._kind = kind
        self._side = int(np.clip(cell_width, SMALLEST_PLOT, LARGEST_PLOT))
        real = real[:MOST_POINTS]
        self._projection = PCA(2, random_state=0).fit(kind.scale(real)) if real.shape[1] > 2 else None
        points = self._on_plane(real)
        low, high = np.quantile(points, [0.005, 0.995], axis=0)
        spans = np.where(high > low, high - low, 1)
        # One scale for both axes keeps shapes true, unless it would flatten the points to a line.
        self._extent = 1.25 * (spans if spans.max() > 10 * spans.min() else spans.max())
        self._centre = (low + high) / 2
        self._background = Image.new("RGB", (self._side * self.OVERSAMPLING,) * 2, PLOT_PAPER)
        self._dot(self._background, real, [REAL_POINT] * len(real))

    def colours(self, inputs: np.ndarray) -> list[str]:
        x, y = self._placed(inputs).T
        hues = np.arctan2(y, x) / (2 * np.pi) % 1
        shades = matplotlib.colors.hsv_to_rgb(np.stack([hues, *np.full((2, len(hues)), 0.8)], axis=1))
        return [matplotlib.colors.to_hex(shade) for shade in shades]

    def paint(self, points: np.ndarray, colours: list[str]) -> Image.Image:
        cell = self._background.copy()
        self._dot(cell, points, colours)
        return cell.reduce(self.OVERSAMPLING)

    def _on_plane(self, points: np.ndarray) -> np.ndarray:
        points = np.nan_to_num(points, posinf=0, neginf=0)
        return self._projection.transform(self._kind.scale(points)) if self._projection else points

    def _placed(self, points: np.ndarray) -> np.ndarray:
        """From -0.5 to 0.5 across the plot."""
        return (self._on_plane(points) - self._centre) / self._extent

    def _dot(self, cell: Image.Image, points: np.ndarray, colours: list[str]) -> None:
        # Points beyond the plot are drawn on its edge, so that they are not overlooked.
        places = (self._placed(points) * (1, -1) + 0.5).clip(0, 1)
        draw = ImageDraw.Draw(cell)
        for place, colour in zip((places * cell.width).tolist(), colours, strict=True):
            draw.circle(place, cell.width / 120, fill=colour)


def _lay_out(cells: dict[str, dict[str, Image.Image]]) -> Image.Image:
    font = _font()
    targets = list(next(iter(cells.values())))
    header = 2 * GAP + round(font.size)
    margin = 2 * GAP + round(max(font.getlength(f"from {source}") for source in cells))
    widths = [
        max(round(font.getlength(f"to {target}")), *(row[target].width for row in cells.values()))
        for target in targets
    ]
    heights = [max(cell.height for cell in row.values()) for row in cells.values()]
    lefts = np.cumsum([margin, *np.add(widths, GAP)]).tolist()
    tops = np.cumsum([header, *np.add(heights, GAP)]).tolist()
    page = Image.new("RGB", (lefts[-1], tops[-1] + GAP + round(font.size)), PAPER)
    draw = ImageDraw.Draw(page)
    for target, left, width in zip(targets, lefts, widths, strict=False):
        draw.text((left + width / 2, header / 2), f"to {target}", INK, font, anchor="mm")
    for (source, row), top, height in zip(cells.items(), tops, heights, strict=False):
        draw.text((margin - GAP, top + height / 2), f"from {source}", INK, font, anchor="rm")
        for (target, cell), left, width in zip(row.items(), lefts, widths, strict=False):
            x, y = left + (width - cell.width) // 2, top + (height - cell.height) // 2
            if source == target:
                reach = FRAME + 1
                box = (x - reach, y - reach, x + cell.width + reach - 1, y + cell.height + reach - 1)
                draw.rounded_rectangle(box, reach, outline=ACCENT, width=FRAME)
            page.paste(cell, (x, y))
    draw.text(
        (margin, tops[-1]), "Framed: the inputs. The rest of each row: their translations.", ACCENT, font
    )
    return page


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    """matplotlib ships this font, which covers more alphabets than Pillow's own."""
    return ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 15)
