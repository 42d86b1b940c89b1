"""The distortion measure, the U-matrix, and which units touch."""

import numpy as np

cimport numpy as cnp
from libc.math cimport fabs
from libc.stdlib cimport abs

from csom.kernels.distance cimport EUCLIDEAN, distance, distances
from csom.kernels.rows cimport Rows, as_rows, read_row, require
from csom.kernels.scratch cimport allocate

cnp.import_array()


def distortions(
    cnp.ndarray data, const Py_ssize_t[::1] numbers, const Py_ssize_t[::1] slots,
    const double[:, ::1] influences, const double[:, ::1] units,
):
    """For each k, sum the distances from row `numbers[k]` to the units.

    The sum is weighted by `influences[slots[k]]`.
    """
    cdef Py_ssize_t n_units = units.shape[0], n = units.shape[1], k, u, start, count
    cdef Rows rows = as_rows(data, n)
    require(slots.shape[0] == numbers.shape[0] and influences.shape[1] == n_units)
    result = np.zeros(numbers.shape[0])
    cdef double[::1] out = result
    cdef list owner = []
    cdef double* scratch = <double*> allocate(owner, n, sizeof(double))
    cdef double[64] lengths
    cdef const double* sample
    cdef const double* influence
    cdef double total
    with nogil:
        for k in range(numbers.shape[0]):
            require(0 <= numbers[k] < rows.n_rows)
            require(0 <= slots[k] < influences.shape[0])
        # A few units at a time stay in cache while the rows go by.
        start = 0
        while start < n_units:
            count = min(64, n_units - start)
            for k in range(numbers.shape[0]):
                sample = read_row(&rows, numbers[k], scratch)
                distances(EUCLIDEAN, 2.0, sample, &units[start, 0], count, n, lengths)
                influence, total = &influences[slots[k], start], 0
                for u in range(count):
                    total += influence[u] * lengths[u]
                out[k] += total
            start += count
    return result


def neighbor_distances(
    const double[:, ::1] units,
    const Py_ssize_t[::1] first, const Py_ssize_t[::1] second,
):
    """Return each unit's summed distance to its neighbours, given each pair once."""
    cdef Py_ssize_t n_units = units.shape[0], n = units.shape[1], k, a, b
    require(first.shape[0] == second.shape[0] and n > 0)
    result = np.zeros(n_units)
    cdef double[::1] out = result
    cdef double length
    with nogil:
        for k in range(first.shape[0]):
            a, b = first[k], second[k]
            require(0 <= a < n_units and 0 <= b < n_units)
            length = distance(EUCLIDEAN, 2.0, &units[a, 0], &units[b, 0], n)
            out[a] += length
            out[b] += length
    return result


def are_adjacent(
    const Py_ssize_t[::1] first, const Py_ssize_t[::1] second, int nx, int ny,
    bint hexagonal, bint toroidal,
):
    """Return whether each two units lie within 1 along x, and 1 row along y."""
    cdef Py_ssize_t k
    cdef int a, b
    cdef double dx, dy
    require(first.shape[0] == second.shape[0] and ny > 0)
    result = np.empty(first.shape[0], np.bool_)
    cdef unsigned char* out = <unsigned char*> cnp.PyArray_DATA(result)
    with nogil:
        for k in range(first.shape[0]):
            a, b = <int> first[k], <int> second[k]
            dx, dy = b // ny - a // ny, abs(b % ny - a % ny)
            if hexagonal:
                dx += 0.5 * (((ny - a % ny) & 1) - ((ny - b % ny) & 1))
            dx = fabs(dx)
            if toroidal:
                dx, dy = min(dx, nx - dx), min(dy, ny - dy)
            out[k] = (dx <= 1) & (dy <= 1)
    return result
