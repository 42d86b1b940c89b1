"""Covering the units with small balls, which a search can rule out whole."""

import numpy as np

from csom.kernels.distance cimport Metric, distance, squared_distance
from csom.kernels.rows cimport require


cdef Py_ssize_t farthest(
    const double[:, ::1] points, const Py_ssize_t* members, Py_ssize_t count,
    Py_ssize_t origin, double* squares,
) noexcept nogil:
    # Also leaves each member's squared distance from `origin` in `squares`.
    cdef Py_ssize_t k, best = 0
    for k in range(count):
        squares[k] = squared_distance(
            &points[origin, 0], &points[members[k], 0], points.shape[1]
        )
        if squares[k] > squares[best]:
            best = k
    return members[best]


cdef Py_ssize_t bisect(
    const double[:, ::1] points, Py_ssize_t* members, Py_ssize_t count,
    double* near, double* far,
) noexcept nogil:
    # Cut across the line between two distant members, at the mean, and return
    # how many members are on the first side.
    cdef Py_ssize_t pole = farthest(points, members, count, members[0], near)
    farthest(points, members, count, farthest(points, members, count, pole, near), far)
    cdef Py_ssize_t k, n_first = 0
    cdef double mean = 0
    for k in range(count):
        mean += (near[k] - far[k]) / count
    for k in range(count):
        if near[k] - far[k] < mean:
            members[k], members[n_first] = members[n_first], members[k]
            n_first += 1
    # A lopsided cut would make the whole partition quadratic.
    return max(count // 16 + 1, min(n_first, count - count // 16 - 1))


def partition(const double[:, ::1] points, Py_ssize_t max_size):
    """Return an order of the points, and where each group starts and ends in it."""
    cdef Py_ssize_t n = points.shape[0], start, stop, middle
    require(n > 0 and points.shape[1] > 0 and max_size > 0)
    order = np.arange(n, dtype=np.intp)
    cdef Py_ssize_t[::1] members = order
    cdef double[:, ::1] scratch = np.empty((2, n))
    edges, stops = [0], [n]
    start = 0
    while stops:
        stop = stops.pop()
        if stop - start <= max_size:
            edges.append(stop)
            start = stop
        else:
            middle = start + bisect(
                points, &members[start], stop - start, &scratch[0, 0], &scratch[1, 0]
            )
            stops += [stop, middle]
    return order, np.array(edges, dtype=np.intp)


def balls(
    const double[:, ::1] points, const Py_ssize_t[::1] order,
    const Py_ssize_t[::1] edges, Metric metric,
):
    """Return the centre and the radius of each group of a `partition`."""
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
