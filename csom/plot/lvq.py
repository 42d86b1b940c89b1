"""Plots of LVQ models."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from csom.plot import categories
from csom.plot.models import columns_of, fitted, names_of
from csom.plot.style import COLORS, INK, LITERAL, add_legend_beside, axes_or_new
from csom.som.initialization import moments, principal_axes
from csom.validation import Data, Floats, Indices, check_data

_PIXELS = 400
_MAX_RELEVANCES = 30


class _Plane(NamedTuple):
    """A plane through the features' space, and the names of its two axes.

    A row's (x, y) is ``projection @ row``. The point of the plane at (x, y) is
    ``origin + (x, y) @ directions``.
    """

    projection: Floats
    origin: Floats
    directions: Floats
    names: list[str]


def prototypes(
    model: Any,
    data: ArrayLike,
    *,
    features: Any = None,
    feature_names: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the prototypes, the rows nearest to each, and the decision regions.

    Colour gives the nearest prototype or, with more than ten, its class. Dark lines
    part the classes. With more than two features, the regions are those on a plane
    through the mean of `data`, so a row off the plane may show over another's.

    Parameters
    ----------
    model : LVQ, LVQClassifier, GLVQ or GMLVQ
    data : array-like of shape (n_rows, n_features)
    features : pair of str or int, optional
        The two features to draw. By default, the data's first two principal
        components, for a `GMLVQ` those of its `transform`.
    feature_names : list of str, optional
        A name for every feature. By default, the columns of a DataFrame.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    vectors = fitted(model, "prototypes_", "a fitted LVQ, LVQClassifier, GLVQ or GMLVQ")
    winners, rows = model.winners(data), check_data(data, vectors.shape[1])
    if feature_names is None:
        feature_names = getattr(data, "columns", None)
    plane = _plane(model, rows, features, names_of(model, rows.shape[1], feature_names))
    classes, names = categories.encode(model.prototype_labels_, len(vectors))
    if len(names) < len(vectors) <= len(COLORS):
        looks = np.arange(len(vectors))
        names = [f"{k} ({names[code]})" for k, code in enumerate(classes)]
        title = "Prototype (class)"
    else:
        (looks, names), title = categories.assign_looks(classes, names), "Class"
    points, stars = rows @ plane.projection.T, vectors @ plane.projection.T
    both = np.concatenate([points, stars])
    margin = 0.06 * np.where(np.ptp(both, axis=0), np.ptp(both, axis=0), 1)
    x, y = np.linspace(both.min(axis=0) - margin, both.max(axis=0) + margin, _PIXELS).T
    regions = _regions(model, plane, x, y)

    ax = axes_or_new(ax, (6.8, 4.4 if plane.names[1] else 2.4))
    colors = to_rgba_array(COLORS)[looks % len(COLORS)]
    _draw_regions(ax, x, y, regions, colors, classes)
    marks = categories.scatter(ax, points, looks[winners], len(names), INK)
    size = np.clip(4000 / len(vectors), 60, 280)
    ax.scatter(
        stars[:, 0],
        stars[:, 1],
        s=size,
        c=colors,
        marker="*",
        edgecolors=INK,
        zorder=4,
        path_effects=[withStroke(linewidth=4, foreground="white")],
    )
    star = Line2D([], [], marker="*", ms=12, mfc="white", mec=INK, ls="")
    add_legend_beside(ax, [*marks, star], [*names, "prototype"], title=title)
    categories.resize(marks, np.clip(90 / len(rows) ** 0.5, 2, 8))
    ax.set_xlabel(plane.names[0], **LITERAL)
    ax.set_ylabel(plane.names[1], **LITERAL)
    ax.yaxis.set_visible(bool(plane.names[1]))
    return ax


def _plane(model: Any, rows: Data, features: Any, names: list[str]) -> _Plane:
    if len(names) == 1:
        projection = directions = np.eye(2, 1)
        names = [names[0], ""]
    elif features is not None or len(names) == 2:
        columns = columns_of((0, 1) if features is None else features, names)
        if len(columns) != 2 or columns[0] == columns[1]:
            raise ValueError(f"features must be two different ones, got {features!r}")
        projection = directions = 1.0 * np.equal.outer(columns, range(len(names)))
        names = [names[column] for column in columns]
    elif hasattr(model, "components_"):
        learned = model.components_
        axes, second = np.eye(2, 1), ""
        if len(learned) > 1:
            _, axes = principal_axes(moments(rows @ learned.T).scatter)
            second = "Second learned direction"
        projection, directions = axes @ learned, axes @ np.linalg.pinv(learned).T
        names = ["First learned direction", second]
    else:
        projection = directions = principal_axes(moments(rows).scatter)[1]
        names = ["First principal component", "Second principal component"]
    mean = rows.mean(axis=0, dtype=np.float64)
    return _Plane(projection, mean - projection @ mean @ directions, directions, names)


def _regions(model: Any, plane: _Plane, x: Floats, y: Floats) -> Indices:
    """Return the (y, x) winners of the points of the plane."""
    line = plane.origin + np.outer(x, plane.directions[0])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return np.array([model.winners(line + up * plane.directions[1]) for up in y])


def _draw_regions(
    ax: Axes, x: Floats, y: Floats, regions: Indices, colors: Floats, classes: Indices
) -> None:
    tints = (0.22 * colors + 0.78)[regions]
    tints[:, 1:][np.diff(regions, axis=1) != 0] = 1
    tints[1:][np.diff(regions, axis=0) != 0] = 1
    ax.imshow(tints, origin="lower", extent=(*x[[0, -1]], *y[[0, -1]]), aspect="auto")
    decisions = classes[regions]
    for code in np.unique(decisions)[1:]:
        ax.contour(x, y, decisions == code, [0.5], colors=INK, linewidths=0.9)


def relevances(
    model: Any,
    *,
    matrix: bool = False,
    feature_names: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how much each feature counts in a GMLVQ's distance, the most first.

    Of more than 30 features, the 30 most relevant are drawn.

    Parameters
    ----------
    model : GMLVQ
    matrix : bool, default=False
        Whether to draw `relevance_matrix_` itself, and not bars of its diagonal.
    feature_names : list of str, optional
        A name for every feature. By default, those that the model was fitted with.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    table = fitted(model, "relevance_matrix_", "a fitted GMLVQ")
    names = names_of(model, len(table), feature_names)
    order = np.argsort(-table.diagonal(), kind="stable")[:_MAX_RELEVANCES]
    places, shown = np.arange(len(order)), [names[column] for column in order]
    side = max(0.22 * len(order), 1.5)
    ax = axes_or_new(ax, (side + 3.6, side + 2.6) if matrix else (6.4, side + 1))
    if matrix:
        limit = np.abs(table).max()
        image = ax.imshow(
            table[np.ix_(order, order)], "RdBu_r", vmin=-limit, vmax=limit
        )
        ax.figure.colorbar(image, ax=ax, label="Relevance")
        ax.set_xticks(places, shown, rotation=90, **LITERAL)
    else:
        ax.barh(places, table.diagonal()[order], color=COLORS[0])
        ax.set(xlabel="Relevance", ylim=(len(order) - 0.4, -0.6))
        ax.locator_params("x", nbins=6)
        ax.spines[["top", "right"]].set_visible(False)
    ax.set_yticks(places, shown, **LITERAL)
    if len(order) < len(names):
        ax.set_title(f"The {len(order)} most relevant of {len(names):,} features")
    return ax
