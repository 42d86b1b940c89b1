# During online training the weights lie as [tile][feature][TILE units], so that
# vectors run across units however few the features.

from csom.kernels.distance cimport Metric
from csom.kernels.neighborhood cimport Span
from csom.kernels.simd cimport Unaliased

cdef enum:
    # The most steps whose updates can be pending at once.
    MAX_PENDING = 16

# Steps that one tile has yet to take: a sample and TILE gains for each.
cdef struct Pending:
    Py_ssize_t count
    const double* samples[MAX_PENDING]
    const double* gains[MAX_PENDING]

# One step to apply, and the next sample to score.
cdef struct Advance:
    double* tiles
    Py_ssize_t n_features
    Metric metric
    const double* previous
    const double* gains
    const double* strengths
    Span moved  # the tiles for which those two are valid
    const double* sample
    # A score is the distance, squared if Euclidean, times `scale`. For a cosine,
    # `scale` is the sample's norm instead.
    double scale
    float* scores

cdef void add_up_gains(
    const double* gains, Span tiles, Unaliased strengths
) noexcept nogil
cdef void pull_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil
cdef void merge_into_tile(
    double* tile, Py_ssize_t n_features, const Pending* pending
) noexcept nogil
cdef void advance(const Advance* step, Span tiles) noexcept nogil
