"""Sums over rows in CSR form."""

import numpy as np

from csom.kernels.csr cimport index, value
from csom.kernels.rows cimport require
from csom.kernels.simd cimport Unaliased

cdef enum:
    WIDTH = 8

BASIS_WIDTH = WIDTH


def accumulate(
    const value[::1] values, const index[::1] columns, const index[::1] edges,
    const Py_ssize_t[::1] order, const Py_ssize_t[::1] winners,
    const double[::1] row_weights, double[:, ::1] totals,
):
    """Add the rows numbered in `order` to their winners' `totals`.

    The last column of `totals` gets the rows' weights; `row_weights` may be None.
    """
    cdef Py_ssize_t last = totals.shape[1] - 1, k, row, cell
    cdef bint weighted = row_weights is not None
    require(winners.shape[0] == edges.shape[0] - 1)
    require(not weighted or row_weights.shape[0] == winners.shape[0])
    cdef double* total
    cdef double weight
    with nogil:
        for k in range(order.shape[0]):
            row = order[k]
            require(0 <= row < winners.shape[0] and 0 <= winners[row] < totals.shape[0])
            total = &totals[winners[row], 0]
            weight = row_weights[row] if weighted else 1.0
            for cell in range(edges[row], edges[row + 1]):
                total[columns[cell]] += weight * values[cell]
            total[last] += weight


cdef inline void add_multiple(
    Unaliased total, double factor, const double* terms
) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(WIDTH):
        total[lane] += factor * terms[lane]


def scatter(
    const value[::1] values, const index[::1] columns, const index[::1] edges,
    const double[::1] row_weights, const double[:, ::1] basis, const double[::1] shift,
    double scale,
):
    """Return X'S and the sum of S's rows, where S is (X basis - shift) scale, weighted.

    `basis` has `BASIS_WIDTH` columns, and `row_weights` may be None.
    """
    cdef Py_ssize_t n_rows = edges.shape[0] - 1, row, cell, lane
    cdef bint weighted = row_weights is not None
    require(basis.shape[1] == shift.shape[0] == WIDTH)
    require(not weighted or row_weights.shape[0] == n_rows)
    result = np.zeros((basis.shape[0], WIDTH)), np.zeros(WIDTH)
    cdef double[:, ::1] out = result[0]
    cdef double[::1] sums = result[1]
    cdef double[WIDTH] scores
    cdef double factor
    with nogil:
        for row in range(n_rows):
            factor = scale * row_weights[row] if weighted else scale
            for lane in range(WIDTH):
                scores[lane] = 0
            for cell in range(edges[row], edges[row + 1]):
                add_multiple(scores, values[cell], &basis[columns[cell], 0])
            for lane in range(WIDTH):
                scores[lane] = (scores[lane] - shift[lane]) * factor
                sums[lane] += scores[lane]
            for cell in range(edges[row], edges[row + 1]):
                add_multiple(&out[columns[cell], 0], values[cell], scores)
    return result
