from csom.kernels.distance import Metric
from csom.validation import Floats, Indices

TILE_WIDTH: int

def sketch(points: Floats, width: int) -> Floats: ...
def seeds(points: Floats, count: int) -> Floats: ...
def arrange(
    points: Floats, homes: Indices, metric: Metric
) -> tuple[Indices, Indices, Floats, Floats]: ...
