"""The two halves of a batch epoch: sum the rows per winner, then smooth the sums.

Every sum runs in a fixed order, so neither the thread count nor the instruction
set can change it.
"""

cimport numpy as cnp

from csom.kernels.rows cimport Rows, as_rows, read_row, require
from csom.kernels.scratch cimport allocate

cnp.import_array()

cdef extern from *:
    enum: WIDTH "(CSOM_VECTOR_BYTES / 4)"

cdef enum:
    HEIGHT = 5


def accumulate(
    cnp.ndarray data, const Py_ssize_t[::1] winners, const double[::1] row_weights,
    double[:, ::1] totals, Py_ssize_t n_features, Py_ssize_t start, Py_ssize_t stop,
):
    """Add each row whose winner is in [start, stop) to that winner's `totals`.

    A row of `totals` is the features' sums and then the weight behind them: one
    column, or one for each feature if the data has missing values. `row_weights`
    may be None.
    """
    cdef Rows rows = as_rows(data, n_features)
    cdef bint weighted = row_weights is not None
    cdef bint masked = totals.shape[1] == 2 * n_features
    require(masked or totals.shape[1] == n_features + 1)
    require(winners.shape[0] == rows.n_rows and 0 <= start <= stop <= totals.shape[0])
    require(not weighted or row_weights.shape[0] == rows.n_rows)
    cdef list owner = []
    cdef double* scratch = <double*> allocate(owner, n_features, sizeof(double))
    cdef const double* x
    cdef double* total
    cdef double weight
    cdef Py_ssize_t row, f
    with nogil:
        for row in range(rows.n_rows):
            if not start <= winners[row] < stop:
                continue
            x, total = read_row(&rows, row, scratch), &totals[winners[row], 0]
            weight = row_weights[row] if weighted else 1.0
            if masked:
                for f in range(n_features):
                    total[f] += weight * x[f] if x[f] == x[f] else 0.0
                    total[n_features + f] += weight if x[f] == x[f] else 0.0
            else:
                for f in range(n_features):
                    total[f] += weight * x[f]
                total[n_features] += weight


cdef inline void mix_block(
    const double* table, Py_ssize_t n_sources, const double* sources,
    Py_ssize_t source_stride, double* targets, Py_ssize_t target_stride,
    Py_ssize_t height, Py_ssize_t width,
) noexcept nogil:
    cdef double[HEIGHT][WIDTH] sums
    cdef Py_ssize_t source, k, lane
    for k in range(height):
        for lane in range(width):
            sums[k][lane] = targets[k * target_stride + lane]
    for source in range(n_sources):
        for k in range(height):
            for lane in range(width):
                sums[k][lane] += table[k * n_sources + source] * sources[lane]
        sources += source_stride
    for k in range(height):
        for lane in range(width):
            targets[k * target_stride + lane] = sums[k][lane]


cdef void mix_matrix(
    const double* table, Py_ssize_t n_targets, Py_ssize_t n_sources,
    const double* sources, Py_ssize_t source_stride,
    double* targets, Py_ssize_t target_stride, Py_ssize_t n_columns,
) noexcept nogil:
    cdef Py_ssize_t column = 0, target, width, height
    cdef const double* factors
    cdef const double* source
    cdef double* out
    while column < n_columns:
        width = WIDTH if column + WIDTH <= n_columns else 1
        target = 0
        while target < n_targets:
            height = HEIGHT if target + HEIGHT <= n_targets else 1
            factors, source = table + target * n_sources, sources + column
            out = targets + target * target_stride + column
            # Constant sizes, so that the sums stay in registers.
            if width == WIDTH and height == HEIGHT:
                mix_block(
                    factors, n_sources, source, source_stride, out, target_stride,
                    HEIGHT, WIDTH,
                )
            elif width == WIDTH:
                mix_block(factors, n_sources, source, source_stride, out, 0, 1, WIDTH)
            elif height == HEIGHT:
                mix_block(
                    factors, n_sources, source, source_stride, out, target_stride,
                    HEIGHT, 1,
                )
            else:
                mix_block(factors, n_sources, source, source_stride, out, 0, 1, 1)
            target += height
        column += width


def mix(
    const double[:, ::1] table, const double[:, :, :] sources, double[:, :, :] targets
):
    """Do `targets += table @ sources`; both must be contiguous in their last axis."""
    cdef Py_ssize_t n_columns = sources.shape[2], k, size = sizeof(double)
    require(sources.shape[0] == targets.shape[0] and n_columns == targets.shape[2])
    require(table.shape[0] == targets.shape[1] and table.shape[1] == sources.shape[1])
    require(n_columns == 1 or sources.strides[2] == targets.strides[2] == size)
    if table.shape[0] * table.shape[1] * n_columns == 0:
        return
    with nogil:
        for k in range(sources.shape[0]):
            mix_matrix(
                &table[0, 0], table.shape[0], table.shape[1],
                &sources[k, 0, 0], sources.strides[1] // size,
                &targets[k, 0, 0], targets.strides[1] // size, n_columns,
            )
