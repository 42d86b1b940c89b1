"""The one batch trainer: an epoch is `sum_by_winner`, `smooth`, then `blend`.

The totals of separate parts of the data can simply be added.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from csom import parallel
from csom.kernels import batch as kernel
from csom.search import Matches
from csom.validation import Floats


def sum_by_winner(
    matches: Iterable[Matches],
    shape: tuple[int, ...],
    row_weights: Floats | None = None,
    missing: bool = False,
) -> Floats:
    """Return, for units of the given shape, the sum and weight of the rows they win.

    The weight is in one last column or, with `missing`, in one for each feature.
    """
    n_units, n_features = shape
    totals = np.zeros((n_units, 2 * n_features if missing else n_features + 1))
    for found in matches:
        weights = None if row_weights is None else row_weights[found.span]
        # Threads share out the units, so each unit's rows are added in order.
        cost = 0.4 * found.rows.size
        parallel.run_all(
            partial(_add_rows, found, weights, totals),
            parallel.shares(n_units, cost),
            cost,
        )
    return totals


def _add_rows(
    found: Matches, weights: Floats | None, totals: Floats, part: slice
) -> None:
    n_features = found.rows.shape[1]
    kernel.accumulate(
        found.rows, found.winners, weights, totals, n_features, part.start, part.stop
    )


def blend(units: Floats, smoothed: Floats, rate: float, floor: float = 1e-300) -> None:
    """Move each unit by `rate` toward its mean, where the weight exceeds `floor`."""
    kernel.blend(units, smoothed, rate, floor)
