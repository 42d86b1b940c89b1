from enum import IntEnum

from csom.validation import Data, Floats

class Metric(IntEnum):
    EUCLIDEAN = 0
    MANHATTAN = 1
    CHEBYSHEV = 2
    COSINE = 3
    MASKED = 4
    MINKOWSKI = 5

def activation(sample: object, weights: object, metric: Metric, /) -> Floats | None: ...
def distance_matrix(
    data: Data, units: Floats, metric: Metric, p: float, out: Floats
) -> None: ...
