"""Covering the units with small balls, which a search can rule out whole.

Any grouping is correct, since the radii are measured afterwards.
"""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport uint32_t

from csom.kernels.distance cimport Metric, distance, distances, squared_distance
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport TILE, round_up

cnp.import_array()

#: How many units share a tile.
TILE_WIDTH = TILE


def sketch(const double[:, ::1] points, Py_ssize_t width):
    """Return narrower points, about as far apart: sums of features with mixed signs."""
    cdef Py_ssize_t n = points.shape[1], k, start, f
    require(width > 0)
    result = np.zeros((points.shape[0], width))
    cdef double[:, ::1] out = result
    cdef double[::1] signs = np.empty(n)
    cdef uint32_t noise = 0
    with nogil:
        for f in range(n):
            noise = 1664525U * noise + 1013904223U
            signs[f] = 1 if noise >> 31 else -1
        for k in range(points.shape[0]):
            start = 0
            while start < n:
                for f in range(min(width, n - start)):
                    out[k, f] += signs[start + f] * points[k, start + f]
                start += width
    return result


def seeds(const double[:, ::1] points, Py_ssize_t count):
    """Return the means of up to `count` clusters.

    Each is split off around a point that is far from the seed of a large cluster.
    """
    cdef Py_ssize_t n = points.shape[0], width = points.shape[1], k, f, pick = 0
    require(n > 0 and width > 0 and count > 0)
    cdef list owner = []
    cdef double* gaps = <double*> allocate(owner, n + count, sizeof(double))
    cdef double* sizes = gaps + n
    cdef Py_ssize_t* homes = <Py_ssize_t*> allocate(owner, n, sizeof(Py_ssize_t))
    result = np.zeros((count, width))
    cdef double[:, ::1] means = result
    cdef Py_ssize_t found = 0
    cdef double gap, highest = 1
    with nogil:
        sizes[0] = n
        while found < count and highest > 0:
            for k in range(n):
                gap = squared_distance(&points[pick, 0], &points[k, 0], width)
                if gap < gaps[k] or found == 0:
                    sizes[homes[k]] -= 1
                    gaps[k], homes[k] = gap, found
                    sizes[found] += 1
            found, highest = found + 1, 0
            for k in range(n):
                if gaps[k] * sizes[homes[k]] > highest:
                    pick, highest = k, gaps[k] * sizes[homes[k]]
        for k in range(n):
            for f in range(width):
                means[homes[k], f] += points[k, f] / sizes[homes[k]]
    return result[:found]


def arrange(
    const double[:, ::1] points, const Py_ssize_t[::1] homes, Py_ssize_t count,
    Metric metric,
):
    """Return the `count` groups that `homes` numbers, as `Screen` takes them.

    That is the point in each lane, or -1, and the first tile, centre and radius of
    each group that is not empty.
    """
    cdef Py_ssize_t n = points.shape[1], n_groups = 0, k, f, group
    require(homes.shape[0] == points.shape[0] and n > 0)
    cdef list owner = []
    cdef Py_ssize_t* sizes = <Py_ssize_t*> allocate(owner, 3 * count, sizeof(size_t))
    cdef Py_ssize_t* numbers = sizes + count
    cdef Py_ssize_t* places = numbers + count
    cdef Py_ssize_t[::1] edges = np.zeros(count + 1, np.intp)
    for k in range(points.shape[0]):
        require(0 <= homes[k] < count)
        sizes[homes[k]] += 1
    for k in range(count):
        numbers[k], places[k] = n_groups, edges[n_groups] * TILE
        edges[n_groups + 1] = round_up(places[k] + sizes[k], TILE) // TILE
        n_groups += sizes[k] > 0
    result = (
        np.empty(edges[n_groups] * TILE, np.intp), edges.base[: n_groups + 1],
        np.zeros((n_groups, n)), np.zeros(n_groups),
    )
    cdef Py_ssize_t[::1] order = result[0]
    cdef double[:, ::1] centres = result[2]
    cdef double[::1] radii = result[3]
    cdef double share, reach
    with nogil:
        order[:] = -1
        for k in range(points.shape[0]):
            group, share = numbers[homes[k]], 1.0 / sizes[homes[k]]
            order[places[homes[k]]] = k
            places[homes[k]] += 1
            for f in range(n):
                centres[group, f] += points[k, f] * share
        for k in range(points.shape[0]):
            group = numbers[homes[k]]
            reach = distance(metric, 2, &centres[group, 0], &points[k, 0], n)
            radii[group] = max(radii[group], reach)
    return result


def tiles_visited(
    const double[:, ::1] rows, Metric metric, const Py_ssize_t[::1] edges,
    const double[:, ::1] centres, const double[::1] radii,
):
    """Estimate the tiles that a row must visit, taking a centre for its winner."""
    cdef Py_ssize_t n_groups = centres.shape[0], n = rows.shape[1], row, g, total = 0
    require(edges.shape[0] - 1 == radii.shape[0] == n_groups > 0)
    require(centres.shape[1] == n > 0 and rows.shape[0] > 0)
    cdef list owner = []
    cdef double* gaps = <double*> allocate(owner, n_groups, sizeof(double))
    cdef double reach
    for row in range(rows.shape[0]):
        distances(metric, 2, &rows[row, 0], &centres[0, 0], n_groups, n, gaps)
        reach = gaps[0]
        for g in range(n_groups):
            reach = min(reach, gaps[g])
        for g in range(n_groups):
            total += (edges[g + 1] - edges[g]) * (gaps[g] <= reach + radii[g])
    return <double> total / rows.shape[0]
