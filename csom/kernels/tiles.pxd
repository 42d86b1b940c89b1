# During online training the weights lie as [tile][feature][TILE units], so that
# vectors run across units however few the features.

from csom.kernels.distance cimport Metric

cdef enum:
    TILE = 16
    # The most steps whose updates can be pending at once.
    MAX_PENDING = 16

# Steps that one tile has yet to take: a sample and TILE gains for each.
cdef struct Pending:
    Py_ssize_t count
    const double* samples[MAX_PENDING]
    const double* gains[MAX_PENDING]

cdef void pull_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil
cdef void score_tile(
    const double* tile, Py_ssize_t n_features, Metric metric, const double* sample,
    double scale, float* scores,
) noexcept nogil
