"""The best matching unit, by trying every unit with the exact distance."""

import numpy as np

cimport numpy as cnp
from libc.math cimport fabs, isnan

from csom.kernels.dealing cimport Deal
from csom.kernels.distance cimport (
    EUCLIDEAN,
    MASKED,
    distance,
    distances,
    is_searchable,
)
from csom.kernels.neighborhood cimport Span
from csom.kernels.rows cimport Rows, as_rows, is_plain, read_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport smaller

cnp.import_array()

cdef enum:
    BATCH = 64

# Making a NumPy integer costs as much as searching a small map.
cdef tuple COORDINATES = tuple(np.arange(256, dtype=np.intp))


cdef Codebook as_codebook(const double[:, ::1] units, Metric metric, double p) except *:
    require(units is not None and units.shape[0] > 0 and units.shape[1] > 0)
    return Codebook(&units[0, 0], units.shape[0], units.shape[1], metric, p)


cdef Results as_results(
    Py_ssize_t n_rows, Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds,
    double[::1] lengths,
) except *:
    require(winners is not None and winners.shape[0] == n_rows > 0)
    cdef Results results = Results(&winners[0], NULL, NULL, False)
    if seconds is not None:
        require(seconds.shape[0] == n_rows)
        results.seconds = &seconds[0]
    if lengths is not None:
        require(lengths.shape[0] == n_rows)
        results.lengths = &lengths[0]
    return results


cdef Podium nearest_two(const Codebook* codebook, const double* sample) noexcept nogil:
    """Return the two nearest units; -1 for both if a distance is undefined."""
    cdef Podium podium = empty_podium()
    cdef double[BATCH] values
    cdef Py_ssize_t start = 0, count, k, n = codebook.n_features
    if not is_searchable(codebook.metric, sample, n):
        return podium
    while start < codebook.n_units:
        count = min(BATCH, codebook.n_units - start)
        distances(
            codebook.metric, codebook.p, sample, codebook.units + start * n, count, n,
            values,
        )
        for k in range(count):
            if isnan(values[k]):
                return empty_podium()
            enter(&podium, start + k, values[k])
        start += count
    return podium


cdef inline bint is_tie(
    Podium podium, const double* sample, Py_ssize_t n
) noexcept nogil:
    # The distances agree in all but the last bits, or are themselves that small.
    cdef double second = podium.second_distance
    cdef Py_ssize_t f, n_larger = 0
    if second == INFINITY:
        return False
    if second - podium.first_distance <= 1e-13 * second:
        return True
    for f in range(n):
        n_larger += second <= 1e-13 * fabs(sample[f])
    return n_larger > 0


cdef void report(
    Results* results, Py_ssize_t row, Podium podium, const Codebook* codebook,
    const double* sample,
) noexcept nogil:
    """Write a row's results. A distance that was not needed may be infinite."""
    cdef Metric metric = MASKED if codebook.metric == MASKED else EUCLIDEAN
    cdef Py_ssize_t n = codebook.n_features
    results.winners[row] = podium.first
    results.tied |= is_tie(podium, sample, n)
    if results.seconds:
        results.seconds[row] = podium.second
    if results.lengths and podium.first >= 0:
        if metric != codebook.metric or podium.first_distance == INFINITY:
            podium.first_distance = distance(
                metric, 2.0, sample, codebook.units + podium.first * n, n
            )
        results.lengths[row] = podium.first_distance


def search(
    const double[:, ::1] units, Metric metric, double p, cnp.ndarray data,
    Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds, double[::1] lengths,
    Deal deal not None,
):
    """Write the winner of each row that `deal` gives, or -1 if it is not searchable.

    `seconds` gets the runner-up and `lengths` the Euclidean distance to the
    winner; either may be None. Returns whether rounding alone decided any winner.
    """
    cdef Codebook codebook = as_codebook(units, metric, p)
    cdef Rows rows = as_rows(data, codebook.n_features)
    cdef Results results = as_results(rows.n_rows, winners, seconds, lengths)
    cdef list owner = []
    cdef double* scratch = <double*> allocate(owner, rows.n_features, sizeof(double))
    cdef const double* sample
    cdef Py_ssize_t row
    cdef Span span = Span(0, 1)
    require(deal.n_rows == rows.n_rows)
    with nogil:
        while span.start < span.stop:
            span = deal.take(1 + 2**16 // (codebook.n_units * rows.n_features))
            for row in range(span.start, span.stop):
                sample = read_row(&rows, row, scratch)
                report(&results, row, nearest_two(&codebook, sample), &codebook, sample)
    return results.tied


cdef inline object coordinate(Py_ssize_t k):
    return COORDINATES[k] if k < 256 else np.intp(k)


def lowest_cell(activation, /):
    """Return `unravel_index(activation.argmin(), activation.shape)`.

    Returns None unless `activation` is a C-ordered float64 matrix without NaN.
    """
    if not is_plain(activation):
        return None
    cdef cnp.ndarray matrix = <cnp.ndarray> activation
    if cnp.PyArray_NDIM(matrix) != 2:
        return None
    cdef cnp.npy_intp ny = cnp.PyArray_DIM(matrix, 1), u, best = 0
    cdef cnp.npy_intp n_units = cnp.PyArray_DIM(matrix, 0) * ny
    if n_units == 0:
        return None
    cdef const double* values = <const double*> cnp.PyArray_DATA(matrix)
    # Finding the minimum first, and its place second, mispredicts only one branch.
    cdef double[4] lows = [values[0], values[0], values[0], values[0]]
    cdef Py_ssize_t lane, n_nan = 0
    for u in range(n_units // 4):
        for lane in range(4):
            lows[lane] = smaller(lows[lane], values[4 * u + lane])
    for u in range(n_units & ~3, n_units):
        lows[0] = smaller(lows[0], values[u])
    for u in range(n_units):
        n_nan += values[u] != values[u]
    if n_nan:
        return None
    cdef double lowest = smaller(smaller(lows[0], lows[1]), smaller(lows[2], lows[3]))
    while best < n_units - 1 and values[best] != lowest:
        best += 1
    return coordinate(best // ny), coordinate(best % ny)
