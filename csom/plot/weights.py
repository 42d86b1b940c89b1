"""Plots of what a map's units have learnt."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from csom.grid import Grid
from csom.plot import cells
from csom.plot.models import columns_of, names_of, read_map
from csom.plot.style import COLORS, LITERAL, add_legend_beside
from csom.validation import Floats, check_count, check_memory

_MAX_PLANES = 64
#: The inches between planes, for the colour bars' numbers and the titles.
_MARGINS = np.array([0.65, 0.55])
_MAX_CURVE_POINTS = 200_000
_MAX_LISTED_FEATURES = 16
#: The side of the largest square that fits in a cell with a margin, by whether the
#: cell is a hexagon.
_ROOM = {False: 0.9, True: 0.72}


def component_planes(
    som: Any,
    features: Any = None,
    *,
    feature_names: Iterable[Any] | None = None,
    cmap: str | Colormap = "viridis",
    ax: Any = None,
) -> NDArray[Any]:
    """Draw the map once for each feature, coloured by the units' weights for it.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    features : str, int or a list of them, optional
        The names or positions to draw. By default all, or of more than 64, the 64
        that vary most over the map.
    feature_names : list of str, optional
        A name for every feature. By default, those that the model was fitted with.
    cmap : str or Colormap, default="viridis"
    ax : Axes or array-like of Axes, optional
        One Axes for each plane, or a single subplot to divide among them. By
        default, a new figure.

    Returns
    -------
    ndarray of Axes, of shape (n_planes,)
    """
    grid, units = read_map(som)
    names = names_of(som, units.shape[1], feature_names)
    if features is None:
        varied = np.argsort(-units.std(axis=0), kind="stable")[:_MAX_PLANES]
        columns = sorted(varied.tolist())
    else:
        columns = columns_of(features, names)
    panels = _panels(grid, len(columns), ax)
    for panel, column in zip(panels, columns, strict=True):
        cells.frame(panel, grid)
        panel.set_title(textwrap.fill(names[column], 30), size=9, y=1, **LITERAL)
        panel.set_axis_off()
        shaded = cells.shade(panel, grid, units[:, column], cmap)
        cells.add_colorbar(panel, grid, shaded, ticks=MaxNLocator(4, steps=[1, 2, 5]))
    if ax is None and features is None and len(columns) < len(names):
        title = f"The {len(columns)} of {len(names):,} features that vary most"
        panels[0].figure.suptitle(title, size="x-large", y=0.995)
    return panels


def _panels(grid: Grid, count: int, ax: Any) -> NDArray[Any]:
    longest = 4 if count == 1 or cells.is_strip(grid) else 1.7
    width, height = cells.size_with_bar(grid, longest) + _MARGINS
    n_rows = np.clip(round(math.sqrt(count * width / height / 1.4)), 1, count)
    n_columns = math.ceil(count / n_rows)
    n_rows = math.ceil(count / n_columns)
    gaps = _MARGINS / ((width, height) - _MARGINS)
    spacing = {"wspace": gaps[0], "hspace": gaps[1]}
    if ax is None:
        # A layout engine would take longer than all the drawing.
        size = np.array([n_columns * width + 0.15, n_rows * height + 0.35])
        figure: Any = plt.figure(figsize=size, layout="none")
        (left, bottom), (right, top) = (0.25, 0.3) / size, 1 - (0.5, 0.6) / size
        places = figure.add_gridspec(
            n_rows, n_columns, left=left, bottom=bottom, right=right, top=top, **spacing
        )
    elif isinstance(ax, Axes) and count > 1 and (place := ax.get_subplotspec()):
        figure, places = ax.figure, place.subgridspec(n_rows, n_columns, **spacing)
        ax.set_axis_off()
    elif np.size(ax) >= count:
        return np.ravel(ax)[:count]
    else:
        raise ValueError(f"{count} planes need {count} Axes, got {np.size(ax)}")
    return np.array([figure.add_subplot(places[k]) for k in range(count)])


def codebook(
    som: Any,
    image_shape: Sequence[int] | None = None,
    *,
    feature_names: Iterable[Any] | None = None,
    cmap: str | Colormap = "gray_r",
    ax: Axes | None = None,
) -> Axes:
    """Draw each unit's weights inside it, as a curve or an image, all on one scale.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    image_shape : (height, width) or (height, width, 3), optional
        Draws images of this shape in place of curves. Colours run from 0 to 1, or
        to 255 if any weight is above 2. ``(1, 1, 3)`` fills each unit with its colour.
    feature_names : list of str, optional
        Names for the curves' legend. By default, those that the model was fitted with.
    cmap : str or Colormap, default="gray_r"
        For images of one channel.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    grid, units = read_map(som)
    names = names_of(som, units.shape[1], feature_names)
    images = None if image_shape is None else _as_images(units, image_shape)
    key = [_describe_curves(units, names)] if images is None else []
    ax = cells.map_axes(grid, ax, "Codebook", key, bar=not key)
    background = cells.blank(ax, grid)
    if images is None:
        _draw_curves(ax, grid, units)
        add_legend_beside(ax, [Line2D([], [])], key, handlelength=0)
    elif images.shape[1:] == (1, 1, 3):
        background.set(facecolor=images[:, 0, 0])
    else:
        mosaic, extent = _mosaic(grid, images)
        image = ax.imshow(mosaic, cmap, origin="lower", extent=extent, zorder=2)
        if images.ndim == 3:
            cells.add_colorbar(ax, grid, image, label="Weight")
    return ax


