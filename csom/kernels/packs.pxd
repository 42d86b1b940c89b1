from libc.math cimport INFINITY, fabsf

from csom.kernels.distance cimport COSINE_GUARD, COSINE_GUARDED_FROM, Metric
from csom.kernels.rows cimport Rows
from csom.kernels.simd cimport larger, muladd

cdef extern from *:
    const float LARGEST_NORM "1e20f"  # of a row that float32 can score

# The filters measure points as (point - centre) * scale.
cdef struct Frame:
    Metric metric
    Py_ssize_t n_features
    double scale
    double* shifts  # -centre * scale, which is exact for a power of two
    double shortest_unit  # only under COSINE
    bint squared  # whether scores are
    float norm_error  # relative

# Some rows in float32, and a blank one after the last that fits. Under MASKED, a row's
# cells are 0 where missing, and a 1 or a 0 follows for each: whether it was observed.
cdef struct Pack:
    Py_ssize_t n_rows, capacity, stride
    Py_ssize_t* numbers  # in the data
    float* cells
    float* norms  # the score against the centre; not finite if the row is unusable
    float* guards  # what a cosine's guard may add to a score
    double* sample  # scratch

cdef Frame new_frame(
    Metric metric, const double[::1] centre, double scale, double shortest_unit,
    list owner,
) except *
cdef Pack new_pack(const Frame* frame, Py_ssize_t capacity, list owner) except *
cdef void load_pack(
    const Frame* frame, const Rows* rows, const Pack* pack
) noexcept nogil


cdef inline float add_size(bint squared, float total, float x) noexcept nogil:
    # The sum bounds the maximum, and unlike it cannot lose a NaN.
    return muladd(x, x, total) if squared else total + fabsf(x)


cdef inline double unit_factor(double length) noexcept nogil:
    # What takes a row to length 1 for a cosine, or else makes it unusable.
    cdef double inverse = 1 / length
    return inverse if (length > 1e-30) & (length < 1e30) else INFINITY


cdef inline float cosine_guard(const Frame* frame, double length) noexcept nogil:
    # A score is twice the cosine distance, which its guard moves a little.
    cdef double guard = COSINE_GUARD / larger(
        length * frame.shortest_unit, COSINE_GUARDED_FROM
    )
    guard += 1e-15 * (frame.n_features + 4)
    return <float> (4.1 * guard * frame.scale * frame.scale)
