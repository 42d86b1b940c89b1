"""Covering the units with small balls, which a search can rule out whole.

Any grouping is correct, since the radii are measured afterwards.
"""

import numpy as np

from libc.stdint cimport uint32_t

from csom.kernels.distance cimport Metric, distance, squared_distance
from csom.kernels.rows cimport require
from csom.kernels.simd cimport TILE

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
    cdef double[::1] gaps = np.full(n, np.inf), sizes = np.zeros(count)
    cdef Py_ssize_t[::1] homes = np.zeros(n, np.intp)
    result = np.zeros((count, width))
    cdef double[:, ::1] means = result
    cdef Py_ssize_t found = 0
    cdef double gap, highest = 1
    with nogil:
        sizes[0] = n
        while found < count and highest > 0:
            for k in range(n):
                gap = squared_distance(&points[pick, 0], &points[k, 0], width)
                if gap < gaps[k]:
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


def arrange(const double[:, ::1] points, const Py_ssize_t[::1] homes, Metric metric):
    """Return the groups that `homes` numbers, as `Screen` takes them.

    That is the point in each lane, or -1, and the first tile, centre and radius of
    each group that is not empty.
    """
    cdef Py_ssize_t n = points.shape[1], k, f, group
    require(homes.shape[0] == points.shape[0])
    counts = np.bincount(homes)
    cdef Py_ssize_t[::1] numbers = np.cumsum(counts > 0, dtype=np.intp) - 1
    counts = counts[counts > 0]
    edges = np.zeros(len(counts) + 1, np.intp)
    np.cumsum((counts + TILE - 1) // TILE, out=edges[1:])
    result = (
        np.full(edges[len(counts)] * TILE, -1, np.intp), edges,
        np.zeros((len(counts), n)), np.zeros(len(counts)),
    )
    cdef Py_ssize_t[::1] order = result[0], places = edges * TILE
    cdef double[:, ::1] centres = result[2]
    cdef double[::1] radii = result[3], shares = 1 / counts
    cdef double share, reach
    with nogil:
        for k in range(points.shape[0]):
            group = numbers[homes[k]]
            order[places[group]], share = k, shares[group]
            places[group] += 1
            for f in range(n):
                centres[group, f] += points[k, f] * share
        for k in range(points.shape[0]):
            group = numbers[homes[k]]
            reach = distance(metric, 2, &centres[group, 0], &points[k, 0], n)
            radii[group] = max(radii[group], reach)
    return result
