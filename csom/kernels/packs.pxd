# The float32 filter scores a pack of PACK rows, one to a lane, against a block
# of BLOCK points at a time. All are measured as (point - centre) * scale.
#
# A score is the distance, squared if Euclidean; for a cosine, it is the squared
# distance between unit vectors. See `relative_error` for how right it is.

from csom.kernels.distance cimport Metric
from csom.kernels.rows cimport Rows

cdef extern from *:
    enum: PACK "(CSOM_VECTOR_BYTES / 2)"

cdef enum:
    BLOCK = 5

cdef struct Frame:
    Metric metric
    Py_ssize_t n_features
    const double* centre
    double scale

cdef struct Pack:
    float* cells  # [feature][lane], 0 where missing
    float* observed  # [feature][lane], 1 or 0; only under MASKED
    float norms[PACK]  # each row's score against the centre
    float lengths[PACK]  # each row's own norm; only under COSINE

# Each lane's two lowest scores so far, and where the lowest is. Only a block's
# lowest score counts, and `position` is unset, until `open_best_blocks`.
cdef struct Leaders:
    float first[PACK]
    float second[PACK]
    int block[PACK]
    int position[PACK]

cdef float* pack_points(
    const Frame* frame, const double[:, ::1] points, const Py_ssize_t[::1] order,
    list owner,
) except NULL
cdef void load_pack(
    const Frame* frame, const Rows* rows, const Py_ssize_t* numbers, double* scratch,
    Pack* pack,
) noexcept nogil
cdef void clear_leaders(Leaders* leaders) noexcept nogil
cdef void score_blocks(
    const Frame* frame, const Pack* pack, const float* blocks,
    Py_ssize_t start, Py_ssize_t stop, float* scores, Leaders* leaders,
) noexcept nogil
cdef void open_best_blocks(const float* scores, Leaders* leaders) noexcept nogil
cdef double relative_error(const Frame* frame) noexcept nogil
