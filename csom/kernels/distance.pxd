from csom.kernels.simd cimport larger, real


cpdef enum Metric:
    EUCLIDEAN
    MANHATTAN
    CHEBYSHEV
    COSINE
    MASKED  # Euclidean over the sample's features that are not NaN
    MINKOWSKI  # any other order p

# Tags that specialise a loop, at compile time, for what it adds up per feature.
cdef struct Square:
    char unused
cdef struct Absolute:
    char unused
cdef struct Largest:
    char unused
cdef struct Product:
    char unused
cdef struct ObservedSquare:
    char unused

ctypedef fused Term:
    Square
    Absolute
    Largest
    Product
    ObservedSquare

# minisom adds GUARD to a cosine's denominator. csom does so only from
# GUARDED_FROM up, where it moves the cosine by at most 1e-6.
cdef extern from *:
    const double COSINE_GUARD "1e-8"
    const double COSINE_GUARDED_FROM "1e-2"

cdef double squared_distance(
    const double* sample, const double* unit, Py_ssize_t n_features
) noexcept nogil
cdef double squared_norm(const double* vector, Py_ssize_t n_features) noexcept nogil
cdef double distance(
    Metric metric, double p, const double* sample, const double* unit,
    Py_ssize_t n_features,
) noexcept nogil
cdef void distances(
    Metric metric, double p, const double* sample, const double* units,
    Py_ssize_t n_units, Py_ssize_t n_features, double* out,
) noexcept nogil
cdef bint is_searchable(
    Metric metric, const double* sample, Py_ssize_t n_features
) noexcept nogil


cdef inline real merge(Term* kind, real a, real b) noexcept nogil:
    if Term is Largest:
        return larger(a, b)
    else:
        return a + b
