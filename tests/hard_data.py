"""Points that strain the filters' error bounds."""

import numpy as np
from hypothesis import strategies as st

KINDS = ["clusters", "near-ties", "duplicates", "lattice", "mixed scales", "outliers"]


@st.composite
def hard_points(draw, n_units, n_rows, widths):
    """Draw (units, rows) of one kind, at some scale and offset."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n_features = draw(st.sampled_from(widths))
    kind = draw(st.sampled_from(KINDS))
    shape = (n_units + n_rows, n_features)
    centres = rng.normal(size=(7, n_features))[rng.integers(7, size=shape[0])]
    points = 5 * centres + rng.normal(size=shape)
    if kind == "near-ties":
        gap = 10.0 ** draw(st.integers(-16, -3))
        points[:n_units] = (
            5 * centres[:n_units] + gap * rng.normal(size=shape)[:n_units]
        )
    elif kind == "duplicates":
        points = points[rng.integers(max(2, n_units // 3), size=shape[0])]
    elif kind == "lattice":
        points = rng.integers(1, 4, size=shape).astype(float)
    elif kind == "mixed scales":
        points *= 10.0 ** rng.integers(-6, 7, size=n_features)
    elif kind == "outliers":
        points[rng.integers(shape[0], size=4)] *= 10.0 ** draw(st.integers(3, 25))
    points += draw(st.sampled_from([0, 0, 1e4, -1e8, 1e13]))
    points *= draw(st.sampled_from([1, 1, 1, 1e-4, 1e-40, 1e-170, 1e45, 1e100]))
    return points[:n_units].copy(), points[n_units:].copy()
