"""A first look at the data, and the weights that a fit starts from."""

import operator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from csom import parallel, search, sparse
from csom.estimators.base import one_blas_thread
from csom.estimators.parts import Part, Source
from csom.grid import Grid
from csom.screening import scale_for
from csom.search import Matches
from csom.som import initialization
from csom.validation import Floats, Indices

#: Up to this width, one pass for the covariance is cheaper than several without.
_NARROW = 256
#: For the size of a map, a weight counts as repeats of its row, up to this many.
_MOST_REPEATS = 10
#: Squares of numbers beyond this, or below its inverse, near the limits of float64.
_WIDEST = 1e140
_CELLS_IN_CACHE = 2**16


class Survey(NamedTuple):
    """What one pass learns of the data. Those of separate rows can be merged."""

    n_rows: int
    #: How many rows the data is worth, for choosing the size of a map.
    size: float
    weight: float
    missing: bool
    dense: bool
    #: By column: the weighted sum, the weight of the observed cells, and the range.
    sums: Floats
    observed: Floats
    low: Floats
    high: Floats

    @property
    def mean(self) -> Floats:
        return self.sums / self.observed

    @property
    def radius(self) -> float:
        """Half of the widest range of a column."""
        return float(np.nanmax(self.high / 2 - self.low / 2))

    def merge(self, other: "Survey") -> "Survey":
        return Survey(
            self.n_rows + other.n_rows,
            self.size + other.size,
            self.weight + other.weight,
            self.missing or other.missing,
            self.dense and other.dense,
            self.sums + other.sums,
            self.observed + other.observed,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
        )


def survey(source: Source) -> Survey:
    """Check every cell of the data, and sum it up."""
    found = source.reduce(_survey_part, Survey.merge)
    if not found.weight:
        raise ValueError("sample_weight is zero for every row")
    if not 1 / _WIDEST < found.weight < _WIDEST:
        raise ValueError(f"sample_weight adds up to {found.weight:g}; rescale it")
    if found.radius > _WIDEST or not np.isfinite(found.sums).all():
        raise ValueError("the distances in the data overflow; rescale it")
    if 0 < found.radius < 1 / _WIDEST:
        raise ValueError("the distances in the data underflow; rescale it")
    return found


def _survey_part(part: Part) -> Survey:
    dense, (low, high) = not issparse(part.rows), part.ranges()
    totals = _column_totals(part, False)
    missing = bool(np.isnan(totals).any()) and part.has_missing()
    if missing:
        totals = _column_totals(part, True)
    sums, observed = np.broadcast_arrays(*np.split(totals, [len(low)]))
    size = weight = float(part.n_rows)
    if part.weights is not None:
        size = part.weights.clip(1, _MOST_REPEATS).sum(where=part.weights > 0)
        weight = part.weights.sum()
    return Survey(part.n_rows, size, weight, missing, dense, sums, observed, low, high)


def _column_totals(part: Part, missing: bool) -> Floats:
    # They are those of a map with one unit.
    whole = [(slice(None), part.rows)]
    matches = (
        Matches(span, rows, np.zeros(rows.shape[0], np.intp))
        for span, rows in (whole if issparse(part.rows) else search.blocks(part.rows))
    )
    return part.sum_by_winner(matches, (1, part.rows.shape[1]), missing)[0]


def principal_plane(source: Source, data: Survey, grid: Grid) -> Floats:
    """Return units spread over the plane of the data's two principal axes."""
    # Scaled, so that squares neither overflow nor vanish.
    scale = scale_for(data.radius)
    scatter = partial(
        source.reduce, _scatter, operator.add, data.mean, scale, data.missing
    )
    n_features = len(data.mean)
    with one_blas_thread():
        times = scatter(None).dot if data.dense and n_features <= _NARROW else scatter
        axes = initialization.leading_axes(times, n_features)
    axes /= scale * np.sqrt(data.weight)
    sides = grid.nx, grid.ny
    if not axes[1].any():  # The data lies on a line; keep the units distinct.
        axes[1] = axes[0] / (np.pi * max(sides))
    if grid.ny > grid.nx:
        axes = axes[::-1]
    axes[np.equal(sides, 1)] = 0
    return initialization.plane(sides, data.mean, axes).reshape(grid.n_units, -1)


def _scatter(
    part: Part, mean: Floats, scale: float, missing: bool, basis: Floats | None
) -> Floats:
    """Return the scatter about `mean`, times `basis`. A missing cell adds nothing."""
    if issparse(part.rows):
        assert basis is not None
        return sparse.scatter(part.rows, part.weights, mean, scale, basis)

    total = np.zeros((len(mean), len(mean)) if basis is None else basis.shape)
    for span in parallel.slices(part.n_rows, max(32, _CELLS_IN_CACHE // len(mean))):
        centred = np.subtract(part.rows[span], mean, dtype=np.float64)
        centred *= scale
        if part.weights is not None:
            centred *= np.sqrt(part.weights[span, np.newaxis])
        if missing:
            centred = np.where(np.isnan(centred), 0.0, centred)
        total += centred.T @ (centred if basis is None else centred @ basis)
    return total


def random_rows(source: Source, data: Survey, grid: Grid, seed: int) -> Floats:
    """Return a random row for each unit, with the mean in its missing cells."""
    numbers = np.random.default_rng(seed).choice(
        data.n_rows, grid.n_units, replace=grid.n_units > data.n_rows
    )
    units = source.reduce(_rows_numbered, operator.add, numbers)
    return np.where(np.isnan(units), data.mean, units)


def _rows_numbered(part: Part, numbers: Indices) -> Floats:
    rows = np.zeros((len(numbers), part.rows.shape[1]))
    here = (part.start <= numbers) & (numbers < part.start + part.n_rows)
    rows[here] = part.take(numbers[here] - part.start)
    return rows
