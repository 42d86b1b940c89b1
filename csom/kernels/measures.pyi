import numpy as np
from numpy.typing import NDArray

from csom.validation import Data, Floats, Indices

def distortions(
    data: Data, numbers: Indices, slots: Indices, influences: Floats, units: Floats
) -> Floats: ...
def neighbor_distances(units: Floats, first: Indices, second: Indices) -> Floats: ...
def are_adjacent(
    first: Indices, second: Indices, nx: int, ny: int, hexagonal: bool, toroidal: bool
) -> NDArray[np.bool_]: ...
