"""A MiniSom's batch training, which follows minisom's rounding where that shows.

The batch trainer sums the rows per winner first, where minisom adds
influence * row to every unit. The two differ in the last bit, which matters in
two places. There the sums are made row by row instead, at far greater cost.

* About 38 sigma from every winner, influence * row is subnormal and keeps only a
  few bits. minisom still divides those sums, and moves the unit the whole way.
* Units that converge on one point, or on simple means of a lattice's points, tie
  for some rows. Rounding alone then picks the winner, so the run starts again.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from csom import parallel
from csom.kernels.batch import spread_rows
from csom.kernels.neighborhood import Shape
from csom.minisom import state
from csom.minisom.queries import Query
from csom.minisom.training import check_rates, decayed
from csom.neighborhoods import Influences, Neighborhood, smooth
from csom.progress import Progress
from csom.som import batch
from csom.som.guard import divergence_error, guarded
from csom.validation import Floats, check_cells, check_data, is_finite

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom

_FAINT = 1e-305
# Epochs * rows * weights, above which minisom would take the best part of an hour.
_MAX_ROW_BY_ROW = 10**12


class _Tie(Exception):
    """A winner depends on how earlier epochs rounded."""


def _raise_tie() -> None:
    raise _Tie


def train(som: MiniSom, data: Any, n_epochs: int, verbose: bool) -> None:
    """Train with the batch algorithm."""
    check_rates(som)
    weights = state.weights_of(som)
    data = check_data(data, weights.shape[2])
    neighborhood = state.neighborhood_of(som, weights)
    own_search = state.metric_of(som) is not None
    if not own_search:
        check_cells(data)
    can_follow = (
        isinstance(neighborhood, Neighborhood)
        and n_epochs * len(data) * weights.size <= _MAX_ROW_BY_ROW
    )
    progress = Progress(n_epochs, verbose)

    def run(by_row: bool) -> None:
        for epoch in range(n_epochs):
            if not is_finite(live):
                raise divergence_error()
            (rate,), (sigma,) = decayed(som, np.array([epoch]), n_epochs)
            watches = can_follow and epoch > 0 and not by_row
            query = Query(som, data, _raise_tie if watches else None)
            totals = _totals(query, neighborhood, sigma, by_row)
            batch.blend(query.units, totals, rate, query.units, floor=0.0)
            progress(epoch + 1)

    with state.writing(som, weights) as live, guarded(state.flat(live), data) as start:
        try:
            # A program's own search reports no ties, and is the slower half anyway.
            run(by_row=can_follow and not own_search)
        except _Tie:
            state.flat(live)[...] = start
            run(by_row=True)
    if verbose:
        print(f"\nQuantization Error: {som.quantization_error(data):.4f}")


def _totals(
    query: Query, neighborhood: Influences, sigma: float, by_row: bool
) -> Floats:
    n_units, n_features = query.units.shape
    if by_row:
        totals = np.zeros((n_units, n_features + 1))
    else:
        sums = batch.sum_by_winner(query.matches(), query.units.shape)
        totals = smooth(sums, neighborhood, sigma)
    if not isinstance(neighborhood, Neighborhood):
        return totals
    missing = np.abs(totals[:, -1]) < _FAINT
    has_tail = neighborhood.shape in (Shape.GAUSSIAN, Shape.MEXICAN_HAT)
    if not (by_row or (has_tail and missing.any())):
        return totals

    totals[missing] = 0
    # Threads share out the units, so each unit's rows are added in order.
    n_threads = parallel.threads_for(0.2 * len(query.data) * totals.size)
    owners = np.arange(n_units) * n_threads // n_units
    masks = [(missing & (owners == k)).view(np.uint8) for k in range(n_threads)]
    n_rows = 3 * n_threads * parallel.RESPONSIVE // totals.size
    for found in query.matches():
        for span in parallel.slices(len(found.rows), n_rows):
            job = (
                found.rows[span],
                found.winners[span],
                neighborhood.spec,
                sigma,
                totals,
            )
            cost = 0.2 * len(job[0]) * totals.size
            parallel.run_all(partial(spread_rows, *job), masks, cost)
    return totals
