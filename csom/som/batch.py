"""The one batch trainer: an epoch is `sum_by_winner`, `smooth`, then `blend`.

The totals of separate parts of the data can simply be added.
"""

import math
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
        n_rows, cost = len(found.rows), 0.4 * found.rows.size
        # Threads share out the units, so each unit's rows are added in order. With
        # rows to spare they take runs of rows instead, which are quicker to read. The
        # runs depend on the shapes alone.
        most = min(16, n_rows // (16 * n_units), int(cost // parallel.WORTH_A_THREAD))
        if most < 2:
            add = partial(_add_rows, found, weights, totals, slice(None))
            parallel.run_all(add, parallel.shares(n_units, cost), cost)
        else:
            n_runs = 2 ** (most.bit_length() - 1)  # which divides among threads
            runs = parallel.slices(n_rows, math.ceil(n_rows / n_runs))
            totals += _sum_runs(found, weights, totals.shape, runs, cost)
    return totals


def _sum_runs(
    found: Matches,
    weights: Floats | None,
    shape: tuple[int, ...],
    runs: list[slice],
    cost: float,
) -> Floats:
    # Spare units keep the threads' sums off each other's cache lines.
    sums, units = np.zeros((len(runs), shape[0] + 8, shape[1])), slice(0, shape[0])
    parallel.run_all(
        lambda k: _add_rows(found, weights, sums[k], runs[k], units),
        range(len(runs)),
        cost,
    )
    return sums.sum(axis=0)[units]


def _add_rows(
    found: Matches, weights: Floats | None, totals: Floats, rows: slice, units: slice
) -> None:
    kernel.accumulate(
        found.rows[rows],
        found.winners[rows],
        None if weights is None else weights[rows],
        totals,
        found.rows.shape[1],
        units.start,
        units.stop,
    )


def blend(
    units: Floats, smoothed: Floats, rate: float, out: Floats, floor: float = 1e-300
) -> None:
    """Move each unit by `rate` toward its mean, where the weight exceeds `floor`.

    `out` gets the result, and may be `units`.
    """
    cost = 0.7 * units.size
    parallel.run_all(
        lambda part: kernel.blend(units[part], smoothed[part], rate, floor, out[part]),
        parallel.shares(len(units), cost),
        cost,
    )
