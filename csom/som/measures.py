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


def quantization_error(matches: Iterable[Matches]) -> np.float64:
    """Return the mean length from a row to its winner; `matches` needs lengths."""
    total, n_rows = np.float64(0), 0
    for found in matches:
        assert found.lengths is not None
        total += found.lengths.sum()
        n_rows += len(found.winners)
    return total / n_rows


def topographic_error(matches: Iterable[Matches], grid: Grid) -> np.float64:
    """Return the share of rows whose best two units do not touch; needs seconds."""
    n_adjacent = n_rows = 0
    for found in matches:
        assert found.seconds is not None
        n_adjacent += int(grid.are_adjacent(found.winners, found.seconds).sum())
        n_rows += len(found.winners)
    return np.float64(n_rows - n_adjacent) / n_rows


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
