"""Where the units of a map lie, and which of them touch."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csom.kernels.measures import are_adjacent
from csom.validation import Floats, Indices, check_count

#: The distance between rows of hexagons whose centres are 1 apart.
ROW_HEIGHT = 1.5 / math.sqrt(3)
#: Whether each topology is hexagonal.
TOPOLOGIES = {"rectangular": False, "hexagonal": True}


def suggest_map_size(n_samples: int) -> int:
    """Return the side of a square map with about ``5 * sqrt(n_samples)`` units.

    Examples
    --------
    >>> suggest_map_size(150)
    8
    """
    return math.ceil(math.sqrt(5 * math.sqrt(check_count(n_samples, "n_samples"))))


class Grid(NamedTuple):
    """An nx by ny lattice, in which unit (i, j) has the flat index i * ny + j.

    A hexagonal grid is toroidal only with an even ny.
    """

    nx: int
    ny: int
    hexagonal: bool = False
    toroidal: bool = False
    row_height: float = ROW_HEIGHT

    @property
    def n_units(self) -> int:
        return self.nx * self.ny

    def coordinates(self) -> tuple[Floats, Floats]:
        """Return the units' places on the plane, as two (nx, ny) arrays."""
        x, y = np.empty((self.nx, self.ny)), np.empty((self.nx, self.ny))
        x.T[...], y[...] = np.arange(self.nx), np.arange(self.ny)
        if self.hexagonal:
            x[:, ::-2] -= 0.5
            y *= self.row_height
        return x, y

    def are_adjacent(self, first: Indices, second: Indices) -> NDArray[np.bool_]:
        """Return whether distinct units touch, which on squares a corner does."""
        return are_adjacent(first, second, *self[:4])

    def neighbor_pairs(self) -> tuple[Indices, Indices]:
        """Return the flat indices of every two units that touch, each pair once."""
        return _neighbor_pairs(self)


@lru_cache(maxsize=4)
def _neighbor_pairs(grid: Grid) -> tuple[Indices, Indices]:
    first = np.repeat(np.arange(grid.n_units), 4)
    i = first // grid.ny + np.tile([0, 1, 1, 1], grid.n_units)
    j = first % grid.ny + np.tile([1, -1, 0, 1], grid.n_units)
    second = i % grid.nx * grid.ny + j % grid.ny
    keep = (first != second) & grid.are_adjacent(first, second)
    # Wrapping round a narrow map meets some pairs twice.
    codes = np.minimum(first, second) * grid.n_units + np.maximum(first, second)
    codes = np.sort(codes[keep])
    pairs = np.divmod(codes[np.diff(codes, prepend=-1) > 0], grid.n_units)
    for indices in pairs:
        indices.flags.writeable = False
    return pairs
