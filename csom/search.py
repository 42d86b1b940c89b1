"""The one search for the winners of many rows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from csom import parallel
from csom.kernels import bmu
from csom.kernels.dealing import Deal
from csom.kernels.distance import Metric, distance_matrix
from csom.screening import build_screen
from csom.validation import Data, Floats, Indices, readable, reject_row, rows_at_once

# Blocks depend on the data's shape alone, and so do sums over them.
_BLOCK_ROWS = 2**18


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


def blank_matches(span: slice, rows: Data, seconds: bool, lengths: bool) -> Matches:
    """Return matches for a kernel to fill in."""
    n_rows = rows.shape[0]
    return Matches(
        span,
        rows,
        np.empty(n_rows, np.intp),
        np.empty(n_rows, np.intp) if seconds else None,
        np.empty(n_rows) if lengths else None,
    )


class Search:
    """The nearest of the finite `units` to rows, prepared for those of `data`.

    The winner is the first minimum of the exact distance.
    """

    def __init__(self, units: Floats, data: Data, distance: Distance) -> None:
        self._kernel = _choose_kernel(units, data, distance)
        self._masked = distance.metric == Metric.MASKED
        n_units, n_features = units.shape
        self._row_cost = 10 + 0.04 * n_units * (n_features + 5)
        if distance.metric == Metric.MINKOWSKI:
            self._row_cost *= 500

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
            found = blank_matches(span, rows, seconds, lengths)
            tied = self._fill(found)
            bad = int(found.winners.argmin())
            if found.winners[bad] < 0:
                reject_row(rows[bad], span.start + bad, self._masked)
            if tied and on_tie is not None:
                on_tie()
            yield found

    def _fill(self, found: Matches) -> bool:
        cost, cancelled = len(found.rows) * self._row_cost, bytearray(1)
        n_threads = parallel.threads_for(cost)
        deal = Deal(len(found.rows), n_threads, cancelled)
        if cost < parallel.WORTH_A_THREAD:
            return self._kernel(*found[1:], deal)
        ties = []
        parallel.run_all(
            lambda _: ties.append(self._kernel(*found[1:], deal)),
            range(n_threads),
            cost,
            cancelled,
        )
        return any(ties)


def match(
    units: Floats, data: Data, distance: Distance, **wanted: Any
) -> Iterator[Matches]:
    """Make a `Search`, and call it once."""
    return Search(units, data, distance)(data, **wanted)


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


def _choose_kernel(
    units: Floats, data: Data, distance: Distance
) -> Callable[..., bool]:
    if (
        len(data) > 12
        and len(data) * (units.size + 8 * len(units)) > 50_000
        and (screen := build_screen(units, data, distance.metric, _nearest))
    ):
        return screen.search
    return partial(bmu.search, units, *distance)


def _nearest(seeds: Floats, points: Floats) -> Indices:
    return collect_winners(match(seeds, points, Distance()), len(points))
