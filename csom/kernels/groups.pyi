from csom.kernels.distance import Metric
from csom.validation import Floats, Indices

def partition(points: Floats, max_size: int) -> tuple[Indices, Indices]: ...
def balls(
    points: Floats, order: Indices, edges: Indices, metric: Metric
) -> tuple[Floats, Floats]: ...
