"""Drawing a grid's units as squares or hexagons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import AffineDeltaTransform

from csom.grid import Grid
from csom.plot.categories import MAX_LOOKS
from csom.plot.style import EMPTY, axes_or_new, legend_size
from csom.validation import Floats

_SQUARE = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2
_HEXAGON = np.array([[0, 2], [-1, 1], [-1, -1], [0, -2], [1, -1], [1, 1]]) / [
    2,
    12**0.5,
]


def centres(grid: Grid) -> Floats:
    """Return the (units, 2) places of the units."""
    return np.stack(grid.coordinates(), axis=-1).reshape(-1, 2)


def outlines(grid: Grid) -> Floats:
    """Return the (units, corners, 2) outlines of the units."""
    return centres(grid)[:, np.newaxis] + (_HEXAGON if grid.hexagonal else _SQUARE)


def borders(grid: Grid, regions: Any) -> Floats:
    """Return the (sides, 2, 2) sides that lie between units of different regions."""
    first, second = grid.neighbor_pairs()
    start, end = centres(grid)[first], centres(grid)[second]
    # Pairs that meet at a corner, or round the back of a torus, share no side.
    shared = np.isclose(np.linalg.norm(end - start, axis=1), 1)
    half_side = 12**-0.5 if grid.hexagonal else 0.5
    middle, along = (start + end) / 2, (end - start)[:, ::-1] * [half_side, -half_side]
    sides = np.stack([middle - along, middle + along], axis=1)
    return sides[shared & (regions[first] != regions[second])]


def size_of(grid: Grid, longest: float) -> tuple[float, float]:
    """Return the width and height of a map whose longer side is `longest`."""
    width, height = np.ptp(outlines(grid), axis=(0, 1))
    scale = longest / max(width, height)
    return width * scale, height * scale


def is_strip(grid: Grid) -> bool:
    """Return whether the map is too flat to have a colour bar beside it."""
    return grid.nx > 3 * grid.ny


def size_with_bar(grid: Grid, longest: float) -> Floats:
    """Return the width and height of the map and its colour bar together."""
    size = np.array(size_of(grid, longest))
    size[int(is_strip(grid))] /= 1 - 1.5 * _bar_share(grid)
    return size


def _narrowness(grid: Grid) -> float:
    return grid.nx / grid.ny if is_strip(grid) else grid.ny / grid.nx


def _bar_share(grid: Grid) -> float:
    return float(np.clip(_narrowness(grid) / 20, 0.08, 0.4))


def frame(ax: Axes, grid: Grid) -> None:
    """Fit `ax` round the map, with i along x and j along y."""
    corners = outlines(grid)
    low, high = corners.min(axis=(0, 1)) - 0.05, corners.max(axis=(0, 1)) + 0.05
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")


def map_axes(
    grid: Grid,
    ax: Axes | None,
    title: str,
    legend: Sequence[str] = (),
    bar: bool = False,
) -> Axes:
    """Return Axes for the map, with its rows and columns numbered.

    A new figure has room for the names in `legend`, and for a colour `bar`.
    """
    width, height = size_of(grid, 6 if is_strip(grid) else 4.2)
    key_width, key_height = legend_size(legend[:MAX_LOOKS])
    size = (
        max(width, 1) + key_width + 0.9 * bar + 0.6,
        max(height, key_height, 1.2) + 0.7,
    )
    ax = axes_or_new(ax, size)
    locator = MaxNLocator(12, steps=[1, 2, 5, 10], integer=True)
    step = int(np.diff(locator.tick_values(0, max(grid.nx, grid.ny)))[0])
    i, j = np.arange(0, grid.nx, step), np.arange(0, grid.ny, step)
    ax.set_xticks(i, i.astype(str))
    ax.set_yticks(centres(grid)[j, 1], j.astype(str))
    ax.tick_params(length=0, labelsize="small", labelcolor="0.4")
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.set_title(title)
    frame(ax, grid)
    return ax


def pitch(ax: Axes, grid: Grid) -> float:
    """Return about how wide a cell is, in points."""
    width, height = np.multiply(
        ax.get_position(original=True).size, ax.figure.bbox.size
    )
    return min(width / grid.nx, height / grid.ny) * 72 / ax.figure.dpi


def seams(ax: Axes, grid: Grid) -> dict[str, Any]:
    """Return the properties that part large cells by a line, and join small ones."""
    width = min(pitch(ax, grid) / 30, 1) if pitch(ax, grid) >= 6 else 0
    return {"edgecolors": "white", "linewidths": width, "antialiaseds": width > 0}


def blank(ax: Axes, grid: Grid) -> PolyCollection:
    """Draw every unit, empty."""
    # One shape at many offsets is far quicker to build than a shape for each unit.
    cells = PolyCollection(
        [_HEXAGON if grid.hexagonal else _SQUARE],
        transform=AffineDeltaTransform(ax.transData),  # type: ignore[arg-type]
        offsets=centres(grid),
        offset_transform=ax.transData,
        facecolors=EMPTY,
        **seams(ax, grid),
    )
    ax.add_collection(cells, autolim=False)
    return cells


def shade(
    ax: Axes, grid: Grid, values: Floats, cmap: Any, norm: Normalize | None = None
) -> PolyCollection:
    """Colour each unit by its value, or as empty for NaN."""
    cells = blank(ax, grid)
    cmap = colormaps.get_cmap(cmap).with_extremes(bad=EMPTY)
    cells.set(array=np.ma.masked_invalid(values.ravel()), cmap=cmap, norm=norm)
    cells.autoscale_None()  # or a colour bar would be drawn again for each limit
    return cells


def add_colorbar(
    ax: Axes, grid: Grid, mappable: Any, side: str = "right", **options: Any
) -> None:
    """Add a colour bar on a `side` of the map, or below a strip."""
    # matplotlib makes the bar's thickness a share of the map's, and its length a
    # multiple of that, which would leave a narrow map a tiny bar.
    share = _bar_share(grid)
    bar = ax.figure.colorbar(
        mappable,
        ax=ax,
        location="bottom" if is_strip(grid) else side,
        fraction=share,
        pad=share / 2 + 0.04 * (side == "left"),
        aspect=max(20, _narrowness(grid) / share),
        **options,
    )
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize="small")
