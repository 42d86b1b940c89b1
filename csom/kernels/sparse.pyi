from csom.validation import Data, Floats, Indices

TILE_WIDTH: int

def pack_tile(units: Floats, tile: Floats, norms: Floats) -> None: ...
def rank_units(
    values: Data,
    columns: Data,
    edges: Data,
    tiles: Floats,
    norms: Floats,
    scores: Floats,
    units: Indices,
) -> None: ...
def squared_norms(values: Data, edges: Data, out: Floats) -> None: ...
def accumulate(
    values: Data,
    columns: Data,
    edges: Data,
    order: Indices,
    winners: Indices,
    row_weights: Floats | None,
    totals: Floats,
) -> None: ...
