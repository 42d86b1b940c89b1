"""Neighbourhoods on a grid, for many winners at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from csom import parallel
from csom.grid import Grid
from csom.kernels import neighborhood as kernel
from csom.kernels.mixing import MIX_WIDTH, mix
from csom.kernels.neighborhood import Shape
from csom.validation import Floats, Indices

#: Maps winners and sigma to a (winners, units) matrix.
Influences = Callable[[Indices, float], Floats]

_SEPARABLE = (Shape.GAUSSIAN, Shape.BOX, Shape.PYRAMID)
_MIX_COST = 0.1  # nanoseconds a term


@dataclass(frozen=True)
class Neighborhood:
    """A compiled neighbourhood function; calling it gives `Influences`."""

    grid: Grid
    shape: Shape

    @property
    def spec(self) -> tuple[int, int, int, bool, bool, float]:
        """The form in which kernels take a neighbourhood."""
        nx, ny, hexagonal, toroidal, row_height = self.grid
        return nx, ny, int(self.shape), hexagonal, toroidal, row_height

    def __call__(self, winners: Indices, sigma: float) -> Floats:
        return kernel.influences(self.spec, winners, sigma)

    def overshoot(self, rates: Floats, sigmas: Floats) -> float:
        """Return how far outside [0, 1] influence * rate can lie, in these steps."""
        peaks = rates * sigmas * sigmas if self.shape == Shape.PYRAMID else rates
        low, high = float(peaks.min()), float(peaks.max())
        if low < 0 or not sigmas.min() > 0:
            return math.inf
        # The hat dips to -2 exp(-3 / 2), which is -0.446.
        return max(high - 1, 0.45 * high if self.shape == Shape.MEXICAN_HAT else 0)


def winners_at_once(n_units: int) -> int:
    """Return how many winners' influences it is cheap to hold."""
    return max(8, 2**18 // n_units)


def smooth(totals: Floats, influences: Influences, sigma: float) -> Floats:
    """Return, for each unit, the sum over winners of influence * ``totals[winner]``.

    `totals` may be overwritten.
    """
    if isinstance(influences, Neighborhood) and influences.shape in _SEPARABLE:
        grid = influences.grid
        # The tables for a long, thin map would outgrow the map itself.
        if grid.nx**2 + grid.ny**2 <= 16 * grid.n_units:
            return _smooth_by_axis(totals, influences, sigma)

    sources = totals[np.newaxis]
    smoothed = np.zeros(sources.shape)
    occupied = np.flatnonzero(totals.any(axis=1))
    for part in parallel.slices(len(occupied), winners_at_once(len(totals))):
        table = influences(occupied[part], sigma).T.copy()
        cost = _MIX_COST * smoothed.size * table.shape[1]
        parallel.run_all(
            partial(_mix_units, table, sources.take(occupied[part], 1), smoothed),
            parallel.shares(len(table), cost),
            cost,
        )
    return smoothed[0]


def _mix_units(table: Floats, sources: Floats, targets: Floats, units: slice) -> None:
    mix(table[units], sources, targets[:, units], True)


def _smooth_by_axis(totals: Floats, neighborhood: Neighborhood, sigma: float) -> Floats:
    nx, ny = neighborhood.grid[:2]
    own_x, shifted_x, along_y = kernel.axis_tables(neighborhood.spec, sigma)
    # For each set of winners' rows: the rows that they reach, by which table.
    if shifted_x is None or ny == 1:
        plan = [(slice(None), [(slice(None), own_x)])]
    else:
        left, right = slice((ny - 1) % 2, None, 2), slice(ny % 2, None, 2)
        plan = [
            (left, [(left, own_x), (right, shifted_x)]),
            (right, [(right, own_x), (left, shifted_x.T.copy())]),
        ]
    cube = totals.reshape(nx, ny, -1)

    def smooth_columns(columns: slice) -> None:
        block = cube[:, :, columns]
        halves = np.empty((len(plan), ny, nx, block.shape[2]))
        for (winners, _), halfway in zip(plan, halves, strict=True):
            table = np.ascontiguousarray(along_y[:, winners])
            mix(table, block[:, winners], halfway.swapaxes(0, 1), False)
        for k, (_, passes) in enumerate(plan):
            for rows, table in passes:
                mix(table, halves[k, rows], block.swapaxes(0, 1)[rows], k > 0)

    # A few columns at a time stay in cache through both passes.
    parts = parallel.slices(totals.shape[1], MIX_WIDTH * (2**11 // len(totals) + 1))
    parallel.run_all(smooth_columns, parts, _MIX_COST * totals.size * (nx + ny))
    return cube.reshape(totals.shape)
