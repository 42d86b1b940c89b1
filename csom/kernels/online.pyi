from typing import final

from csom.kernels.distance import Metric
from csom.kernels.neighborhood import _Spec
from csom.validation import Data, Floats, Indices

BLOCK: int

@final
class Trainer:
    def __new__(
        cls,
        tiles: Floats,
        spec: _Spec,
        metric: Metric,
        centre: Floats,
        scale: float,
        n_threads: int,
        merges: bool,
    ) -> Trainer: ...
    @property
    def needs_clipping(self) -> bool: ...
    def assist(self, thread: int) -> None: ...
    def dismiss(self) -> None: ...
    def run(
        self,
        data: Data,
        order: Indices,
        rates: Floats,
        sigmas: Floats,
        pinned: Indices | None,
        first_step: int,
        overshoot: float,
        alone: bool,
    ) -> bool: ...