def _as_images(units: Floats, image_shape: Sequence[int]) -> Floats:
    shape = tuple(check_count(side, "image_shape") for side in np.ravel(image_shape))
    if len(shape) < 2 or shape[2:] not in [(), (1,), (3,)]:
        raise ValueError(
            f"image_shape must be (height, width) or (height, width, 3), got {shape}"
        )
    if math.prod(shape) != units.shape[1]:
        raise ValueError(
            f"image_shape {shape} holds {math.prod(shape)} values, "
            f"but the map has {units.shape[1]} features"
        )
    if shape[2:] != (3,):
        return units.reshape(-1, *shape[:2])
    return np.clip(units / (255 if units.max() > 2 else 1), 0, 1).reshape(-1, *shape)


def _mosaic(grid: Grid, images: Floats) -> tuple[Floats, Any]:
    """Return one picture of all the images, clear between them, and its extent."""
    height, width = images.shape[1:3]
    # Tiny images are enlarged, so that whole pixels can space them evenly.
    if (zoom := 8 // max(height, width)) > 1:
        return _mosaic(grid, images.repeat(zoom, axis=1).repeat(zoom, axis=2))
    clear = np.nan
    if images.ndim == 4:
        images, clear = np.insert(images, 3, 1, axis=3), 0
    row_height = grid.row_height if grid.hexagonal else 1
    # An even pitch lets a row of hexagons shift by half of it.
    pitch = 2 * math.ceil(max(height, width) / _ROOM[grid.hexagonal] / 2)
    pixel = np.array([1 / pitch, row_height / round(pitch * row_height)])
    places = cells.centres(grid)
    x, y = np.rint((places - places.min(axis=0)) / pixel).astype(np.intp).T
    shape = y.max() + height, x.max() + width, *images.shape[3:]
    check_memory(4 * math.prod(map(int, shape)), "a picture of all the images")
    mosaic = np.full(shape, clear, np.float32)
    for left, bottom, image in zip(x, y, images, strict=True):
        mosaic[bottom : bottom + height, left : left + width] = image[::-1]
    margin = pixel * (width, height) / 2
    low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
    return mosaic, (low[0], high[0], low[1], high[1])


def _draw_curves(ax: Axes, grid: Grid, units: Floats) -> None:
    low, high = units.min(), units.max()
    # Features are averaged in runs where there are more than the cells could show.
    n_points = min(units.shape[1], max(8, _MAX_CURVE_POINTS // grid.n_units))
    edges = np.arange(n_points + 1) * units.shape[1] // n_points
    values = np.add.reduceat(units, edges[:-1], axis=1) / np.diff(edges)
    y = (values - (low + high) / 2) / ((high - low) or 1)
    x = np.linspace(-0.5, 0.5, max(n_points, 2))
    curves = np.stack(np.broadcast_arrays(x, y), axis=-1) * _ROOM[grid.hexagonal] * 0.9
    lines = LineCollection(
        curves + cells.centres(grid)[:, np.newaxis],
        colors=COLORS[0],
        linewidths=np.clip(cells.pitch(ax, grid) / 20, 0.3, 1.5),
    )
    ax.add_collection(lines, autolim=False)


def _describe_curves(units: Floats, names: list[str]) -> str:
    if len(names) > _MAX_LISTED_FEATURES:
        names = [names[0], "…", names[-1]]
    heights = f"{units.min():.3g} to {units.max():.3g}"
    return "\n".join(["Bottom to top:", heights, "", "Left to right:", *names])
