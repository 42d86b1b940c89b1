"""Starting weights."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from csom import parallel
from csom.validation import Data, Floats, as_plain, is_finite, reject_row, rows_at_once


class Moments(NamedTuple):
    """Enough to give the covariance; those of separate rows can be merged."""

    n_rows: float
    mean: Floats
    scatter: Floats

    def merge(self, other: "Moments") -> "Moments":
        n_rows = self.n_rows + other.n_rows
        gap = other.mean - self.mean
        between = np.outer(gap, gap) * (self.n_rows * other.n_rows / n_rows)
        mean = self.mean + gap * (other.n_rows / n_rows)
        return Moments(n_rows, mean, self.scatter + other.scatter + between)


def moments(data: Data) -> Moments:
    """Return the moments of `data`, holding only a block of it at a time."""
    total = None
    for span in parallel.slices(len(data), rows_at_once(data)):
        rows = as_plain(data[span])
        mean = rows.mean(axis=0)
        centred = rows - mean
        block = Moments(len(rows), mean, centred.T @ centred)
        total = block if total is None else total.merge(block)
    assert total is not None
    return total


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Return the two largest variances, and their directions as rows."""
    if not is_finite(covariance):
        raise ValueError("the covariance of the data overflows; rescale the data")
    variances, directions = np.linalg.eigh(covariance)
    largest = variances.argsort()[::-1][:2]
    return variances[largest], directions.T[largest]


def leading_axes(times: Callable[[Floats], Floats], n_features: int) -> Floats:
    """Return two principal axes as rows, each as long as the deviation along it.

    ``times(basis)`` gives ``covariance @ basis``, so the covariance need not exist.
    The axes come from a few rounds of subspace iteration, and rounding noise in
    `times` does not change them: not their signs, nor their order in a tie.
    """
    start = np.random.default_rng(0).normal(size=(n_features, min(n_features, 8)))
    # Stretching the features a little parts equal variances, as in whitened data.
    stretch = np.linspace(1, 1 - 1e-3, n_features)[:, np.newaxis]
    image = start
    for _ in range(1 if n_features <= 8 else 5):
        basis = np.linalg.qr(image).Q
        image = stretch * times(stretch * basis)
    variances, directions = principal_axes(basis.T @ image)
    directions = directions @ basis.T
    variances[variances < 1e-12 * variances[0]] = 0
    lengths = np.copysign(np.sqrt(variances.clip(0)), directions @ start[:, 0])
    axes = np.zeros((2, n_features))
    axes[: len(lengths)] = lengths[:, np.newaxis] * directions
    return axes


def plane(shape: tuple[int, ...], centre: Floats, axes: Floats) -> Floats:
    """Return (x, y, features) weights that span ``centre ± axes[0] ± axes[1]``."""
    along_x = _offsets(shape[0])[:, np.newaxis] * axes[0]
    return centre + along_x + _offsets(shape[1]) * axes[1]


@lru_cache(maxsize=8)
def _offsets(side: int) -> Floats:
    return np.linspace(-1, 1, side)[:, np.newaxis]


def sampled_rows(
    data: Data, n_units: int, generator: "np.random.RandomState"
) -> Floats:
    """Return rows drawn with replacement, which must be finite."""
    numbers = generator.randint(len(data), size=n_units)
    rows = as_plain(data[numbers])
    if not is_finite(rows):
        bad = int(numbers[~np.isfinite(rows).all(axis=1)].min())
        reject_row(data[bad], bad)
    return rows
