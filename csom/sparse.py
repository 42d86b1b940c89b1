"""The search and the per-unit sums for SciPy's CSR matrices, which stay sparse."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from csom import parallel, search
from csom.kernels import sparse as kernel
from csom.kernels import sparse_search
from csom.search import Distance, Matches
from csom.validation import Floats, Indices, rows_at_once

#: A matrix that `check_matrix` returned.
Csr = Any

_SCORES_AT_ONCE = 2**20


def check_matrix(matrix: Any) -> Csr:
    """Return a CSR matrix as kernels read it; its arrays are shared if they can be."""
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    arrays = [
        np.require(matrix.data, dtype, ["C", "A"]),
        *(
            np.require(array, None, ["C", "A"])
            for array in (matrix.indices, matrix.indptr)
        ),
    ]
    matrix = type(matrix)(tuple(arrays), matrix.shape)
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    finite = np.isfinite(matrix.data)
    if not finite.all():
        cell = finite.argmin()
        found = "NaN" if np.isnan(matrix.data[cell]) else matrix.data[cell]
        raise ValueError(
            f"data has {found} at row {matrix.indptr.searchsorted(cell, 'right') - 1}, "
            f"column {matrix.indices[cell]}; a sparse matrix must hold finite values"
        )
    return matrix


def ranges(matrix: Csr) -> tuple[Floats, Floats]:
    """Return a lower and an upper bound for each column."""
    low, high = np.zeros((2, matrix.shape[1]), matrix.dtype)
    np.minimum.at(low, matrix.indices, matrix.data)
    np.maximum.at(high, matrix.indices, matrix.data)
    return low.astype(np.float64), high.astype(np.float64)


class Search:
    """Finds the winners that `csom.search.Search` would for the dense rows.

    The few rows whose outcome rounding leaves in doubt are sent to that search.
    """

    def __init__(self, units: Floats) -> None:
        self._units, self._tiles = units, sparse_search.Tiles(units)
        parallel.run_all(self._tiles.pack, range(self._tiles.count), units.size)

    def __call__(
        self, matrix: Csr, *, seconds: bool = False, lengths: bool = False
    ) -> Iterator[Matches]:
        n_rows, n_units = matrix.shape[0], len(self._units)
        found = search.blank_matches(slice(0, n_rows), matrix, seconds, lengths)

        def work(part: slice) -> None:
            edges = matrix.indptr[part.start : part.stop + 1]
            outputs: Any = (None if out is None else out[part] for out in found[2:])
            sparse_search.search(
                matrix.data, matrix.indices, edges, self._tiles, *outputs
            )

        cost = 0.15 * (n_units + 16) * (matrix.nnz + 20 * n_rows)
        longest = min(parallel.RESPONSIVE, cost * _SCORES_AT_ONCE / (n_rows * n_units))
        parallel.run_all(work, parallel.shares(n_rows, cost, longest), cost)
        _settle(self._units, found, np.flatnonzero(found.winners < 0))
        yield found


def _settle(units: Floats, found: Matches, doubtful: Indices) -> None:
    """Replace the outcome for some rows by that of the exact search."""
    seconds, lengths = found.seconds is not None, found.lengths is not None
    for span in parallel.slices(len(doubtful), rows_at_once(found.rows)):
        numbers = doubtful[span]
        matrix: Csr = found.rows[numbers]
        for exact in search.match(
            units, matrix.toarray(), Distance(), seconds=seconds, lengths=lengths
        ):
            for rough, array in zip(found[2:], exact[2:], strict=True):
                if rough is not None and array is not None:
                    rough[numbers[exact.span]] = array


def sum_by_winner(
    matches: Iterable[Matches], shape: tuple[int, ...], row_weights: Floats | None
) -> Floats:
    """See `csom.som.batch.sum_by_winner`."""
    totals = np.zeros((shape[0], shape[1] + 1))
    for found in matches:
        matrix: Csr = found.rows
        weights = None if row_weights is None else row_weights[found.span]
        # Threads share out the units, so each unit's rows are added in order.
        order = np.argsort(found.winners, kind="stable")
        edges = found.winners[order].searchsorted(np.arange(shape[0] + 1))
        cost = 3.0 * matrix.nnz + totals.size
        parallel.run_all(
            partial(_add_rows, matrix, found.winners, weights, totals),
            [
                order[edges[s.start] : edges[s.stop]]
                for s in parallel.shares(shape[0], cost)
            ],
            cost,
        )
    return totals


def _add_rows(
    matrix: Csr,
    winners: Indices,
    weights: Floats | None,
    totals: Floats,
    order: Indices,
) -> None:
    arrays = matrix.data, matrix.indices, matrix.indptr
    kernel.accumulate(*arrays, order, winners, weights, totals)


def scatter(
    matrix: Csr, row_weights: Floats | None, mean: Floats, scale: float, basis: Floats
) -> Floats:
    """Return the scatter of the rows about `mean`, scaled, times a narrow `basis`."""
    width = basis.shape[1]
    padded = np.zeros((len(basis), kernel.BASIS_WIDTH))
    padded[:, :width] = basis
    arrays = matrix.data, matrix.indices, matrix.indptr
    products, sums = kernel.scatter(*arrays, row_weights, padded, mean @ padded, scale)
    return ((products - np.outer(mean, sums)) * scale)[:, :width]
