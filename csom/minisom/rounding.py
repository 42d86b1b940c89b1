"""Batch sums in minisom's own order, for the two cases where its rounding shows.

Summing per winner first, as the batch trainer does, differs from adding
influence * row to every unit in the last bit. That bit matters in two places:

* About 38 sigma from every winner, influence * row is subnormal and keeps only a
  few bits. minisom still divides those sums, and moves the unit the whole way.
* A box gives units such simple means that whole regions of rows tie between them
  under the Manhattan and Chebyshev distances. Rounding alone picks those winners.
"""

from collections.abc import Callable, Iterable

import numpy as np

from csom import parallel
from csom.kernels.batch import spread_rows
from csom.kernels.distance import Metric
from csom.kernels.neighborhood import Shape
from csom.neighborhoods import Influences, Neighborhood, smooth
from csom.search import Matches
from csom.som.batch import sum_by_winner
from csom.validation import Floats

_FAINT = 1e-305


def smoothed_totals(
    search: Callable[[], Iterable[Matches]],
    shape: tuple[int, ...],
    metric: Metric | None,
    neighborhood: Influences,
    sigma: float,
) -> Floats:
    """Return an epoch's totals for `csom.som.batch.blend`."""
    if not isinstance(neighborhood, Neighborhood):
        return smooth(sum_by_winner(search(), shape), neighborhood, sigma)
    boxed = neighborhood.shape in (Shape.BOX, Shape.PYRAMID)
    if boxed and metric not in (Metric.EUCLIDEAN, Metric.COSINE):
        totals = np.empty((shape[0], shape[1] + 1))
        redo = np.ones(shape[0], bool)
    else:
        totals = smooth(sum_by_winner(search(), shape), neighborhood, sigma)
        redo = np.abs(totals[:, -1]) < _FAINT
        if boxed or not redo.any():
            return totals

    totals[redo] = 0
    spec, chosen = neighborhood.spec, redo.view(np.uint8)
    rows_at_once = int(parallel.RESPONSIVE / (totals.size * 0.3))
    for found in search():
        rows, winners = found.rows, found.winners
        for span in parallel.slices(len(rows), rows_at_once):
            spread_rows(rows[span], winners[span], spec, sigma, chosen, totals)
    return totals
