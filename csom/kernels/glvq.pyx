"""The cost of Sato and Yamada's generalised LVQ, and its gradient."""

import numpy as np

from libc.math cimport exp

from csom.kernels.bmu cimport as_codebook
from csom.kernels.distance cimport EUCLIDEAN, squared_distance
from csom.kernels.lvq_search cimport Finder, exclude, measure, nearest_in, new_finder
from csom.kernels.rows cimport require


cdef inline void add_gap(
    double* out, double factor, const double* to, const double* start, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t f
    for f in range(n):
        out[f] += factor * (to[f] - start[f])


def add_gradients(
    const double[:, ::1] prototypes, const Py_ssize_t[::1] edges,
    const double[:, ::1] samples, const Py_ssize_t[::1] labels, double beta,
    double radius, double[:, ::1] by_prototype, double[:, ::1] by_sample,
):
    """Return the summed cost of the samples, and add its gradients to the outputs.

    A sample costs sigmoid(beta * mu), with mu = (a - b) / (a + b). Here a and b
    are its squared distances to the nearest prototypes of its own class, which
    has those from ``edges[label]`` to ``edges[label + 1]``, and of another.

    The samples lie within `radius` of the origin. `by_sample` may be None.
    """
    cdef Py_ssize_t count = prototypes.shape[0], n = prototypes.shape[1]
    cdef Py_ssize_t n_classes = edges.shape[0] - 1, row, k, right, wrong
    cdef bint moves_samples = by_sample is not None
    require(samples.shape[0] == labels.shape[0] and samples.shape[1] == n)
    require(by_prototype.shape[0] == count and by_prototype.shape[1] == n)
    if moves_samples:
        require(by_sample.shape[0] == samples.shape[0] and by_sample.shape[1] == n)
    for k in range(n_classes):
        require(0 <= edges[k] <= edges[k + 1] <= count)
    cdef list owner = []
    cdef double[::1] origin = np.zeros(n)
    cdef Finder finder = new_finder(
        as_codebook(prototypes, EUCLIDEAN, 2.0), origin, radius, owner
    )
    cdef const double* x
    cdef double a, b, cost, slope, by_a, by_b, total = 0
    with nogil:
        for row in range(samples.shape[0]):
            x, k = &samples[row, 0], labels[row]
            require(0 <= k < n_classes)
            measure(&finder, x)
            right = nearest_in(&finder, x, edges[k], edges[k + 1])
            exclude(&finder, edges[k], edges[k + 1])
            wrong = nearest_in(&finder, x, 0, count)
            require(right >= 0 and wrong >= 0)
            a = squared_distance(x, &prototypes[right, 0], n)
            b = squared_distance(x, &prototypes[wrong, 0], n)
            if a + b < 1e-200:  # on both prototypes, where mu is 0 / 0
                total += 0.5
                continue
            cost = 1 / (1 + exp(-beta * (a - b) / (a + b)))
            total += cost
            # d mu / d a = 2 b / (a + b)^2, and d a / d w = 2 (w - x); b likewise.
            slope = 4 * beta * cost * (1 - cost) / (a + b)
            by_a, by_b = slope * (b / (a + b)), -slope * (a / (a + b))
            add_gap(&by_prototype[right, 0], by_a, &prototypes[right, 0], x, n)
            add_gap(&by_prototype[wrong, 0], by_b, &prototypes[wrong, 0], x, n)
            if moves_samples:
                add_gap(&by_sample[row, 0], by_a, x, &prototypes[right, 0], n)
                add_gap(&by_sample[row, 0], by_b, x, &prototypes[wrong, 0], n)
    return total
