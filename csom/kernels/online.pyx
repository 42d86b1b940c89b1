"""The online training loop.

A sweep scores every unit against the next sample, or against a block of samples
where `forecast` can foretell them. The units whose scores are within the error
bound of the best go to the exact distance. The step then waits for the next sweep.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, fabs, isnan

from csom.kernels cimport crew
from csom.kernels.bmu cimport Podium, empty_podium, enter
from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    COSINE_GUARD,
    COSINE_GUARDED_FROM,
    EUCLIDEAN,
    MANHATTAN,
    Metric,
    distance,
)
from csom.kernels.forecast cimport error_bound, follow_step
from csom.kernels.neighborhood cimport FAINTEST
from csom.kernels.rows cimport as_rows, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport larger, prefetch, smaller
from csom.kernels.sweeps cimport (
    NEXT_BLOCK,
    NEXT_SAMPLE,
    NOTHING,
    Desk,
    Map,
    Outlook,
    Step,
    list_pending,
    new_map,
    sweep,
    work_out,
)
from csom.kernels.tiles cimport MAX_PENDING, TILE, Pending
from csom.kernels.update cimport pull_toward

cnp.import_array()

cdef extern from *:
    const double TWINS "1e-9"  # as a share of the data's spread

cdef struct State:
    Map som
    crew.Crew crew
    double* unit  # scratch for one unit as a row
    Py_ssize_t n_verified

    # Two units within `touching` of a sample are told apart by the faintest pulls.
    double touching
    bint saw_twins, keeps_tails


cdef double exact_distance(
    State* state, Py_ssize_t unit, const double* sample
) noexcept nogil:
    # Replays the pending steps on a copy of the unit.
    cdef const Map* som = &state.som
    cdef Py_ssize_t n = som.n_features, tile = unit // TILE, lane = unit % TILE, k
    cdef Pending pending
    for k in range(n):
        state.unit[k] = som.tiles[(tile * n + k) * TILE + lane]
    list_pending(som, som.desks[0], tile, &pending)
    for k in range(pending.count):
        pull_toward(state.unit, pending.samples[k], pending.gains[k][lane], n)
    state.n_verified += 1
    return distance(som.metric, 2.0, sample, state.unit, n)


cdef Py_ssize_t find_winner(
    State* state, const double* sample, double error
) noexcept nogil:
    """Return the next step's nearest unit, or -1 if a distance is NaN.

    The scores are right to within `error`, plus their rounding to float32.
    """
    cdef const Map* som = &state.som
    cdef const float* scores = som.scores + som.n_pending * som.stride
    cdef float[TILE] lowest
    cdef Py_ssize_t t, u, lane
    for lane in range(TILE):
        lowest[lane] = INFINITY
    for t in range(som.n_units // TILE):
        for lane in range(TILE):
            lowest[lane] = smaller(scores[t * TILE + lane], lowest[lane])
    for lane in range(8):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 8])
    for lane in range(4):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 4])
    cdef float best = smaller(
        smaller(lowest[0], lowest[1]), smaller(lowest[2], lowest[3])
    )
    for u in range(som.n_units // TILE * TILE, som.n_units):
        best = smaller(scores[u], best)
    cdef float limit = <float> (best + (fabs(best) * 5e-7 + 2 * error))

    # Written so that a NaN score makes its unit a candidate.
    cdef unsigned int k, candidate, n_candidates = 0, index = 0
    for k in range(<unsigned int> som.n_units):
        candidate = not scores[k] > limit
        n_candidates += candidate
        index += k if candidate else 0
    if n_candidates == 1:
        return index

    cdef Podium podium = empty_podium()
    cdef double value
    for u in range(som.n_units):
        if not scores[u] > limit:
            value = exact_distance(state, u, sample)
            if isnan(value):
                return -1
            enter(&podium, u, value)
    state.saw_twins = podium.second_distance < state.touching
    return podium.first


cdef inline void run_sweep(
    State* state, Outlook outlook, const Py_ssize_t* upcoming, Py_ssize_t count
) noexcept nogil:
    cdef Map* som = &state.som
    som.outlook, som.upcoming, som.n_upcoming = outlook, upcoming, count
    crew.lead(&state.crew)
    som.n_pending = state.n_verified = 0


cdef double single_error(Metric metric) noexcept nogil:
    # The absolute error of the scores for NEXT_SAMPLE. Sums of non-negative float64
    # terms err far less than the rounding to float32 does, so it need only take
    # in underflow and all twins. But on whether to guard a cosine, the filter and
    # the exact distance can disagree.
    if metric == COSINE:
        return COSINE_GUARD / COSINE_GUARDED_FROM
    return TWINS if metric == MANHATTAN or metric == CHEBYSHEV else TWINS * TWINS


cdef double block_error(const Map* som, double overshoot) noexcept nogil:
    # That for NEXT_BLOCK. A helper that sat the sweep out can only raise it.
    cdef Py_ssize_t thread, lane
    cdef float top = 0
    for thread in range(som.n_shares):
        for lane in range(TILE):
            top = larger(som.desks[thread].forecast.tops[lane], top)
    return error_bound(&som.desks[0].forecast, top, overshoot) + TWINS * TWINS


cdef inline double choose_cutoff(
    State* state, double sigma, Py_ssize_t age
) noexcept nogil:
    # Units may start out as twins, so no gain is dropped until each is sure to have
    # felt a strong one. Twins after that are converging on a repeated row. They are
    # seen long before the last bits matter, and end all dropping.
    cdef bint stirred = age * sigma * sigma > state.som.n_units
    state.keeps_tails |= stirred and state.saw_twins
    state.saw_twins = False
    return 1e-16 if stirred and not state.keeps_tails else FAINTEST


cdef bint take_steps(
    State* state, Py_ssize_t n_steps, const Py_ssize_t* order, const double* rates,
    const double* sigmas, const Py_ssize_t* pinned, Py_ssize_t first_step,
    double overshoot,
) noexcept nogil:
    cdef Map* som = &state.som
    cdef Desk* desk = som.desks[0]
    cdef bint forecasting = overshoot < INFINITY and som.metric == EUCLIDEAN
    cdef Py_ssize_t t, k, winner
    cdef double error = single_error(som.metric)
    for t in range(n_steps):
        prefetch(som.rows.data + order[min(t + 4, n_steps - 1)] * som.rows.row_stride)
        if forecasting and t % MAX_PENDING == 0:
            # Outliers and ties can leave so many candidates that single steps, with
            # their far tighter bound, are quicker.
            forecasting = state.n_verified <= som.n_units // 2 + 2 * MAX_PENDING
            if forecasting:
                run_sweep(state, NEXT_BLOCK, order + t, min(MAX_PENDING, n_steps - t))
                error = block_error(som, overshoot)
            else:
                run_sweep(state, NOTHING, NULL, 0)
                error = single_error(som.metric)
        if not forecasting:
            run_sweep(state, NEXT_SAMPLE, order + t, 1)

        k = som.n_pending
        winner = pinned[t] if pinned else -1
        if winner < 0:
            winner = find_winner(state, desk.upcoming[k], error)
        if winner < 0:
            return False
        som.steps[k] = Step(
            order[t], winner, sigmas[t], rates[t],
            choose_cutoff(state, sigmas[t], first_step + t),
        )
        som.n_pending += 1
        work_out(som, desk, k)
        if forecasting:
            follow_step(
                &desk.forecast, k, desk.gains + k * som.stride, desk.spans[k],
                som.scores, som.stride,
            )
    return True


@cython.final
cdef class Trainer:
    """Scratch space for training `tiles` in place.

    The weights and the data should lie around `centre`, within about 1 / `scale`.
    One thread calls `run`, and up to `n_threads` - 1 others call `assist` meanwhile.
    """

    cdef State state
    cdef list owner

    def __cinit__(
        self, double[:, :, ::1] tiles, tuple spec not None, Metric metric,
        const double[::1] centre, double scale, Py_ssize_t n_threads,
    ):
        cdef State* state = &self.state
        self.owner = []
        state.som = new_map(tiles, spec, metric, centre, scale, n_threads, self.owner)
        state.crew = crew.form_crew(n_threads, sweep, &state.som, self.owner)
        state.unit = <double*> allocate(self.owner, tiles.shape[1], sizeof(double))
        # A cosine's guard hides smaller distances than its error.
        state.touching = single_error(COSINE) if metric == COSINE else TWINS / scale

    def assist(self, Py_ssize_t share):
        """Work on share number `share` of each sweep, until `dismiss`."""
        require(0 < share < self.state.crew.size)
        with nogil:
            crew.assist(&self.state.crew, share)

    def dismiss(self):
        """Make every call to `assist` return."""
        crew.announce(&self.state.crew, crew.DISMISSED)

    def run(
        self, cnp.ndarray data, const Py_ssize_t[::1] order, const double[::1] rates,
        const double[::1] sigmas, const Py_ssize_t[::1] pinned,
        Py_ssize_t first_step, double overshoot, bint alone,
    ):
        """Take one step for each row number in `order`; return False on NaN.

        `pinned` is None, or gives each step's winner, with -1 where it is free.
        A finite `overshoot` asks for forecasts, and promises that no gain lies
        farther than that outside [0, 1]. `alone` leaves the helpers out.
        """
        cdef State* state = &self.state
        cdef Py_ssize_t n_steps = order.shape[0], t
        cdef const Py_ssize_t* pins = NULL
        cdef bint finite
        state.crew.alone = alone
        state.som.rows = as_rows(data, state.som.n_features)
        require(rates.shape[0] == sigmas.shape[0] == n_steps > 0)
        if pinned is not None:
            require(pinned.shape[0] == n_steps)
            pins = &pinned[0]
        with nogil:
            for t in range(n_steps):
                require(0 <= order[t] < state.som.rows.n_rows)
                require(pins == NULL or pins[t] < state.som.n_units)
            finite = take_steps(
                state, n_steps, &order[0], &rates[0], &sigmas[0], pins, first_step,
                overshoot,
            )
            run_sweep(state, NOTHING, NULL, 0)
        return finite
