from csom.kernels.distance import Metric
from csom.validation import Floats, Indices

def far_apart(points: Floats, count: int) -> list[int]: ...
def balls(
    points: Floats, order: Indices, edges: Indices, metric: Metric
) -> tuple[Floats, Floats]: ...
