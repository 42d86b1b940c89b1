"""The search and the per-unit sums for SciPy's CSR matrices, which stay sparse."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from csom import parallel, search
from csom.kernels import sparse as kernel
from csom.search import Distance, Matches
from csom.validation import Floats, Indices, rows_at_once

#: A matrix that `check_matrix` returned.
Csr = Any

_EPSILON = np.finfo(np.float64).eps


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


def match(
    units: Floats, matrix: Csr, *, seconds: bool = False, lengths: bool = False
) -> Iterator[Matches]:
    """Yield the winners that `csom.search.match` would find for the dense rows.

    The few rows whose outcome rounding leaves in doubt are sent to that search.
    """
    tiles, norms = _pack(units)
    n_rows = matrix.shape[0]
    scores, ranked = np.empty((n_rows, 3)), np.empty((n_rows, 3), np.intp)
    own = np.empty(n_rows)

    def work(part: slice) -> None:
        edges = matrix.indptr[part.start : part.stop + 1]
        kernel.squared_norms(matrix.data, edges, own[part])
        kernel.rank_units(
            matrix.data, matrix.indices, edges, tiles, norms, scores[part], ranked[part]
        )

    cost = 0.2 * norms.size * (matrix.nnz + 4 * n_rows)
    parallel.run_all(work, parallel.shares(n_rows, cost, 3 * parallel.RESPONSIVE), cost)

    with np.errstate(invalid="ignore", over="ignore"):
        size = own + norms.ravel()[: len(units)].max()
        slack = 8 * (units.shape[1] + 4) * _EPSILON * size + 1e-290
        squares = own + scores[:, 0]
        sure = scores[:, 1] - scores[:, 0] > slack
        if seconds:
            sure &= scores[:, 2] - scores[:, 1] > slack
        if lengths:  # A short distance is what is left when large terms cancel.
            sure &= squares > 1e-4 * (own + norms.ravel()[ranked[:, 0]])
        found = Matches(
            slice(0, n_rows),
            matrix,
            ranked[:, 0].copy(),
            ranked[:, 1].copy() if seconds else None,
            np.sqrt(squares) if lengths else None,
        )
    _settle(units, found, np.flatnonzero(~sure))
    yield found


def _pack(units: Floats) -> tuple[Floats, Floats]:
    groups = parallel.slices(len(units), kernel.TILE_WIDTH)
    shape = len(groups), units.shape[1], kernel.TILE_WIDTH
    # A tile's rows are read at random, so each should start on a cache line.
    cells = np.empty(np.prod(shape) + 7)
    tiles = cells[-cells.ctypes.data % 64 // 8 :][: np.prod(shape)].reshape(shape)
    norms = np.empty((len(groups), kernel.TILE_WIDTH))
    parallel.run_all(
        lambda k: kernel.pack_tile(units[groups[k]], tiles[k], norms[k]),
        range(len(groups)),
        units.size,
    )
    return tiles, norms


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
