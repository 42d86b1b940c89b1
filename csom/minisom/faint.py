"""Batch means for units at the very edge of a gaussian's tail.

About 38 sigma from every winner, influence * sample is subnormal and keeps only
a few bits. minisom still divides those sums and moves the unit the whole way, so
the rounding of each row's product shows in the map. Summing per winner first
rounds differently; these units alone are summed row by row.
"""

from collections.abc import Iterable

import numpy as np

from csom import parallel
from csom.kernels.batch import mix
from csom.neighborhoods import Influences
from csom.search import Matches, rows_by_winner
from csom.validation import Floats

_FAINT = 1e-305


def redo_faint_units(
    smoothed: Floats, matches: Iterable[Matches], influences: Influences, sigma: float
) -> None:
    """Rewrite any rows of `smoothed` with a faint weight, searching only if so."""
    faint = np.flatnonzero(np.abs(smoothed[:, -1]) < _FAINT)
    if len(faint) == 0:
        return
    smoothed[faint] = 0
    for found in matches:
        for winner, numbers in rows_by_winner(found.winners):
            influence = influences(np.array([winner], np.intp), sigma)[0]
            felt = faint[influence[faint] != 0]
            if len(felt) == 0:
                continue
            totals = smoothed[np.newaxis, felt]
            for part in parallel.slices(len(numbers), 256):
                rows = np.ones((1, part.stop - part.start, smoothed.shape[1]))
                rows[0, :, :-1] = found.rows[numbers[part]]
                table = np.repeat(influence[felt, np.newaxis], rows.shape[1], axis=1)
                mix(table, rows, totals)
            smoothed[felt] = totals[0]
