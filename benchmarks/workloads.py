"""The map shapes and the data that the suites share."""

from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import numpy as np

from benchmarks.settings import QUICK, scaled


class Shape(NamedTuple):
    """A map, with the rows of a bulk call and the steps of an online run on it."""

    x: int
    y: int
    features: int
    sigma: float
    rows: int = 10_000
    steps: int = 10_000

    def __str__(self) -> str:
        return f"{self.x}×{self.y} × {self.features}"

    @property
    def units(self) -> int:
        return self.x * self.y

    @property
    def minisom_steps(self) -> int:
        """How many steps or rows minisom's loops get: some hundredths of a second."""
        return scaled(max(20, 15_000_000 // (self.units * self.features + 10_000)))


SHAPES = (
    Shape(10, 10, 4, 1.5, scaled(50_000), scaled(50_000)),
    Shape(20, 20, 16, 3, scaled(50_000), scaled(20_000)),
    Shape(20, 20, 64, 3, scaled(50_000), scaled(20_000)),
    Shape(50, 50, 32, 5, scaled(20_000), scaled(10_000)),
    Shape(30, 30, 784, 4, scaled(5_000), scaled(5_000)),
    Shape(100, 100, 128, 10, scaled(10_000), scaled(5_000)),
)[: 2 if QUICK else None]


def mixture(rows: int, features: int) -> np.ndarray:
    """Return 20 Gaussian clusters of deviation 1, about centres of deviation 3."""
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=3, size=(20, features))
    data = rng.normal(size=(rows, features))
    data += centres[rng.integers(20, size=rows)]
    return data


def noise(rows: int, features: int) -> np.ndarray:
    """Return standard normal noise, on which no search can prune."""
    return np.random.default_rng(0).normal(size=(rows, features))


def photo_patches(rows: int, features: int) -> np.ndarray:
    """Return random grey patches of scikit-learn's sample photo, as uint8."""
    # Imported late, since the many child processes need none of it.
    from sklearn.datasets import load_sample_image

    grey = load_sample_image("china.jpg").mean(axis=2).astype(np.uint8)
    height = max(h for h in range(1, isqrt(features) + 1) if features % h == 0)
    patches = np.lib.stride_tricks.sliding_window_view(
        grey, (height, features // height)
    )
    corners = np.random.default_rng(0).integers(patches.shape[:2], size=(rows, 2))
    return patches[*corners.T].reshape(rows, features)


def real(rows: int, features: int) -> np.ndarray:
    """Return the digits, resampled, for 64 features, and else patches of a photo."""
    from sklearn.datasets import load_digits

    if features == 64:
        return np.random.default_rng(0).choice(load_digits().data, rows) / 16
    return photo_patches(rows, features) / 255


DATA = {"mixture": mixture, "real": real, "noise": noise}


@lru_cache(maxsize=len(SHAPES))
def dataset(shape: Shape, kind: str = "mixture") -> np.ndarray:
    """Return float64 rows for a shape. They are shared, so leave them unchanged."""
    return DATA[kind](shape.rows, shape.features)
