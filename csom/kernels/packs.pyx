"""Bringing rows into the frame of the float32 filters."""

cimport numpy as cnp
from libc.math cimport INFINITY, sqrt
from libc.string cimport memset

from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    MANHATTAN,
    MASKED,
    MINKOWSKI,
    squared_norm,
)
from csom.kernels.rows cimport cell, copy_row, require
from csom.kernels.scratch cimport allocate, reserve
from csom.kernels.simd cimport UnaliasedFloats, at_least_one, muladd

cnp.import_array()


cdef Frame new_frame(
    Metric metric, const double[::1] centre, double scale, double shortest_unit,
    list owner,
) except *:
    cdef Py_ssize_t n = centre.shape[0], f
    require(n <= 1 << 20 and metric != MINKOWSKI)
    cdef double* shifts = <double*> allocate(owner, n, sizeof(double))
    for f in range(n):
        shifts[f] = -centre[f] * scale
    # A norm is eight chains of sums, three more to join them, and up to seven terms.
    return Frame(
        metric, n, scale, shifts, shortest_unit, metric not in (MANHATTAN, CHEBYSHEV),
        <float> ((n // 8 + 14) * 2.0 ** -24 * 1.1),
    )


cdef Pack new_pack(const Frame* frame, Py_ssize_t capacity, list owner) except *:
    cdef Py_ssize_t stride = frame.n_features * (2 if frame.metric == MASKED else 1)
    cdef Pack pack = Pack(
        0, capacity, stride,
        <Py_ssize_t*> reserve(owner, capacity, sizeof(Py_ssize_t)),
        <float*> reserve(owner, (capacity + 1) * stride, sizeof(float)),
        <float*> allocate(owner, capacity + 1, sizeof(float)),
        <float*> allocate(owner, capacity, sizeof(float)),
        <double*> reserve(owner, frame.n_features, sizeof(double)),
    )
    memset(pack.cells + capacity * stride, 0, stride * sizeof(float))
    return pack


cdef inline void convert(
    const Frame* frame, const cell* row, Py_ssize_t count, UnaliasedFloats out
) noexcept nogil:
    cdef const double* shifts = frame.shifts
    cdef double scale = frame.scale
    cdef Py_ssize_t f
    for f in range(count):
        out[f] = <float> muladd(<double> row[f], scale, shifts[f])


cdef void convert_rows(
    const Frame* frame, const Rows* rows, const cell* first, const Pack* pack
) noexcept nogil:
    # Whole vectors go row by row, and what is left column by column.
    cdef Py_ssize_t n = frame.n_features, size = sizeof(cell), row, f
    cdef Py_ssize_t n_whole = n & ~7 if rows.feature_stride == size else 0
    cdef Py_ssize_t row_stride = rows.row_stride, stride = pack.stride
    cdef const Py_ssize_t* numbers = pack.numbers
    cdef const char* cells = <const char*> first
    cdef double scale = frame.scale, shift, x
    cdef float* out = pack.cells
    for row in range(pack.n_rows if n_whole else 0):
        convert(
            frame, <const cell*> (cells + numbers[row] * row_stride), n & ~7,
            out + row * stride,
        )
    for f in range(n_whole, n):
        cells, shift = <const char*> first + f * rows.feature_stride, frame.shifts[f]
        for row in range(pack.n_rows):
            x = (<const cell*> (cells + numbers[row] * row_stride))[0]
            out[row * stride + f] = <float> muladd(x, scale, shift)


cdef inline void measure_rows(
    bint squared, const Pack* pack, Py_ssize_t n
) noexcept nogil:
    cdef float[8] sums
    cdef Py_ssize_t stride = pack.stride, row, f, lane
    cdef const float* cells = pack.cells
    cdef float* norms = pack.norms
    for row in range(pack.n_rows):
        norms[row] = 0
    for row in range(pack.n_rows if n >= 8 else 0):
        for lane in range(8):
            sums[lane] = 0
        for f in range(at_least_one(n // 8)):
            for lane in range(8):
                sums[lane] = add_size(
                    squared, sums[lane], cells[row * stride + 8 * f + lane]
                )
        for lane in range(4):
            sums[lane] += sums[lane + 4]
        norms[row] = (sums[0] + sums[2]) + (sums[1] + sums[3])
    for f in range(n & ~7, n):
        for row in range(pack.n_rows):
            norms[row] = add_size(squared, norms[row], cells[row * stride + f])


cdef void mark_missing(
    UnaliasedFloats cells, UnaliasedFloats observed, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t f
    cdef int n_observed = 0
    cdef float x, zero = 0, one = 1
    for f in range(n):
        x = cells[f]
        cells[f], observed[f] = x if x == x else zero, one if x == x else zero
        n_observed += x == x
    if n_observed == 0:
        cells[0] = INFINITY


cdef void load_pack(
    const Frame* frame, const Rows* rows, const Pack* pack
) noexcept nogil:
    """Load the rows that the pack has the numbers of."""
    cdef Py_ssize_t n = frame.n_features, row, f
    cdef double length, factor
    cdef float* cells
    if frame.metric == COSINE:
        for row in range(pack.n_rows):
            copy_row(rows, pack.numbers[row], pack.sample)
            length = sqrt(squared_norm(pack.sample, n))
            pack.guards[row], factor = cosine_guard(frame, length), unit_factor(length)
            for f in range(n):
                pack.sample[f] *= factor
            convert(frame, pack.sample, n, pack.cells + row * pack.stride)
    elif rows.type_num == cnp.NPY_DOUBLE:
        convert_rows(frame, rows, <const double*> rows.data, pack)
    elif rows.type_num == cnp.NPY_FLOAT:
        convert_rows(frame, rows, <const float*> rows.data, pack)
    else:
        convert_rows(frame, rows, <const unsigned char*> rows.data, pack)
    for row in range(pack.n_rows if frame.metric == MASKED else 0):
        cells = pack.cells + row * pack.stride
        mark_missing(cells, cells + n, n)
    if frame.squared:
        measure_rows(True, pack, n)
    else:
        measure_rows(False, pack, n)
