from csom.validation import Data, Floats, Indices

def accumulate(
    data: Data,
    winners: Indices,
    row_weights: Floats | None,
    totals: Floats,
    n_features: int,
    start: int,
    stop: int,
) -> None: ...
def mix(table: Floats, sources: Floats, targets: Floats) -> None: ...
