from csom.validation import Data, Floats, Indices

BASIS_WIDTH: int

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
