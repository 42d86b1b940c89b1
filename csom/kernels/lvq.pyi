from enum import IntEnum

from csom.kernels.distance import Metric
from csom.validation import Floats, Indices

class Method(IntEnum):
    LVQ1 = 0
    OLVQ1 = 1
    LVQ21 = 2
    LVQ3 = 3

def train(
    prototypes: Floats,
    owners: Indices,
    own_rates: Floats,
    samples: Floats,
    labels: Indices,
    rates: Floats,
    method: Method,
    metric: Metric,
    p: float,
    window: float,
    epsilon: float,
    corner: Floats,
    reach: float,
) -> None: ...
