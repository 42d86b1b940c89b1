# A view of the caller's data as it lies in memory: float64, float32 or uint8,
# with any strides. `csom.validation.readable` converts everything else.

cimport numpy as cnp

from csom.kernels.simd cimport prefetch

ctypedef fused cell:
    double
    float
    unsigned char

cdef struct Rows:
    const char* data
    Py_ssize_t n_rows, n_features, row_stride, feature_stride
    int type_num

cdef Rows as_rows(cnp.ndarray array, Py_ssize_t n_features) except *
cdef void copy_row(const Rows* rows, Py_ssize_t row, double* out) noexcept nogil


cdef inline const double* read_row(
    const Rows* rows, Py_ssize_t row, double* scratch
) noexcept nogil:
    # The row as contiguous doubles: in place if it is that already.
    if rows.type_num == cnp.NPY_DOUBLE and rows.feature_stride == sizeof(double):
        return <const double*> (rows.data + row * rows.row_stride)
    copy_row(rows, row, scratch)
    return scratch


cdef inline void fetch_row(const Rows* rows, Py_ssize_t row) noexcept nogil:
    # Starts to bring the beginning of a row into cache.
    cdef const char* first = rows.data + min(row, rows.n_rows - 1) * rows.row_stride
    cdef Py_ssize_t line
    cdef Py_ssize_t count = min(rows.n_features, 64)
    for line in range((count + 7) >> 3):
        prefetch(first + 8 * line * rows.feature_stride)
    prefetch(first + (count - 1) * rows.feature_stride)


cdef inline bint is_plain(object array) noexcept:
    # Whether kernels can read `array` through a bare double pointer.
    return (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(<cnp.ndarray> array) == cnp.NPY_DOUBLE
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray> array)
    )


cdef inline int require(bint condition) except -1 nogil:
    # Callers validate first; this keeps their mistakes from corrupting memory.
    if not condition:
        raise ValueError("a kernel was given arrays or indices that do not fit")
    return 0
