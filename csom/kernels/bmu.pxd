from libc.math cimport INFINITY

from csom.kernels.distance cimport Metric

cdef struct Codebook:
    const double* units
    Py_ssize_t n_units, n_features
    Metric metric
    double p

# The two nearest units so far, and their distances.
cdef struct Podium:
    Py_ssize_t first, second
    double first_distance, second_distance

# Where a search writes, by row. `seconds` and `lengths` may be NULL.
cdef struct Results:
    Py_ssize_t* winners
    Py_ssize_t* seconds
    double* lengths
    bint tied  # whether rounding alone tells some row's best two units apart

cdef Codebook as_codebook(const double[:, ::1] units, Metric metric, double p) except *
cdef Results as_results(
    Py_ssize_t n_rows, Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds,
    double[::1] lengths,
) except *
cdef Podium nearest_two(const Codebook* codebook, const double* sample) noexcept nogil
cdef void report(
    Results* results, Py_ssize_t row, Podium podium, const Codebook* codebook,
    const double* sample,
) noexcept nogil


cdef inline Podium empty_podium() noexcept nogil:
    return Podium(-1, -1, INFINITY, INFINITY)


cdef inline bint beats(
    Py_ssize_t unit, double value, Py_ssize_t rival, double rival_value
) noexcept nogil:
    # Ties go to the lower index. As unsigned, the -1 of an empty place is highest.
    if value == rival_value:
        return <size_t> unit < <size_t> rival
    return value < rival_value


cdef inline void enter(Podium* podium, Py_ssize_t unit, double value) noexcept nogil:
    if not beats(unit, value, podium.second, podium.second_distance):
        return
    if beats(unit, value, podium.first, podium.first_distance):
        podium.second, podium.second_distance = podium.first, podium.first_distance
        podium.first, podium.first_distance = unit, value
    else:
        podium.second, podium.second_distance = unit, value
