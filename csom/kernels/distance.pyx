"""The exact distances. Every winner is decided by these, or proven to agree.

Sums run in NumPy's pairwise order, so the values are minisom's to the last bit.
"""

cimport numpy as cnp
from libc.math cimport fabs, isfinite, isinf, isnan, pow, sqrt

from csom.kernels.rows cimport Rows, as_rows, is_plain, read_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport Unaliased, larger

cnp.import_array()

ctypedef void (*Dot)(
    void*, cnp.npy_intp, void*, cnp.npy_intp, void*, cnp.npy_intp, void*
) noexcept nogil

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArray_ArrFuncs:
        Dot dotfunc
    PyArray_ArrFuncs* PyDataType_GetArrFuncs(cnp.dtype dtype)

cdef cnp.dtype FLOAT64 = cnp.PyArray_DescrFromType(cnp.NPY_DOUBLE)
cdef Dot numpy_dot = PyDataType_GetArrFuncs(FLOAT64).dotfunc


cdef inline double fold(Term* kind, double total, double x, double w) noexcept nogil:
    if Term is Square:
        return total + (x - w) * (x - w)
    elif Term is Absolute:
        return total + fabs(x - w)
    elif Term is Largest:
        return larger(total, fabs(x - w))
    elif Term is Product:
        return total + x * w
    else:
        # Choosing the term instead makes GCC 12 load w under the wrong mask.
        x = x if x == x else w
        return total + (x - w) * (x - w)


cdef inline double tree_sum(
    Term* kind, const double* x, const double* w, Py_ssize_t n_octets
) noexcept nogil:
    # Eight running sums, merged as a tree. Adding to -0.0 changes nothing, so
    # compilers drop the first addition.
    cdef double[8] r
    cdef Py_ssize_t k, lane
    if n_octets == 0:
        return -0.0
    for lane in range(8):
        r[lane] = fold(kind, -0.0, x[lane], w[lane])
    for k in range(1, n_octets):
        for lane in range(8):
            r[lane] = fold(kind, r[lane], x[8 * k + lane], w[8 * k + lane])
    return merge(
        kind,
        merge(kind, merge(kind, r[0], r[1]), merge(kind, r[2], r[3])),
        merge(kind, merge(kind, r[4], r[5]), merge(kind, r[6], r[7])),
    )


