"""Plots of how the data lies on a map."""

from copy import deepcopy
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from csom.grid import Grid
from csom.plot import categories, cells
from csom.plot.models import flat_winners, read_map
from csom.plot.style import EMPTY, INK, add_legend_beside
from csom.som import measures
from csom.validation import Floats, Indices

_GREYS = LinearSegmentedColormap.from_list("greys", [EMPTY, "#444444"])
_MAX_NUMBERS = 400


def u_matrix(
    som: Any,
    data: ArrayLike | None = None,
    labels: Any = None,
    *,
    cmap: str | Colormap | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each unit's mean distance to its neighbours: ridges part the clusters.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    data : array-like of shape (n_rows, n_features), optional
        Rows to mark on their winners, with one mark a class in each unit.
    labels : array-like of shape (n_rows,), optional
        The rows' classes.
    cmap : str or Colormap, optional
        By default "viridis", or greys under marks.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    grid, units = read_map(som)
    names: list[str] = []
    if data is not None or labels is not None:
        holders, codes, _, names = _votes(som, grid, data, labels)
    ax = cells.map_axes(grid, ax, "U-matrix", names, bar=True)
    heights = measures.u_matrix(units, grid, mean=True)
    shaded = cells.shade(ax, grid, heights, cmap or (_GREYS if names else "viridis"))
    side = "left" if names else "right"
    cells.add_colorbar(ax, grid, shaded, side, label="Mean distance to neighbours")
    if names:
        looks, names = categories.assign_looks(codes, names)
        marks = categories.scatter(
            ax, _spread(grid, holders), looks, len(names), "white"
        )
        add_legend_beside(ax, marks, names)
        categories.resize(marks, np.clip(0.42 * cells.pitch(ax, grid), 2, 9))
    return ax


def _spread(grid: Grid, holders: Indices) -> Floats:
    """Return a place in each of the sorted units, on a ring where one repeats."""
    counts = np.bincount(holders)[holders]
    turns = (np.arange(len(holders)) - np.searchsorted(holders, holders)) / counts
    ring = np.column_stack([-np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    return cells.centres(grid)[holders] + 0.24 * ring * (counts > 1)[:, np.newaxis]


def hits(
    som: Any,
    data: ArrayLike | None = None,
    *,
    cmap: str | Colormap = "viridis",
    ax: Axes | None = None,
) -> Axes:
    """Draw how many rows each unit wins. Units that win none are left empty.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    data : array-like of shape (n_rows, n_features), optional
        An estimator needs none: by default it shows its `hits_`.
    cmap : str or Colormap, default="viridis"
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    grid, _ = read_map(som)
    if data is None and hasattr(som, "hits_"):
        counts = som.hits_.ravel()
    else:
        counts = np.bincount(_winners(som, grid, data), minlength=grid.n_units)
    won = np.flatnonzero(counts)
    ax = cells.map_axes(grid, ax, "Hits", bar=True)
    # A few crowded units would leave all others one colour on a linear scale.
    is_skewed = counts.max() > 20 * np.median(counts[won])
    norm = LogNorm() if is_skewed else Normalize(0, counts.max())
    shaded = cells.shade(ax, grid, np.where(counts, counts, np.nan), cmap, norm)
    ticks = None if is_skewed else MaxNLocator(6, steps=[1, 2, 5], integer=True)
    cells.add_colorbar(
        ax, grid, shaded, label="Rows", ticks=ticks, format=FuncFormatter(_count)
    )
    size = min(10, cells.pitch(ax, grid) / max(len(_count(counts.max())), 2))
    if size >= 6 and len(won) <= _MAX_NUMBERS:
        for unit, (x, y) in zip(won, cells.centres(grid)[won], strict=True):
            brightness = np.dot(shaded.to_rgba(counts[unit]), [0.3, 0.6, 0.1, 0])
            color = "white" if brightness < 0.5 else INK
            ax.text(
                x,
                y,
                _count(counts[unit]),
                c=color,
                size=size,
                ha="center",
                va="center",
                in_layout=False,
            )
    return ax


def _count(value: float, _position: int | None = None) -> str:
    """Return a count as text; sample weights can make it a fraction."""
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def labels(
    som: Any,
    data: ArrayLike | None = None,
    labels: Any = None,
    *,
    pies: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Colour each unit by the classes of the rows that it wins.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    data : array-like of shape (n_rows, n_features), optional
        An estimator needs none for its training rows.
    labels : array-like of shape (n_rows,), optional
        The rows' classes. A `SOMClassifier` given neither data nor labels shows
        its own `unit_probabilities_`.
    pies : bool, default=False
        Whether to draw every class's share, and not the majority alone. A tied
        majority goes to the class that the unit saw first.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    grid, _ = read_map(som)
    if labels is not None:
        holders, codes, votes, names = _votes(som, grid, data, labels)
    elif data is None and hasattr(som, "unit_probabilities_"):
        table = som.unit_probabilities_.reshape(grid.n_units, -1)
        holders, codes = np.nonzero(table)
        votes, names = table[holders, codes], list(map(str, som.classes_))
    else:
        raise ValueError("labels are needed: call labels(som, data, labels)")
    ax = cells.map_axes(grid, ax, "Labels" if pies else "Majority label", names)
    cells.blank(ax, grid)
    if pies:
        order = np.lexsort((codes, holders))
        wedges = _wedges(grid, holders[order], votes[order])
        categories.fill(
            ax, wedges, codes[order], names, edgecolors="white", linewidths=0
        )
    else:
        order = np.lexsort((-votes, holders))
        won, firsts = np.unique(holders[order], return_index=True)
        shapes = cells.outlines(grid)[won]
        categories.fill(
            ax, shapes, codes[order[firsts]], names, **cells.seams(ax, grid)
        )
    return ax


def _wedges(grid: Grid, holders: Indices, votes: Floats) -> Floats:
    """Return the outline of each vote's slice of its unit's pie; units are sorted."""
    shares = votes / np.bincount(holders, votes)[holders]
    # Each pie's shares add up to one turn, so the next starts at the top again.
    starts = np.cumsum(shares) - shares
    steps = np.linspace(0, 1, 32 if grid.n_units <= 1000 else 9)
    angles = 2 * np.pi * (starts[:, np.newaxis] + np.outer(shares, steps))
    rims = 0.45 * np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    with_hubs = np.pad(rims, [(0, 0), (1, 0), (0, 0)])
    return cells.centres(grid)[holders, np.newaxis] + with_hubs


def clusters(som: Any, clusters: Any, *, ax: Axes | None = None) -> Axes:
    """Colour the units by cluster, and outline the clusters.

    Parameters
    ----------
    som : MiniSom, SOM or SOMClassifier
    clusters : array-like of shape (x, y) or (x * y,), or a clusterer
        Each unit's cluster, as `SOM.cluster_units` gives. Or a scikit-learn
        clusterer, a copy of which is fitted to the units' weights.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    grid, units = read_map(som)
    if hasattr(clusters, "fit_predict"):
        clusters = deepcopy(clusters).fit_predict(units)
    if np.shape(clusters) not in [(grid.nx, grid.ny), (grid.n_units,)]:
        raise ValueError(
            f"clusters has shape {np.shape(clusters)}, but a clusterer or one cluster "
            f"for each unit of the {grid.nx}x{grid.ny} map was expected"
        )
    flat = np.ravel(clusters) if np.ndim(clusters) == 2 else clusters
    codes, names = categories.encode(flat, grid.n_units)
    ax = cells.map_axes(grid, ax, "Clusters", names)
    categories.fill(ax, cells.outlines(grid), codes, names, **cells.seams(ax, grid))
    width = np.clip(cells.pitch(ax, grid) / 10, 0.6, 2)
    lines = LineCollection(
        list(cells.borders(grid, codes)), colors=INK, linewidths=width, capstyle="round"
    )
    ax.add_collection(lines, autolim=False)
    return ax


def _winners(som: Any, grid: Grid, data: ArrayLike | None) -> Indices:
    if data is not None:
        return flat_winners(som, grid, data)
    if not hasattr(som, "labels_"):
        raise ValueError(
            f"data is needed: a {type(som).__name__} does not keep its rows"
        )
    return np.asarray(som.labels_)


def _votes(
    som: Any, grid: Grid, data: ArrayLike | None, labels: Any
) -> tuple[Indices, Indices, Any, list[str]]:
    """Return the units, classes and counts of the pairs that occur, and class names.

    The pairs are in order of unit, and then of first appearance.
    """
    winners = _winners(som, grid, data)
    if labels is None:
        codes, names = np.zeros_like(winners), ["data"]
    else:
        codes, names = categories.encode(labels, len(winners))
    pairs = winners * len(names) + codes
    _, rows, counts = np.unique(pairs, return_index=True, return_counts=True)
    order = np.lexsort((rows, winners[rows]))
    return winners[rows[order]], codes[rows[order]], counts[order], names
