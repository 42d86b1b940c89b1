"""The plot of how training went."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from csom.minisom import MiniSom
from csom.plot.models import fitted
from csom.plot.style import COLORS, add_legend, axes_or_new
from csom.validation import as_real

_DASHES = ("-", "--", ":", "-.")
_TITLES = {
    "quantization_error": "Quantization error",
    "topographic_error": "Topographic error",
}


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the errors after each epoch. The topographic error has the right axis.

    Parameters
    ----------
    model : SOM, SOMClassifier or dict
        A fitted estimator, or a dict like its `history_`, of one value an epoch
        under each name. A `MiniSom` keeps no history, so record such a dict.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        The one with the left axis.
    """
    if isinstance(model, MiniSom):
        raise ValueError(
            "a MiniSom keeps no history; record its errors as it trains and pass "
            "{'quantization_error': [...]}, or use csom.estimators.SOM"
        )
    if not isinstance(model, Mapping):
        model = fitted(model, "history_", "a fitted SOM or SOMClassifier, or a dict")
    curves = {name: as_real(values, str(name)) for name, values in model.items()}
    if not curves or any(
        curve.ndim != 1 or not curve.size for curve in curves.values()
    ):
        raise ValueError("the history must have a value for each epoch under each name")

    ax = axes_or_new(ax, (6.4, 3.6))
    ax.set(xlabel="Epoch", ylabel="Error")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    lines, names = [], [_TITLES.get(name, str(name)) for name in curves]
    for k, (name, curve) in enumerate(curves.items()):
        side = ax.twinx() if name == "topographic_error" and len(curves) > 1 else ax
        lines += side.plot(
            np.arange(1, len(curve) + 1),
            curve,
            color=COLORS[k % len(COLORS)],
            linestyle=_DASHES[k % len(_DASHES)],
            marker="." if len(curve) <= 50 else "",
        )
        if name in _TITLES:
            side.set_ylabel(names[k])
    add_legend(ax, lines, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
