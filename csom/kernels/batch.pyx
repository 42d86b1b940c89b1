"""A batch epoch: sum the rows per winner and, after `mixing`, move the units.

Every sum runs in a fixed order, so neither the thread count nor the instruction
set can change it.
"""

cimport numpy as cnp

from csom.kernels.neighborhood cimport OVERRUN, Lattice, Span, as_lattice, spread
from csom.kernels.rows cimport Rows, as_rows, read_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport Unaliased

cnp.import_array()

cdef enum:
    # The rows that `spread_rows` adds to a unit while it is in cache.
    AT_ONCE = 16


cdef inline void add_row(
    Unaliased total, const double* x, double weight, Py_ssize_t n, bint masked
) noexcept nogil:
    cdef Py_ssize_t f
    if masked:
        for f in range(n):
            total[f] += weight * x[f] if x[f] == x[f] else 0.0
            total[n + f] += weight if x[f] == x[f] else 0.0
    else:
        for f in range(n):
            total[f] += weight * x[f]
        total[n] += weight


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
    cdef Py_ssize_t row
    with nogil:
        for row in range(rows.n_rows):
            if start <= winners[row] < stop:
                add_row(
                    &totals[winners[row], 0], read_row(&rows, row, scratch),
                    row_weights[row] if weighted else 1.0, n_features, masked,
                )


cdef inline void add_four_rows(
    Unaliased total, const double** rows, const double* gains, Py_ssize_t n
) noexcept nogil:
    # As four calls of `add_row` would, in one pass.
    cdef double a = gains[0], b = gains[1], c = gains[2], d = gains[3]
    cdef Py_ssize_t f
    for f in range(n):
        total[f] = (
            total[f] + a * rows[0][f] + b * rows[1][f] + c * rows[2][f] + d * rows[3][f]
        )
    total[n] = total[n] + a + b + c + d


def spread_rows(
    cnp.ndarray data, const Py_ssize_t[::1] winners, tuple spec not None, double sigma,
    double[:, ::1] totals, const unsigned char[::1] chosen,
):
    """Add each row, times its winner's influence, to every chosen unit's `totals`.

    This does the work of `accumulate` and `mix` together, at far greater cost.
    """
    cdef list owner = []
    cdef Lattice lattice = as_lattice(spec, owner)
    cdef Py_ssize_t n_units = lattice.nx * lattice.ny, n = totals.shape[1] - 1
    cdef Rows rows = as_rows(data, n)
    require(winners.shape[0] == rows.n_rows)
    require(chosen.shape[0] == totals.shape[0] == n_units)
    cdef Py_ssize_t stride = n_units + OVERRUN, first = 0, count, k, unit
    cdef double* gains = <double*> allocate(owner, AT_ONCE * stride, sizeof(double))
    cdef double* scratch = <double*> allocate(owner, AT_ONCE * n, sizeof(double))
    cdef const double* samples[AT_ONCE]
    cdef Span[AT_ONCE] spans
    cdef const double* felt[AT_ONCE]
    cdef double[AT_ONCE] felt_gains
    cdef Py_ssize_t n_felt
    with nogil:
        while first < rows.n_rows:
            count = min(AT_ONCE, rows.n_rows - first)
            for k in range(count):
                unit = winners[first + k]
                require(0 <= unit < n_units)
                spans[k] = spread(
                    &lattice, unit // lattice.ny, unit % lattice.ny, sigma, 1.0, 0.0,
                    gains + k * stride,
                )
                samples[k] = read_row(&rows, first + k, scratch + k * n)
            for unit in range(n_units):
                n_felt = 0
                for k in range(count if chosen[unit] else 0):
                    felt[n_felt] = samples[k]
                    felt_gains[n_felt] = gains[k * stride + unit]
                    n_felt += (
                        (spans[k].start <= unit) & (unit < spans[k].stop)
                        & (gains[k * stride + unit] != 0)
                    )
                for k in range(0, n_felt - 3, 4):
                    add_four_rows(&totals[unit, 0], felt + k, felt_gains + k, n)
                for k in range(n_felt & ~3, n_felt):
                    add_row(&totals[unit, 0], felt[k], felt_gains[k], n, False)
            first += count


def blend(
    const double[:, ::1] units, const double[:, ::1] totals, double rate, double floor,
    double[:, ::1] out,
):
    """Write each unit to `out`, moved by `rate` toward the mean in its row of `totals`.

    Where the weight is at most `floor`, it stays. NaN goes through, to be reported.
    """
    cdef Py_ssize_t n = units.shape[1], u, f
    cdef bint masked = totals.shape[1] == 2 * n
    require(totals.shape[0] == units.shape[0] and (masked or totals.shape[1] == n + 1))
    require(out.shape[0] == units.shape[0] and out.shape[1] == n)
    cdef double weight, moved, old
    cdef const double* unit
    cdef const double* total
    cdef double* new
    with nogil:
        for u in range(units.shape[0]):
            unit, total, new = &units[u, 0], &totals[u, 0], &out[u, 0]
            for f in range(n):
                old, weight = unit[f], total[n + f] if masked else total[n]
                moved = (1 - rate) * old + rate * (total[f] / weight)
                new[f] = old if weight <= floor else moved
