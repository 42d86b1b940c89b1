"""Reading the caller's rows without a float64 copy of the data."""

import numpy as np

cimport numpy as cnp
from libc.math cimport INFINITY

from csom.kernels.simd cimport Unaliased, larger, smaller

cnp.import_array()


cdef Rows as_rows(cnp.ndarray array, Py_ssize_t n_features) except *:
    require(array is not None and cnp.PyArray_NDIM(array) == 2)
    cdef Rows rows
    rows.data = cnp.PyArray_BYTES(array)
    rows.n_rows = cnp.PyArray_DIM(array, 0)
    rows.n_features = cnp.PyArray_DIM(array, 1)
    rows.row_stride = cnp.PyArray_STRIDE(array, 0)
    rows.feature_stride = cnp.PyArray_STRIDE(array, 1)
    rows.type_num = cnp.PyArray_TYPE(array)
    require(rows.type_num in (cnp.NPY_DOUBLE, cnp.NPY_FLOAT, cnp.NPY_UINT8))
    require(cnp.PyArray_ISBEHAVED_RO(array) and rows.n_features == n_features)
    return rows


cdef inline void widen(
    const cell* first, Py_ssize_t stride, Py_ssize_t n_features, double* out
) noexcept nogil:
    cdef Py_ssize_t f
    if stride == sizeof(cell):
        for f in range(n_features):
            out[f] = first[f]
    else:
        for f in range(n_features):
            out[f] = (<const cell*> (<const char*> first + f * stride))[0]


cdef void copy_row(const Rows* rows, Py_ssize_t row, double* out) noexcept nogil:
    cdef const char* first = rows.data + row * rows.row_stride
    if rows.type_num == cnp.NPY_DOUBLE:
        widen(<const double*> first, rows.feature_stride, rows.n_features, out)
    elif rows.type_num == cnp.NPY_FLOAT:
        widen(<const float*> first, rows.feature_stride, rows.n_features, out)
    else:
        widen(<const unsigned char*> first, rows.feature_stride, rows.n_features, out)


cdef inline void widen_range(
    const double* cells, Py_ssize_t count, Unaliased low, Unaliased high,
    Unaliased poison,
) noexcept nogil:
    # `poison` turns to NaN at a cell that is not finite.
    cdef Py_ssize_t k
    for k in range(count):
        low[k] = smaller(cells[k], low[k])
        high[k] = larger(cells[k], high[k])
        poison[k] += 0.0 * cells[k]


def bounds(cnp.ndarray data not None):
    """Return each column's minimum and maximum, and whether all cells are finite.

    NaN is left out of the minimum and maximum.
    """
    cdef Py_ssize_t n_features = (<object> data).shape[1], row, f
    cdef Rows rows = as_rows(data, n_features)
    table = np.zeros((4, n_features))
    cdef double* low = <double*> cnp.PyArray_DATA(table)
    cdef double* high = low + n_features
    cdef double* poison = high + n_features
    cdef const double* sample
    cdef bint finite = True
    with nogil:
        for f in range(n_features):
            low[f], high[f] = INFINITY, -INFINITY
        for row in range(rows.n_rows):
            sample = read_row(&rows, row, poison + n_features)
            widen_range(sample, n_features, low, high, poison)
        for f in range(n_features):
            finite &= poison[f] == 0.0
    return table[0], table[1], finite


def middle(const double[:] low, const double[:] high):
    """Return the centre of the columns' ranges, and half of the widest."""
    cdef Py_ssize_t f
    cdef double spread = 0
    require(low.shape[0] == high.shape[0])
    result = np.empty(low.shape[0])
    cdef double[::1] centre = result
    for f in range(low.shape[0]):
        centre[f] = low[f] / 2 + high[f] / 2
        spread = larger(high[f] / 2 - low[f] / 2, spread)
    return result, spread


def extremes(array, /):
    """Return a plain array's lowest and highest cell; NaN unless all are finite."""
    require(is_plain(array))
    cdef const double* cells = <const double*> cnp.PyArray_DATA(<cnp.ndarray> array)
    cdef Py_ssize_t size = cnp.PyArray_SIZE(<cnp.ndarray> array), k, lane
    cdef double[16] low, high, poison
    for lane in range(16):
        low[lane], high[lane], poison[lane] = INFINITY, -INFINITY, 0
    for k in range(size // 16):
        widen_range(cells + 16 * k, 16, low, high, poison)
    widen_range(cells + (size & ~15), size & 15, low, high, poison)
    for lane in range(1, 16):
        low[0], high[0] = smaller(low[lane], low[0]), larger(high[lane], high[0])
        poison[0] += poison[lane]
    return low[0] + poison[0], high[0] + poison[0]
