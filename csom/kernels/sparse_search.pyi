from typing import final

from csom.validation import Data, Floats, Indices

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
