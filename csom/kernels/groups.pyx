"""Covering the units with small balls, which a search can rule out whole."""

import numpy as np

from csom.kernels.distance cimport Metric, distance, squared_distance
from csom.kernels.rows cimport require


def far_apart(const double[:, ::1] points, Py_ssize_t count):
    """Pick up to `count` points, each the farthest from those picked before it."""
    cdef Py_ssize_t n = points.shape[0], k, pick = 0, farthest
    require(n > 0 and points.shape[1] > 0)
    cdef double[::1] gaps = np.full(n, np.inf)
    picks = []
    while len(picks) < count and gaps[pick] > 0:
        picks.append(pick)
        farthest = 0
        with nogil:
            for k in range(n):
                gaps[k] = min(
                    gaps[k],
                    squared_distance(&points[pick, 0], &points[k, 0], points.shape[1]),
                )
                if gaps[k] > gaps[farthest]:
                    farthest = k
        pick = farthest
    return picks


def balls(
    const double[:, ::1] points, const Py_ssize_t[::1] order,
    const Py_ssize_t[::1] edges, Metric metric,
):
    """Return the centre and the radius of each group.

    Group g is the points numbered `order[edges[g]:edges[g + 1]]`.
    """
    cdef Py_ssize_t n_groups = edges.shape[0] - 1, n = points.shape[1], g, k, f
    require(order.shape[0] == points.shape[0] == edges[n_groups])
    result = np.zeros((n_groups, n)), np.zeros(n_groups)
    cdef double[:, ::1] centres = result[0]
    cdef double[::1] radii = result[1]
    cdef double share, reach
    with nogil:
        for g in range(n_groups):
            share = 1.0 / (edges[g + 1] - edges[g])
            for k in range(edges[g], edges[g + 1]):
                for f in range(n):
                    centres[g, f] += points[order[k], f] * share
            for k in range(edges[g], edges[g + 1]):
                reach = distance(metric, 2, &centres[g, 0], &points[order[k], 0], n)
                radii[g] = max(radii[g], reach)
    return result
