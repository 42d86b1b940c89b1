from enum import IntEnum
from typing import TypeAlias, final

from csom.validation import Floats, Indices

_Spec: TypeAlias = tuple[int, int, int, bool, bool, float]

class Shape(IntEnum):
    GAUSSIAN = 0
    MEXICAN_HAT = 1
    BOX = 2
    PYRAMID = 3
    DISC = 4
    CONE = 5

@final
class Stencil:
    def __new__(cls, spec: _Spec, xx: bytes, yy: bytes) -> Stencil: ...
    def fits(self, xx: object, yy: object) -> bool: ...
    def around(
        self, centre: object, sigma: float, xx: object, yy: object, /
    ) -> Floats | None: ...

def influences(spec: _Spec, winners: Indices, sigma: float) -> Floats: ...
def influence_of_offsets(
    shape: Shape, dx: Floats, dy: Floats, sigma: float
) -> Floats: ...
def axis_tables(spec: _Spec, sigma: float) -> tuple[Floats, Floats | None, Floats]: ...
