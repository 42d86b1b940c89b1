"""Numbering a user's labels, and giving each a look of its own."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from csom.plot.style import COLORS, add_legend_beside
from csom.validation import Floats, Indices, check_labels, is_missing

_HATCHES = ("", "/////", "....", "xxxx", "-----", "|||||")
_MARKERS = "os^Dv<>pPX"
MAX_LOOKS = len(COLORS) * len(_HATCHES)


def encode(labels: Any, n_rows: int) -> tuple[Indices, list[str]]:
    """Return each row's class as a number, and the classes' names.

    Classes are in a pandas category's order, or else sorted if they can be.
    """
    values = list(check_labels(labels, n_rows))
    try:
        distinct = dict.fromkeys(values)
    except TypeError:
        raise TypeError(
            f"labels must hold one label for each row, got {values[0]!r:.60}"
        ) from None
    classes = [value for value in distinct if not is_missing(value)]
    categories = getattr(getattr(labels, "dtype", None), "categories", None)
    with suppress(TypeError):
        classes = sorted(
            classes, key=None if categories is None else categories.get_loc
        )
    numbers = {value: number for number, value in enumerate(classes)}
    codes = np.array([numbers.get(value, len(classes)) for value in values], np.intp)
    missing = ["(missing)"] if len(classes) < len(distinct) else []
    return codes, [*map(str, classes), *missing]


def assign_looks(codes: Indices, names: list[str]) -> tuple[Indices, list[str]]:
    """Return a look for each of `codes`, and the looks' names.

    With more classes than looks, the rarest share the last.
    """
    if len(names) <= MAX_LOOKS:
        return codes, names
    counts = np.bincount(codes, minlength=len(names))
    kept = np.sort(np.argsort(-counts, kind="stable")[: MAX_LOOKS - 1])
    looks = np.full(len(names), len(kept))
    looks[kept] = np.arange(len(kept))
    others = f"{len(names) - len(kept):,} others"
    return looks[codes], [*(names[code] for code in kept), others]


def fill(
    ax: Axes, polygons: Floats, codes: Indices, names: list[str], **properties: Any
) -> None:
    """Fill polygons by class, with hatching once the colours run out."""
    looks, names = assign_looks(codes, names)
    hatches, colors = np.divmod(looks, len(COLORS))
    for hatch in np.unique(hatches):
        chosen = hatches == hatch
        shapes = PolyCollection(
            polygons[chosen],
            facecolors=to_rgba_array(COLORS)[colors[chosen]],
            hatch=_HATCHES[hatch],
            **properties,
        )
        ax.add_collection(shapes, autolim=False)
    patches = [
        Patch(facecolor=COLORS[color], edgecolor="white", hatch=_HATCHES[hatch])
        for hatch, color in (divmod(look, len(COLORS)) for look in range(len(names)))
    ]
    add_legend_beside(
        ax, patches, names, handlelength=1.4, handleheight=1.2, labelspacing=0.2
    )


def scatter(
    ax: Axes, points: Floats, looks: Indices, n_looks: int, edge: str
) -> list[PathCollection]:
    """Draw points in a colour and a marker for each look, at the size for a legend."""
    return [
        ax.scatter(
            points[looks == look, 0],
            points[looks == look, 1],
            s=60,
            color=COLORS[look % len(COLORS)],
            # Each round of the colours shifts the markers, so that no pair repeats.
            marker=_MARKERS[sum(divmod(look, len(COLORS))) % len(_MARKERS)],
            edgecolors=edge,
            linewidths=0.6,
            zorder=3,
        )
        for look in range(n_looks)
    ]


def resize(marks: list[PathCollection], width: float) -> None:
    """Make the points `width` points wide, which leaves their legend as it is."""
    for mark in marks:
        mark.set(sizes=[width**2], linewidth=0.6 if width >= 4 else 0)
