from csom.kernels.sweeps cimport Map

cdef struct Contest:
    double* unit  # scratch for one unit as a row
    Py_ssize_t n_verified
    # Two units within `touching` of a sample are told apart by the faintest pulls.
    double touching
    # What the last search found: two such units, or two at all but one distance.
    bint saw_twins, saw_tie

cdef Contest new_contest(const Map* som, list owner) except *
cdef double single_error(const Map* som) noexcept nogil
cdef double block_error(const Map* som, double overshoot) noexcept nogil
cdef Py_ssize_t find_winner(
    const Map* som, Contest* contest, double error, bint watches_ties
) noexcept nogil
