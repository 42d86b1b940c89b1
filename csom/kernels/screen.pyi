from typing import final

from csom.kernels.dealing import Deal
from csom.kernels.distance import Metric
from csom.validation import Data, Floats, Indices

NARROW: int

@final
class Screen:
    def __new__(
        cls,
        units: Floats,
        metric: Metric,
        points: Floats,
        centre: Floats,
        scale: float,
        shortest_unit: float,
        order: Indices,
        balls: tuple[Indices, Floats, Floats] | None,
    ) -> Screen: ...
    def search(
        self,
        data: Data,
        winners: Indices,
        seconds: Indices | None,
        lengths: Floats | None,
        deal: Deal,
    ) -> bool: ...
