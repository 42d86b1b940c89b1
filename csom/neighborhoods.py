"""Neighbourhoods on a grid, for many winners at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csom import parallel
from csom.grid import Grid
from csom.kernels import neighborhood as kernel
from csom.kernels.batch import mix
from csom.kernels.neighborhood import Shape
from csom.validation import Floats, Indices

#: Maps winners and sigma to a (winners, units) matrix.
Influences = Callable[[Indices, float], Floats]

_SEPARABLE = (Shape.GAUSSIAN, Shape.BOX, Shape.PYRAMID)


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

    def interpolates(self, rates: Floats, sigmas: Floats) -> bool:
        """Return whether every step leaves each unit between itself and the sample."""
        if self.shape == Shape.MEXICAN_HAT or not sigmas.min() > 0:
            return False
        peaks = rates * sigmas * sigmas if self.shape == Shape.PYRAMID else rates
        return bool(peaks.min() >= 0 and peaks.max() <= 1)


def winners_at_once(n_units: int) -> int:
    """Return how many winners' influences it is cheap to hold."""
    return max(8, 2**18 // n_units)


def smooth(totals: Floats, influences: Influences, sigma: float) -> Floats:
    """Return, for each unit, the sum over winners of influence * ``totals[winner]``."""
    if isinstance(influences, Neighborhood) and influences.shape in _SEPARABLE:
        grid = influences.grid
        # The tables for a long, thin map would outgrow the map itself.
        if grid.nx**2 + grid.ny**2 <= 16 * grid.n_units:
            return _smooth_by_axis(totals, influences, sigma)

    smoothed = np.zeros_like(totals)
    occupied = np.flatnonzero(totals.any(axis=1))
    for part in parallel.slices(len(occupied), winners_at_once(len(totals))):
        table = influences(occupied[part], sigma).T
        _mix(table, totals[np.newaxis, occupied[part]], smoothed[np.newaxis])
    return smoothed


def _smooth_by_axis(totals: Floats, neighborhood: Neighborhood, sigma: float) -> Floats:
    nx, ny = neighborhood.grid[:2]
    own_x, shifted_x, along_y = kernel.axis_tables(neighborhood.spec, sigma)
    sources = totals.reshape(nx, ny, -1)
    smoothed = np.zeros_like(sources)
    if shifted_x is None:
        plan = [(slice(None), [(slice(None), own_x)])]
    else:
        left, right = slice((ny - 1) % 2, None, 2), slice(ny % 2, None, 2)
        plan = [
            (left, [(left, own_x), (right, shifted_x)]),
            (right, [(right, own_x), (left, shifted_x.T)]),
        ]
    for winner_rows, passes in plan:
        halfway = np.zeros_like(sources)
        _mix(along_y[:, winner_rows], sources[:, winner_rows], halfway)
        for rows, table in passes:
            _mix(
                table, halfway[:, rows].swapaxes(0, 1), smoothed[:, rows].swapaxes(0, 1)
            )
    return smoothed.reshape(totals.shape)


def _mix(table: Floats, sources: Floats, targets: Floats) -> None:
    """Do ``targets += table @ sources``, sharing out the longer of its first axes."""
    table = np.ascontiguousarray(table)
    cost = 0.1 * targets.size * table.shape[1]

    def work(part: slice) -> None:
        if len(targets) > 1:
            mix(table, sources[part], targets[part])
        else:
            mix(table[part], sources, targets[:, part])

    length = len(targets) if len(targets) > 1 else len(table)
    parallel.run_all(work, parallel.shares(length, cost), cost)
