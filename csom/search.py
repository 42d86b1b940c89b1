"""The one search for the winners of many rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from csom import parallel
from csom.kernels import bmu, groups
from csom.kernels.distance import Metric, distance_matrix
from csom.kernels.rows import bounds
from csom.kernels.screen import Screen
from csom.validation import Data, Floats, Indices, readable, reject_row, rows_at_once

# Blocks depend on the data's shape alone, and so do sums over them.
_BLOCK_ROWS = 2**18
_MAX_SCREENED_FEATURES = 100_000


class Distance(NamedTuple):
    """A metric, and its order if it is ``Metric.MINKOWSKI``."""

    metric: Metric = Metric.EUCLIDEAN
    p: float = 2.0


class Matches(NamedTuple):
    """The outcome of a search for the rows ``data[span]``."""

    span: slice
    rows: Data
    winners: Indices
    #: The runners-up, if asked for.
    seconds: Indices | None = None
    #: The Euclidean distances to the winners, if asked for.
    lengths: Floats | None = None


class Search:
    """The nearest of the finite `units` to rows, prepared for about `n_rows` of them.

    The winner is the first minimum of the exact distance.
    """

    def __init__(self, units: Floats, n_rows: int, distance: Distance) -> None:
        self._kernel = _choose_kernel(units, n_rows, distance)
        self._masked = distance.metric == Metric.MASKED
        n_units, n_features = units.shape
        self._row_cost = 10 + 0.04 * n_units * (n_features + 5)
        if distance.metric == Metric.MINKOWSKI:
            self._row_cost *= 500
        # A task reads its rows twice, so they should fit in cache; but it also needs
        # several packs of rows for each group of units.
        self._task_rows = max(2**18 // (n_features + 4), 100 * math.isqrt(n_units))

    def __call__(
        self,
        data: Data,
        *,
        seconds: bool = False,
        lengths: bool = False,
        on_tie: Callable[[], object] | None = None,
    ) -> Iterator[Matches]:
        """Yield the matches of `data`, a block of rows at a time.

        A row with a cell that is not finite raises a ValueError. `on_tie` is called
        after any block in which the last bits of the units could change a winner.
        """
        for span, rows in blocks(data):
            found = Matches(
                span,
                rows,
                np.empty(len(rows), np.intp),
                np.empty(len(rows), np.intp) if seconds else None,
                np.empty(len(rows)) if lengths else None,
            )
            tied = self._fill(found)
            bad = int(found.winners.argmin())
            if found.winners[bad] < 0:
                reject_row(rows[bad], span.start + bad, self._masked)
            if tied and on_tie is not None:
                on_tie()
            yield found

    def _fill(self, found: Matches) -> bool:
        arrays, cancelled = found[1:], bytearray(1)
        cost = len(found.rows) * self._row_cost
        if cost < parallel.WORTH_A_THREAD:
            return self._kernel(*arrays, cancelled)
        ties = []

        def work(part: slice) -> None:
            pieces = (None if array is None else array[part] for array in arrays)
            ties.append(self._kernel(*pieces, cancelled))

        parts = parallel.shares(len(found.rows), cost, self._task_rows * self._row_cost)
        parallel.run_all(work, parts, cost, cancelled)
        return any(ties)


def match(
    units: Floats, data: Data, distance: Distance, **wanted: Any
) -> Iterator[Matches]:
    """Make a `Search`, and call it once."""
    return Search(units, len(data), distance)(data, **wanted)


def blocks(data: Data) -> Iterator[tuple[slice, Data]]:
    """Yield `data` in pieces that kernels can read, each with its place."""
    for span in parallel.slices(len(data), min(_BLOCK_ROWS, 8 * rows_at_once(data))):
        yield span, readable(data[span])


def collect_winners(matches: Iterator[Matches], n_rows: int) -> Indices:
    """Return the winners of all blocks as one array."""
    winners = np.empty(n_rows, np.intp)
    for found in matches:
        winners[found.span] = found.winners
    return winners


def look_up(matches: Iterator[Matches], n_rows: int, table: Data) -> Data:
    """Return ``table[winner]`` for the rows of all blocks, as one array."""
    out = np.empty((n_rows, *table.shape[1:]), table.dtype)
    for found in matches:
        # Winners are in range; unlike the default mode, "clip" needs no buffer.
        table.take(found.winners, axis=0, out=out[found.span], mode="clip")
    return out


def rows_by_winner(winners: Indices) -> Iterator[tuple[int, Indices]]:
    """Yield each winner with its row numbers, in order of first appearance."""
    # NumPy sorts 16-bit keys by radix.
    keys = winners.astype(np.uint16) if winners.max() < 2**16 else winners
    order = np.argsort(keys, kind="stable")
    counts = np.bincount(winners)
    units = np.flatnonzero(counts)
    stops = np.cumsum(counts)[units]
    starts = stops - counts[units]
    table = np.array([units, starts, stops]).T[np.argsort(order[starts])]
    for unit, start, stop in table.tolist():
        yield unit, order[start:stop]


def all_distances(units: Floats, data: Data, distance: Distance) -> Floats:
    """Return the exact (rows, units) matrix of distances."""
    out = np.empty((len(data), len(units)))
    cost = out.size * (3 + 0.2 * units.shape[1])
    if distance.metric == Metric.MINKOWSKI:
        cost *= 100
    parallel.run_all(
        lambda part: distance_matrix(readable(data[part]), units, *distance, out[part]),
        parallel.shares(len(data), cost),
        cost,
    )
    return out


def scale_for(spread: float) -> float:
    """Return a power of two that brings `spread` near 1, within safe limits."""
    return 2.0 ** -max(-300, min(300, math.frexp(spread)[1]))


def _choose_kernel(
    units: Floats, n_rows: int, distance: Distance
) -> Callable[..., bool]:
    if (
        n_rows > 12
        and n_rows * (units.size + 8 * len(units)) > 50_000
        and units.shape[1] <= _MAX_SCREENED_FEATURES
        and distance.metric != Metric.MINKOWSKI
        and (screen := _build_screen(units, n_rows, distance.metric))
    ):
        return screen.search
    return partial(bmu.search, units, *distance)


def _group(points: Floats) -> tuple[Indices, Indices]:
    """Return an order of the points, and the edges of compact groups within it."""
    n_groups = round(1.2 * math.sqrt(len(points)))
    spaced = np.linspace(0, len(points) - 1, min(len(points), 6 * n_groups))
    pool = points[spaced.astype(np.intp)]
    seeds = pool[groups.far_apart(pool, n_groups)]
    homes = collect_winners(match(seeds, points, Distance()), len(points))
    sizes = np.bincount(homes)
    return np.argsort(homes, kind="stable"), np.cumsum([0, *sizes[sizes > 0]])


def _build_screen(units: Floats, n_rows: int, metric: Metric) -> Screen | None:
    """Return None for units so large, small or alike that float32 cannot hold them."""
    points, shortest = units, 0.0
    if metric == Metric.COSINE:
        norms = np.sqrt(np.einsum("ij,ij->i", units, units))
        shortest = norms.min()
        if not 1e-30 < shortest <= norms.max() < 1e30:
            return None
        points = units / norms[:, np.newaxis]
    low, high, _ = bounds(points)
    spread = (high / 2 - low / 2).max()
    if not 1e-80 < spread < 1e80:
        return None
    centre = low / 2 + high / 2

    n_units = len(units)
    if n_rows >= 500 and n_units > 150:
        order, edges = _group(points)
        # A masked distance is at most the Euclidean one.
        radial = (
            Metric.EUCLIDEAN if metric in (Metric.COSINE, Metric.MASKED) else metric
        )
        centres, radii = groups.balls(points, order, edges, radial)
    else:
        order, edges = np.arange(n_units), np.array([0, n_units])
        centres, radii = centre[np.newaxis], np.array([np.inf])
    scale = scale_for(spread)
    return Screen(
        units, metric, points, centre, scale, shortest, order, edges, centres, radii
    )
