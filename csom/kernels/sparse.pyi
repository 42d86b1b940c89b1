from typing import final

from csom.validation import Data, Floats, Indices

BASIS_WIDTH: int

@final
class Tiles:
    def __new__(cls, units: Floats) -> Tiles: ...
    @property
    def count(self) -> int: ...
    def pack(self, tile: int) -> None: ...

def search(
    values: Data,
    columns: Data,
    edges: Data,
    tiles: Tiles,
    winners: Indices,
    seconds: Indices | None,
    lengths: Floats | None,
) -> None: ...
def accumulate(
    values: Data,
    columns: Data,
    edges: Data,
    order: Indices,
    winners: Indices,
    row_weights: Floats | None,
    totals: Floats,
) -> None: ...
def scatter(
    values: Data,
    columns: Data,
    edges: Data,
    row_weights: Floats | None,
    basis: Floats,
    shift: Floats,
    scale: float,
) -> tuple[Floats, Floats]: ...
