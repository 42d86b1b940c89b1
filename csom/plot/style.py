"""Colours, legends and text that all plots share."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend

#: Petroff's ten colours, which stay distinct under colour-vision deficiency.
COLORS = (
    "#3f90da",
    "#ffa90e",
    "#bd1f01",
    "#832db6",
    "#92dadd",
    "#a96b59",
    "#e76300",
    "#b9ac70",
    "#717581",
    "#94a4a2",
)
EMPTY = "#eeeeee"
INK = "#222222"
#: Text properties under which a user's "$5 to $9" is not read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LEGEND_ROWS = 20


def new_figure(size: tuple[float, float]) -> Figure:
    """Return a figure of `size` inches, which keeps its legends and labels in view."""
    layout = ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.07, compress=True)
    return plt.figure(figsize=size, layout=layout)


def axes_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return `ax`, or else the Axes of a new figure."""
    return new_figure(size).add_subplot() if ax is None else ax


def legend_size(names: Sequence[str]) -> tuple[float, float]:
    """Return about how wide and high a legend of the names is, in inches."""
    n_columns = math.ceil(len(names) / _LEGEND_ROWS)
    lines = [line for name in names for line in name.splitlines()]
    width = 0.55 + 0.08 * max(map(len, lines), default=0)
    return n_columns * width, 0.22 * len(lines) / max(n_columns, 1)


def add_legend(
    ax: Axes, handles: Sequence[Artist], names: Sequence[str], **options: Any
) -> Legend:
    """Put a legend in `ax`, with the names as they are."""
    # The names go in afterwards: older matplotlib drops those that begin with "_".
    legend = ax.legend(handles, [" "] * len(names), frameon=False, **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)
    return legend


def add_legend_beside(
    ax: Axes, handles: Sequence[Artist], names: Sequence[str], **options: Any
) -> None:
    """Put a legend to the right of `ax`."""
    legend = add_legend(
        ax,
        handles,
        names,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=math.ceil(len(names) / _LEGEND_ROWS),
        fontsize="medium" if len(names) <= 12 else "small",
        columnspacing=1,
        handletextpad=0.5,
        **options,
    )
    if ax.figure.get_layout_engine() is None:
        # Nothing else will make room, so take it from the Axes as a colour bar does.
        left, bottom, width, height = ax.get_position(original=True).bounds
        needed = legend.get_window_extent().width / ax.figure.bbox.width
        ax.set_position((left, bottom, max(width - needed, width / 3), height))
        ax.set_in_layout(True)
