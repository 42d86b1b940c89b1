from csom.kernels.crew cimport Crew
from csom.kernels.distance cimport Metric
from csom.kernels.forecast cimport Forecast
from csom.kernels.neighborhood cimport Lattice, Span
from csom.kernels.rows cimport Rows
from csom.kernels.tiles cimport MAX_PENDING, Advance, Pending

# What a sweep does after it has applied the pending steps.
cdef enum Outlook:
    NOTHING
    NEXT_SAMPLE
    NEXT_BLOCK
    CATCH_UP  # no sweep: idle helpers work out the block's first HEAD_START steps

cdef enum:
    HEAD_START = 12

cdef struct Step:
    Py_ssize_t row, winner
    double sigma, rate, cutoff

# One thread's own copy of all that follows from the steps. Working it out again
# is quicker than fetching it from another core's cache.
cdef struct Desk:
    Lattice lattice
    double* scratch  # for rows that cannot be read in place
    const double* samples[MAX_PENDING]
    double* gains
    double* strengths  # [step][tile]
    Span spans[MAX_PENDING]  # the tiles for which each step's gains are valid
    Py_ssize_t caught_up  # the last sweep for which it had a head start
    const double* upcoming[MAX_PENDING]
    Forecast forecast
    Advance single

cdef struct Map:
    Py_ssize_t n_units, n_features, n_tiles
    Py_ssize_t stride  # between one step's gains or scores and the next's
    Crew crew
    Py_ssize_t band  # the tiles in a piece of a sweep
    Metric metric
    double scale
    double* tiles
    float* scores
    Desk** desks  # by thread; the leader's is the first
    Rows rows

    # The steps that are decided but not yet applied, and the rows that come next.
    Py_ssize_t n_sweeps, n_pending, n_upcoming
    Step steps[MAX_PENDING]
    bint merges  # whether they may be applied as one
    const Py_ssize_t* upcoming
    Outlook outlook

cdef Map new_map(
    double[:, :, ::1] tiles, tuple spec, Metric metric, const double[::1] centre,
    double scale, Py_ssize_t n_threads, list owner,
) except *
cdef void work_out(const Map* som, Desk* desk, Py_ssize_t k) noexcept nogil
cdef void list_pending(
    const Map* som, const Desk* desk, Py_ssize_t tile, Pending* pending
) noexcept nogil
cdef void run_sweep(
    Map* som, Outlook outlook, const Py_ssize_t* upcoming, Py_ssize_t count
) noexcept nogil
cdef void help_out(void* context, Py_ssize_t thread) noexcept nogil
