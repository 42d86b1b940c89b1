# The search for one sample at a time, among prototypes that move. The filters of
# `csom.kernels.screen` need many samples, and units that stay put.

from libc.stdint cimport int32_t

from csom.kernels.bmu cimport Codebook

cdef struct Finder:
    Codebook codebook
    const double* centre
    double scale
    float* columns  # [group][feature][LANES], or NULL if every distance is exact
    float* point
    double* exact
    # Each prototype's score. Non-negative floats order as the integers that have
    # their bits, which lets a minimum vectorise.
    int32_t* keys
    Py_ssize_t n_keys

cdef Finder new_finder(
    Codebook codebook, const double[::1] centre, double radius, list owner
) except *
cdef void refresh(const Finder* finder, Py_ssize_t k) noexcept nogil
cdef void measure(const Finder* finder, const double* sample) noexcept nogil
cdef Py_ssize_t nearest_in(
    const Finder* finder, const double* sample, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil
cdef void exclude(
    const Finder* finder, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil
