"""How well a map fits its data."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from csom import parallel
from csom.grid import Grid
from csom.kernels import measures as kernel
from csom.neighborhoods import Influences, winners_at_once
from csom.search import Matches
from csom.validation import Data, Floats, Indices


def hit_counts(matches: Iterable[Matches], n_units: int) -> Floats:
    """Return how many rows each unit wins."""
    counts = np.zeros(n_units)
    for found in matches:
        counts += np.bincount(found.winners, minlength=n_units)
    return counts


def error_sums(
    matches: Iterable[Matches], weights: Floats | None = None, grid: Grid | None = None
) -> Floats:
    """Return the rows' weighted sums of quantization error, topographic error and 1.

    The first needs lengths, and the second needs seconds and a `grid`; else they are 0.
    """
    length = apart = weight = 0.0
    for found in matches:
        shares = None if weights is None else weights[found.span]
        if found.lengths is not None:
            length += (
                found.lengths if shares is None else shares * found.lengths
            ).sum()
        if found.seconds is not None and grid is not None and grid.n_units > 1:
            far = ~grid.are_adjacent(found.winners, found.seconds)
            apart += np.count_nonzero(far) if shares is None else shares[far].sum()
        weight += len(found.winners) if shares is None else shares.sum()
    return np.array([length, apart, weight])


def distortion(
    matches: Iterable[Matches], units: Floats, influences: Influences, sigma: float
) -> np.float64:
    """Return the sum over rows and units of influence * Euclidean distance."""
    total = np.float64(0)
    for found in matches:
        order = np.argsort(found.winners, kind="stable")
        ranked = found.winners[order]
        is_first = np.diff(ranked, prepend=-1) > 0
        slots, starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        edges = np.append(starts, len(order))
        for part in parallel.slices(len(starts), winners_at_once(len(units))):
            span = slice(edges[part.start], edges[part.stop])
            table = influences(ranked[starts[part]], sigma)
            out = np.empty(span.stop - span.start)
            cost = len(out) * len(units) * (3 + 0.15 * units.shape[1])
            job = found.rows, order[span], slots[span] - part.start, table, units, out
            parallel.run_all(
                partial(_distort, *job), parallel.shares(len(out), cost), cost
            )
            total += out.sum()
    return total


def _distort(
    rows: Data,
    numbers: Indices,
    slots: Indices,
    table: Floats,
    units: Floats,
    out: Floats,
    part: slice,
) -> None:
    out[part] = kernel.distortions(rows, numbers[part], slots[part], table, units)


def u_matrix(units: Floats, grid: Grid, mean: bool) -> Floats:
    """Return each unit's summed or mean distance to the units that touch it."""
    first, second = grid.neighbor_pairs()
    distances = kernel.neighbor_distances(units, first, second)
    if mean:
        counts = np.bincount(np.concatenate([first, second]), minlength=len(units))
        distances /= np.maximum(counts, 1)
    return distances.reshape(grid.nx, grid.ny)
