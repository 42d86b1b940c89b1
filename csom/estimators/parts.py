"""Sources of rows, and the work that is done where the rows lie.

A source is one `Part` in memory or on disk, or the many parts of a Dask collection.
Everything else reaches the rows through a source's `reduce` and `map`.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted, validate_data

from csom import search, sparse
from csom.estimators.base import as_rows, check_rows, check_weights
from csom.kernels.distance import Metric
from csom.kernels.rows import bounds
from csom.search import Distance, Matches
from csom.som import batch
from csom.validation import Data, Floats, Indices, check_cells, readable

Result = TypeVar("Result")


class Source(Protocol):
    """Rows, wherever they are."""

    def reduce(
        self,
        work: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        *args: Any,
    ) -> Result:
        """Merge ``work(part, *args)`` over the parts, of which none is empty."""

    def map(self, work: Callable[..., Data], like: Data, *args: Any) -> Any:
        """Join ``work(part, *args)``, whose rows have the form of those of `like`."""


class Part(NamedTuple):
    """Consecutive rows, dense or CSR, which begin at row `start` of their source."""

    rows: Any
    weights: Floats | None = None
    start: int = 0

    @property
    def n_rows(self) -> int:
        return int(self.rows.shape[0])

    def reduce(
        self,
        work: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        *args: Any,
    ) -> Result:
        return work(self, *args)

    def map(self, work: Callable[..., Data], like: Data, *args: Any) -> Data:
        return work(self, *args)

    def every(self, step: int) -> "Part":
        """Return the rows whose number in the source is a multiple of `step`."""
        if step == 1:
            return self
        chosen = slice(-self.start % step, None, step)
        weights = None if self.weights is None else self.weights[chosen].copy()
        return Part(self.rows[chosen], weights)

    def take(self, numbers: Indices) -> Data:
        """Return a few rows in a dense form that kernels can read."""
        rows = self.rows[numbers]
        return rows.toarray() if issparse(rows) else readable(rows)

    def has_missing(self) -> bool:
        """Return whether the rows need the search that skips NaN."""
        if issparse(self.rows):
            return False
        return not all(bounds(rows)[2] for _, rows in search.blocks(self.rows))

    def ranges(self) -> tuple[Floats, Floats]:
        """Check every cell, and return each column's lowest and highest value."""
        if issparse(self.rows):
            return sparse.ranges(self.rows)
        return check_cells(self.rows, missing=True)

    def searcher(
        self, units: Floats, missing: bool | None = None
    ) -> Callable[..., Iterator[Matches]]:
        """Return a `csom.search.Search`, or its like, for these rows or some of them.

        If `missing` is None, the rows are looked at.
        """
        if issparse(self.rows):
            return sparse.Search(units)
        if missing is None:
            missing = self.has_missing()
        find = search.Search(units, self.rows, Distance(metric(missing)))
        if missing:
            return lambda rows, **wanted: map(_lengthened, find(rows, **wanted))
        return find

    def match(
        self, units: Floats, missing: bool | None = None, **wanted: bool
    ) -> Iterator[Matches]:
        """Search all the rows once."""
        return self.searcher(units, missing)(self.rows, **wanted)

    def sum_by_winner(
        self, matches: Iterable[Matches], shape: tuple[int, ...], missing: bool
    ) -> Floats:
        """See `csom.som.batch.sum_by_winner`."""
        if issparse(self.rows):
            return sparse.sum_by_winner(matches, shape, self.weights)
        return batch.sum_by_winner(matches, shape, self.weights, missing)


def _lengthened(found: Matches) -> Matches:
    """Scale lengths up to the full width, so that a gap makes no row look typical."""
    if found.lengths is not None:
        width = found.rows.shape[1]
        found.lengths[:] *= np.sqrt(width / (width - np.isnan(found.rows).sum(axis=1)))
    return found


def metric(missing: bool) -> Metric:
    return Metric.MASKED if missing else Metric.EUCLIDEAN


def as_source(
    estimator: Any, X: Any, sample_weight: Any = None, *, reset: bool = False
) -> Source:
    """Check a user's data, as far as that needs no pass over it."""
    if not is_dask(X):
        rows = check_rows(estimator, X, reset=reset, sparse=True)
        return _as_part(rows, sample_weight, 0, checked=True)

    from csom.distributed import Partitions

    if not reset:
        check_is_fitted(estimator)
    source = Partitions(X, sample_weight, partial(_as_part, checked=False))
    validate_data(estimator, source.header, reset=reset, skip_check_array=True)
    return source


def is_dask(X: Any) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(X))


def _as_part(rows: Any, sample_weight: Any, start: int, checked: bool) -> Part:
    if not checked:
        rows = as_rows(rows)
    if issparse(rows):
        rows = sparse.check_matrix(rows)
    return Part(rows, check_weights(sample_weight, rows.shape[0]), start)
