"""The nearest prototypes to one sample: filter in float32, then verify exactly."""

cimport numpy as cnp
from libc.math cimport fabsf, sqrt
from libc.string cimport memcpy

from csom.kernels.bmu cimport Podium, empty_podium, enter
from csom.kernels.distance cimport (
    CHEBYSHEV,
    EUCLIDEAN,
    MANHATTAN,
    Absolute,
    Largest,
    Square,
    Term,
    distance,
    distances,
)
from csom.kernels.rows cimport require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport larger, muladd, round_up

cnp.import_array()

cdef extern from *:
    enum: LANES "CSOM_VECTOR_BYTES"  # four vectors of floats

cdef enum:
    EXCLUDED = 0x7FFFFFFF  # above the key of infinity
    FEWEST_FILTERED = 12
    MAX_FILTERED_FEATURES = 100_000


cdef Finder new_finder(
    Codebook codebook, const double[::1] centre, double radius, list owner
) except *:
    """Prepare for finite samples that lie within `radius` of `centre`."""
    cdef Py_ssize_t n = codebook.n_features, count = codebook.n_units, k
    require(centre.shape[0] == n and count <= 1 << 30)
    cdef Finder finder
    finder.codebook, finder.centre = codebook, &centre[0]
    finder.scale = 1 / radius if radius > 0 else 1
    finder.n_keys = round_up(count, LANES)
    finder.keys = <int32_t*> allocate(owner, finder.n_keys, sizeof(int32_t))
    finder.point = <float*> allocate(owner, n, sizeof(float))
    finder.exact = <double*> allocate(owner, count, sizeof(double))
    finder.columns = NULL
    if (
        codebook.metric in (EUCLIDEAN, MANHATTAN, CHEBYSHEV)
        and count >= FEWEST_FILTERED
        and n <= MAX_FILTERED_FEATURES
    ):
        finder.columns = <float*> allocate(owner, finder.n_keys * n, sizeof(float))
        for k in range(count):
            refresh(&finder, k)
    return finder


cdef inline void narrow(const Finder* finder, const double* vector) noexcept nogil:
    cdef Py_ssize_t f
    cdef float* point = finder.point
    cdef const double* centre = finder.centre
    cdef double scale = finder.scale
    for f in range(finder.codebook.n_features):
        point[f] = <float> ((vector[f] - centre[f]) * scale)


cdef void refresh(const Finder* finder, Py_ssize_t k) noexcept nogil:
    """Take note that prototype `k` has moved."""
    cdef Py_ssize_t n = finder.codebook.n_features, f
    if finder.columns == NULL:
        return
    cdef float* column = finder.columns + k // LANES * LANES * n + k % LANES
    cdef const float* point = finder.point
    narrow(finder, finder.codebook.units + k * n)
    for f in range(n):
        column[f * LANES] = point[f]


cdef inline void score_with(Term* kind, const Finder* finder) noexcept nogil:
    cdef float[LANES] sums
    cdef Py_ssize_t n = finder.codebook.n_features, group, f, lane
    cdef const float* columns
    cdef float x, gap
    for group in range(finder.n_keys // LANES):
        columns = finder.columns + group * LANES * n
        for lane in range(LANES):
            sums[lane] = 0
        for f in range(n):
            x = finder.point[f]
            for lane in range(LANES):
                gap = x - columns[f * LANES + lane]
                if Term is Absolute:
                    sums[lane] += fabsf(gap)
                elif Term is Largest:
                    sums[lane] = larger(sums[lane], fabsf(gap))
                else:
                    sums[lane] = muladd(gap, gap, sums[lane])
        memcpy(finder.keys + group * LANES, sums, sizeof(sums))


cdef inline int32_t key_of(const Finder* finder, double length) noexcept nogil:
    cdef bint squared = finder.codebook.metric == EUCLIDEAN
    cdef float score = <float> (length * length if squared else length)
    cdef int32_t key
    memcpy(&key, &score, sizeof(key))
    return key


cdef void measure(const Finder* finder, const double* sample) noexcept nogil:
    """Score every prototype: its scaled distance, squared if Euclidean."""
    cdef const Codebook* book = &finder.codebook
    cdef Py_ssize_t k
    if finder.columns == NULL:
        distances(
            book.metric, book.p, sample, book.units, book.n_units, book.n_features,
            finder.exact,
        )
        for k in range(book.n_units):
            finder.keys[k] = key_of(finder, finder.exact[k] * finder.scale)
        return
    narrow(finder, sample)
    if book.metric == MANHATTAN:
        score_with(<Absolute*> NULL, finder)
    elif book.metric == CHEBYSHEV:
        score_with(<Largest*> NULL, finder)
    else:
        score_with(<Square*> NULL, finder)


cdef inline int32_t highest_rival(const Finder* finder, int32_t key) noexcept nogil:
    # With u = 2^-24, narrowing moves the sample by at most u and a prototype at
    # distance d by u (1 + d); the sum then errs by (n + 2) u d. So a scored distance
    # is within u (2 + (n + 3) d) of d. Two can err, and 2.5 covers higher orders.
    cdef float score
    memcpy(&score, &key, sizeof(key))
    cdef double d = sqrt(score) if finder.codebook.metric == EUCLIDEAN else score
    cdef double error = 2.0 ** -24 * (2 + (finder.codebook.n_features + 4) * d)
    return key_of(finder, d + 2.5 * error)


cdef Py_ssize_t nearest_in(
    const Finder* finder, const double* sample, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Return the first of the nearest in a range to the measured sample, or -1."""
    cdef const int32_t* keys = finder.keys + start
    cdef int32_t count = <int32_t> (stop - start), lowest = EXCLUDED, k
    for k in range(count):
        lowest = min(lowest, keys[k])
    if lowest == EXCLUDED:
        return -1
    cdef int32_t limit = highest_rival(finder, lowest), n_rivals = 0, place = 0
    for k in range(count):
        n_rivals += keys[k] <= limit
        place |= k if keys[k] <= limit else 0
    if n_rivals == 1:
        return start + place

    cdef const Codebook* book = &finder.codebook
    cdef Podium podium = empty_podium()
    cdef const double* prototype
    for k in range(count):
        if keys[k] <= limit:
            prototype = book.units + (start + k) * book.n_features
            enter(
                &podium, start + k,
                distance(book.metric, book.p, sample, prototype, book.n_features),
            )
    return podium.first


cdef void exclude(
    const Finder* finder, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Leave a range out of the searches for the measured sample."""
    cdef Py_ssize_t k
    for k in range(start, stop):
        finder.keys[k] = EXCLUDED
