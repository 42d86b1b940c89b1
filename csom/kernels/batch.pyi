from csom.kernels.neighborhood import _Spec
from csom.validation import Data, Floats, Indices

def blend(
    units: Floats, totals: Floats, rate: float, floor: float, out: Floats
) -> None: ...
def accumulate(
    data: Data,
    winners: Indices,
    row_weights: Floats | None,
    totals: Floats,
    n_features: int,
    start: int,
    stop: int,
) -> None: ...
def spread_rows(
    data: Data,
    winners: Indices,
    spec: _Spec,
    sigma: float,
    totals: Floats,
    chosen: Data,
) -> None: ...