cdef inline void short_sums(
    Term* kind, const double* x, const double* units, Py_ssize_t n_units, Py_ssize_t n,
    Unaliased out,
) noexcept nogil:
    # Up to 128 terms: the tree, then the rest in sequence, which vectorises only
    # across units.
    cdef Py_ssize_t u, f
    for u in range(n_units):
        out[u] = tree_sum(kind, x, units + u * n, n // 8)
    for f in range(n & ~7, n):
        for u in range(n_units):
            out[u] = fold(kind, out[u], x[f], units[u * n + f])


cdef double pairwise_sum(
    Term* kind, const double* x, const double* w, Py_ssize_t n
) noexcept nogil:
    cdef double total
    if n <= 128:
        short_sums(kind, x, w, 1, n, &total)
        return total
    cdef Py_ssize_t half = n // 2 & ~7
    return merge(
        kind,
        pairwise_sum(kind, x, w, half),
        pairwise_sum(kind, x + half, w + half, n - half),
    )


cdef inline void sums(
    Term* kind, const double* sample, const double* units,
    Py_ssize_t n_units, Py_ssize_t n_features, double* out,
) noexcept nogil:
    cdef Py_ssize_t u
    if n_features <= 128:
        for u in range(0, n_units, 32):
            short_sums(
                kind, sample, units + u * n_features, min(32, n_units - u), n_features,
                out + u,
            )
    else:
        for u in range(n_units):
            out[u] = pairwise_sum(kind, sample, units + u * n_features, n_features)


cdef double squared_distance(
    const double* sample, const double* unit, Py_ssize_t n_features
) noexcept nogil:
    return pairwise_sum(<Square*> NULL, sample, unit, n_features)


cdef double squared_norm(const double* vector, Py_ssize_t n_features) noexcept nogil:
    return pairwise_sum(<Product*> NULL, vector, vector, n_features)


cdef inline double sample_norm(const double* sample, Py_ssize_t n) noexcept nogil:
    # minisom takes this one sum from BLAS, and its last bit decides near-ties.
    # Beyond 10,000 terms, BLAS would make it depend on its thread count.
    cdef double square
    cdef void* cells = <void*> sample
    if n > 10_000:
        return sqrt(squared_norm(sample, n))
    numpy_dot(cells, sizeof(double), cells, sizeof(double), &square, n, NULL)
    return sqrt(square)


cdef inline double cosine(double product, double norms) noexcept nogil:
    if norms >= COSINE_GUARDED_FROM:
        return 1.0 - product / (norms + COSINE_GUARD)
    return 1.0 if norms == 0.0 else 1.0 - product / norms


cdef double minkowski(
    double p, const double* sample, const double* unit, Py_ssize_t n_features
) noexcept nogil:
    # Dividing by the largest difference keeps high powers from overflowing.
    cdef double top = pairwise_sum(<Largest*> NULL, sample, unit, n_features)
    cdef double total = 0.0
    cdef Py_ssize_t f
    if top == 0.0 or isinf(top):
        return top
    for f in range(n_features):
        total += pow(fabs(sample[f] - unit[f]) / top, p)
    return top * pow(total, 1.0 / p)


cdef void distances(
    Metric metric, double p, const double* sample, const double* units,
    Py_ssize_t n_units, Py_ssize_t n_features, double* out,
) noexcept nogil:
    cdef Py_ssize_t u
    cdef double norm
    if metric == MANHATTAN:
        sums(<Absolute*> NULL, sample, units, n_units, n_features, out)
    elif metric == CHEBYSHEV:
        sums(<Largest*> NULL, sample, units, n_units, n_features, out)
    elif metric == COSINE:
        norm = sample_norm(sample, n_features)
        for u in range(n_units):
            out[u] = cosine(
                pairwise_sum(<Product*> NULL, sample, units, n_features),
                sqrt(squared_norm(units, n_features)) * norm,
            )
            units += n_features
    elif metric == MINKOWSKI:
        for u in range(n_units):
            out[u] = minkowski(p, sample, units + u * n_features, n_features)
    else:
        if metric == MASKED:
            sums(<ObservedSquare*> NULL, sample, units, n_units, n_features, out)
        else:
            sums(<Square*> NULL, sample, units, n_units, n_features, out)
        for u in range(n_units):
            out[u] = sqrt(out[u])


cdef double distance(
    Metric metric, double p, const double* sample, const double* unit,
    Py_ssize_t n_features,
) noexcept nogil:
    cdef double value
    if metric == EUCLIDEAN:
        return sqrt(squared_distance(sample, unit, n_features))
    distances(metric, p, sample, unit, 1, n_features, &value)
    return value


cdef bint is_searchable(
    Metric metric, const double* sample, Py_ssize_t n_features
) noexcept nogil:
    # Every cell is finite; or, under MASKED, some are and the others are NaN.
    cdef Py_ssize_t f, n_finite = 0, n_missing = 0
    for f in range(n_features):
        n_finite += isfinite(sample[f]) != 0
        n_missing += isnan(sample[f]) != 0
    if metric == MASKED:
        return n_finite > 0 and n_finite + n_missing == n_features
    return n_finite == n_features


def activation(sample, weights, int metric, /):
    """Return the distances from one sample to an (x, y, features) array of units.

    Returns None unless both are finite, C-ordered float64 arrays of matching
    width, and no distance is NaN, so that a caller validates only when it must.
    """
    if not (is_plain(sample) and is_plain(weights)):
        return None
    cdef cnp.ndarray x = <cnp.ndarray> sample, w = <cnp.ndarray> weights
    if cnp.PyArray_NDIM(x) != 1 or cnp.PyArray_NDIM(w) != 3:
        return None
    cdef cnp.npy_intp* shape = cnp.PyArray_DIMS(w)
    cdef Py_ssize_t n_units = shape[0] * shape[1], n_features = shape[2], u
    cdef const double* cells = <const double*> cnp.PyArray_DATA(x)
    cdef const double* units = <const double*> cnp.PyArray_DATA(w)
    if cnp.PyArray_DIM(x, 0) != n_features or n_units * n_features == 0:
        return None
    if not is_searchable(EUCLIDEAN, cells, n_features):
        return None

    cdef cnp.ndarray result = cnp.PyArray_SimpleNew(2, shape, cnp.NPY_DOUBLE)
    cdef double* out = <double*> cnp.PyArray_DATA(result)
    if n_units * n_features < 1 << 16:
        distances(<Metric> metric, 2.0, cells, units, n_units, n_features, out)
    else:
        with nogil:
            distances(<Metric> metric, 2.0, cells, units, n_units, n_features, out)

    # A bad weight shows in its distance, except that a maximum can lose a NaN.
    cdef Py_ssize_t n_finite = 0
    for u in range(n_units):
        n_finite += isfinite(out[u]) != 0
    if n_finite < n_units or metric == CHEBYSHEV:
        if not is_searchable(EUCLIDEAN, units, n_units * n_features):
            return None
        for u in range(n_units):
            if isnan(out[u]):  # A cosine's norms have overflowed.
                return None
    return result


def distance_matrix(
    cnp.ndarray data, const double[:, ::1] units, Metric metric, double p,
    double[:, ::1] out,
):
    """Fill `out[row, unit]` with the distance between the two."""
    cdef Py_ssize_t n_units = units.shape[0], n_features = units.shape[1], row
    cdef Rows rows = as_rows(data, n_features)
    require(out.shape[0] == rows.n_rows and out.shape[1] == n_units > 0)
    cdef list owner = []
    cdef double* scratch = <double*> allocate(owner, n_features, sizeof(double))
    with nogil:
        for row in range(rows.n_rows):
            distances(
                metric, p, read_row(&rows, row, scratch), &units[0, 0],
                n_units, n_features, &out[row, 0],
            )
