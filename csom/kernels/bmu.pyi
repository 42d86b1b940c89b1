import numpy as np

from csom.kernels.dealing import Deal
from csom.kernels.distance import Metric
from csom.validation import Data, Floats, Indices

def search(
    units: Floats,
    metric: Metric,
    p: float,
    data: Data,
    winners: Indices,
    seconds: Indices | None,
    lengths: Floats | None,
    deal: Deal,
) -> bool: ...
def lowest_cell(activation: object, /) -> tuple[np.intp, np.intp] | None: ...
