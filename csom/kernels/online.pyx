"""The online training loop.

A sweep over the tiles applies the pending updates and scores every unit against
the next sample, or against a block of samples where `forecast` can foretell them.
The units whose scores are within the error bound of the best go to the exact
distance.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, fabs, isnan, sqrt

from csom.kernels cimport crew
from csom.kernels.bmu cimport Podium, empty_podium, enter
from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    COSINE_GUARD,
    COSINE_GUARDED_FROM,
    EUCLIDEAN,
    MANHATTAN,
    MINKOWSKI,
    Metric,
    distance,
    squared_norm,
)
from csom.kernels.forecast cimport (
    Forecast,
    error_bound,
    follow_step,
    new_forecast,
    open_block,
    project_tile,
)
from csom.kernels.neighborhood cimport (
    FAINTEST,
    OVERRUN,
    Lattice,
    Span,
    as_lattice,
    spread,
)
from csom.kernels.rows cimport Rows, as_rows, copy_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport round_up, smaller
from csom.kernels.tiles cimport (
    MAX_PENDING,
    TILE,
    Advance,
    Pending,
    advance,
    any_gain,
    pull_tile,
)
from csom.kernels.update cimport pull_toward

cnp.import_array()

cdef extern from *:
    const double TWINS "1e-9"  # as a share of the data's spread

cdef struct State:
    Py_ssize_t n_units, n_features, n_tiles
    Py_ssize_t stride  # between one step's gains or scores and the next's
    Py_ssize_t n_shares, band  # a share is every n_shares-th band of tiles
    Metric metric
    double scale
    double* tiles
    float* scores
    double* unit  # scratch for one unit as a row
    double* block  # the samples of this block, as rows
    double* last_block

    # Steps that are decided but not yet applied.
    Py_ssize_t n_pending
    const double* samples[MAX_PENDING]
    double* gains
    Span spans[MAX_PENDING]  # the tiles for which each step's gains are valid

    bint forecasting
    Forecast forecast
    Advance single
    Py_ssize_t n_verified

    # Two units within `touching` of a sample are told apart by the faintest pulls.
    double touching
    bint saw_twins, keeps_tails


cdef inline void list_pending(
    const State* state, Py_ssize_t tile, Pending* pending
) noexcept nogil:
    cdef Py_ssize_t step, count = 0
    cdef const double* gains
    for step in range(state.n_pending):
        gains = state.gains + step * state.stride + tile * TILE
        if state.spans[step].start <= tile < state.spans[step].stop:
            pending.samples[count], pending.gains[count] = state.samples[step], gains
            count += any_gain(gains)
    pending.count = count


cdef void sweep(void* context, Py_ssize_t share) noexcept nogil:
    cdef const State* state = <const State*> context
    cdef Py_ssize_t n = state.n_features, start = share * state.band, stop, t
    cdef Pending pending
    while start < state.n_tiles:
        stop = min(start + state.band, state.n_tiles)
        if state.single.sample:
            advance(&state.single, Span(start, stop))
        else:
            for t in range(start, stop):
                list_pending(state, t, &pending)
                pull_tile(state.tiles + t * n * TILE, n, &pending)
                if state.forecasting:
                    project_tile(
                        &state.forecast, state.tiles + t * n * TILE, t, state.scores,
                        state.stride,
                    )
        start += state.n_shares * state.band


cdef double exact_distance(
    State* state, Py_ssize_t unit, const double* sample
) noexcept nogil:
    # Replays the pending steps on a copy of the unit.
    cdef Py_ssize_t n = state.n_features, tile = unit // TILE, lane = unit % TILE, k
    cdef Pending pending
    for k in range(n):
        state.unit[k] = state.tiles[(tile * n + k) * TILE + lane]
    list_pending(state, tile, &pending)
    for k in range(pending.count):
        pull_toward(state.unit, pending.samples[k], pending.gains[k][lane], n)
    state.n_verified += 1
    return distance(state.metric, 2.0, sample, state.unit, n)


cdef Py_ssize_t find_winner(
    State* state, const double* sample, double error
) noexcept nogil:
    """Return the next step's nearest unit, or -1 if a distance is NaN.

    The scores are right to within `error`, plus their rounding to float32.
    """
    cdef const float* scores = state.scores + state.n_pending * state.stride
    cdef float[TILE] lowest
    cdef Py_ssize_t t, u, lane
    for lane in range(TILE):
        lowest[lane] = INFINITY
    for t in range(state.n_units // TILE):
        for lane in range(TILE):
            lowest[lane] = smaller(scores[t * TILE + lane], lowest[lane])
    for lane in range(8):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 8])
    for lane in range(4):
        lowest[lane] = smaller(lowest[lane], lowest[lane + 4])
    cdef float best = smaller(
        smaller(lowest[0], lowest[1]), smaller(lowest[2], lowest[3])
    )
    for u in range(state.n_units // TILE * TILE, state.n_units):
        best = smaller(scores[u], best)
    cdef float limit = <float> (best + (fabs(best) * 5e-7 + 2 * error))

    # Written so that a NaN score makes its unit a candidate.
    cdef unsigned int k, candidate, n_candidates = 0, index = 0
    for k in range(<unsigned int> state.n_units):
        candidate = not scores[k] > limit
        n_candidates += candidate
        index += k if candidate else 0
    if n_candidates == 1:
        return index

    cdef Podium podium = empty_podium()
    cdef double value
    for u in range(state.n_units):
        if not scores[u] > limit:
            value = exact_distance(state, u, sample)
            if isnan(value):
                return -1
            enter(&podium, u, value)
    state.saw_twins = podium.second_distance < state.touching
    return podium.first


cdef void settle(State* state, const crew.Crew* workers) noexcept nogil:
    # Apply the pending steps, and project the next block if forecasting.
    state.single.sample = NULL
    crew.lead(workers)
    state.n_pending = state.n_verified = 0


cdef void open_steps(
    State* state, const crew.Crew* workers, const Rows* rows, const Py_ssize_t* order,
    Py_ssize_t n_steps,
) noexcept nogil:
    cdef Py_ssize_t k
    state.block, state.last_block = state.last_block, state.block
    for k in range(n_steps):
        copy_row(rows, order[k], state.block + k * state.n_features)
    if not state.forecasting:
        return
    # Outliers and ties can leave so many candidates that single steps, with
    # their far tighter bound, are quicker.
    if state.n_verified > state.n_units // 2 + 2 * MAX_PENDING:
        state.forecasting = False
    else:
        open_block(&state.forecast, state.block, n_steps)
    settle(state, workers)


cdef double score_sample(
    State* state, const crew.Crew* workers, const double* sample
) noexcept nogil:
    # Apply the one pending step, score the sample, and return the scores' absolute
    # error. Sums of non-negative float64 terms err far less than the rounding to
    # float32 does. The error is set only to take in underflow, and all twins.
    cdef Advance* step = &state.single
    cdef double error = TWINS * TWINS
    step.previous, step.sample = state.samples[0], sample
    step.moved = state.spans[0] if state.n_pending else Span(0, 0)
    if state.metric == MANHATTAN or state.metric == CHEBYSHEV:
        step.scale, error = state.scale, TWINS
    elif state.metric == COSINE:
        step.scale = sqrt(squared_norm(sample, state.n_features))
        # The filter and the exact distance can disagree on whether to guard.
        error = COSINE_GUARD / COSINE_GUARDED_FROM
    else:
        step.scale = state.scale * state.scale
    crew.lead(workers)
    state.n_pending = 0
    return error


cdef void record_step(
    State* state, Lattice* lattice, const double* sample, Py_ssize_t winner,
    double sigma, double rate, Py_ssize_t age,
) noexcept nogil:
    cdef Py_ssize_t step = state.n_pending, k
    cdef double* gains = state.gains + step * state.stride
    # Units may start out as twins, so no gain is dropped until each is sure to have
    # felt a strong one. Twins after that are converging on a repeated row. They are
    # seen long before the last bits matter, and end all dropping.
    cdef bint stirred = age * sigma * sigma > state.n_units
    state.keeps_tails |= stirred and state.saw_twins
    state.saw_twins = False
    cdef double cutoff = 1e-16 if stirred and not state.keeps_tails else FAINTEST
    cdef Span units = spread(
        lattice, winner // lattice.ny, winner % lattice.ny, sigma, rate, cutoff, gains
    )
    cdef Span tiles = Span(units.start // TILE, round_up(units.stop, TILE) // TILE)
    for k in range(tiles.start * TILE, units.start):
        gains[k] = 0
    for k in range(units.stop, tiles.stop * TILE):
        gains[k] = 0
    state.samples[step], state.spans[step] = sample, tiles
    state.n_pending += 1
    if state.forecasting:
        follow_step(&state.forecast, step, gains, tiles, state.scores, state.stride)


@cython.final
cdef class Trainer:
    """Scratch space for training `tiles` in place.

    The weights and the data should lie around `centre`, within about 1 / `scale`.
    One thread calls `run`, and up to `n_threads` - 1 others call `assist` meanwhile.
    """

    cdef State state
    cdef Lattice lattice
    cdef crew.Crew crew
    cdef list owner

    def __cinit__(
        self, double[:, :, ::1] tiles, tuple spec not None, Metric metric,
        const double[::1] centre, double scale, Py_ssize_t n_threads,
    ):
        cdef State* state = &self.state
        cdef list owner = [tiles, centre]
        self.owner = owner
        self.lattice = as_lattice(spec, owner)
        state.n_units = self.lattice.nx * self.lattice.ny
        state.n_tiles, state.n_features = tiles.shape[0], tiles.shape[1]
        require(state.n_tiles * TILE == round_up(state.n_units, TILE) <= 1 << 30)
        require(tiles.shape[2] == TILE and centre.shape[0] == state.n_features > 0)
        require(n_threads > 0 and metric != MINKOWSKI)
        state.tiles, state.metric, state.scale = &tiles[0, 0, 0], metric, scale
        state.touching = TWINS / scale
        if metric == COSINE:  # whose guard hides smaller distances
            state.touching = COSINE_GUARD / COSINE_GUARDED_FROM
        state.n_shares = n_threads
        state.band = max(1, state.n_tiles // (8 * n_threads))
        if n_threads == 1:
            state.band = state.n_tiles
        # An odd number of tiles keeps the steps out of each other's cache sets.
        state.stride = (round_up(state.n_units + OVERRUN, TILE) // TILE | 1) * TILE

        cdef Py_ssize_t n = state.n_features, depth = MAX_PENDING
        state.unit = <double*> allocate(owner, n, sizeof(double))
        state.block = <double*> allocate(owner, depth * n, sizeof(double))
        state.last_block = <double*> allocate(owner, depth * n, sizeof(double))
        state.gains = <double*> allocate(owner, depth * state.stride, sizeof(double))
        state.scores = <float*> allocate(owner, depth * state.stride, sizeof(float))
        state.forecast = new_forecast(&centre[0], scale, n, state.n_tiles, owner)
        state.single = Advance(
            state.tiles, n, metric, NULL, state.gains, Span(0, 0), NULL, 1, state.scores
        )
        self.crew = crew.form_crew(n_threads, sweep, state, owner)

    def assist(self, Py_ssize_t share):
        """Work on share number `share` of each sweep, until `dismiss`."""
        require(0 < share < self.crew.size)
        with nogil:
            crew.assist(&self.crew, share)

    def dismiss(self):
        """Make every call to `assist` return."""
        crew.announce(&self.crew, crew.DISMISSED)

    def run(
        self, cnp.ndarray data, const Py_ssize_t[::1] order, const double[::1] rates,
        const double[::1] sigmas, const Py_ssize_t[::1] pinned,
        Py_ssize_t first_step, double overshoot,
    ):
        """Take one step for each row number in `order`; return False on NaN.

        `pinned` is None, or gives each step's winner, with -1 where it is free.
        A finite `overshoot` asks for forecasts, and promises that no gain lies
        farther than that outside [0, 1].
        """
        cdef State* state = &self.state
        cdef Rows rows = as_rows(data, state.n_features)
        cdef Py_ssize_t n_steps = order.shape[0], step, k, winner = 0
        cdef bint has_pins = pinned is not None
        cdef const double* sample
        cdef double error = 0
        require(rates.shape[0] == sigmas.shape[0] == n_steps > 0)
        require(not has_pins or pinned.shape[0] == n_steps)
        for step in range(n_steps):
            require(0 <= order[step] < rows.n_rows)
            require(not has_pins or pinned[step] < state.n_units)
        state.forecasting = overshoot < INFINITY and state.metric == EUCLIDEAN

        with nogil:
            for step in range(n_steps):
                k = step % MAX_PENDING
                if k == 0:
                    open_steps(
                        state, &self.crew, &rows, &order[step],
                        min(MAX_PENDING, n_steps - step),
                    )
                    if state.forecasting:
                        error = error_bound(&state.forecast, overshoot) + TWINS * TWINS
                sample = state.block + k * state.n_features
                if not state.forecasting:
                    error = score_sample(state, &self.crew, sample)
                winner = pinned[step] if has_pins else -1
                if winner < 0:
                    winner = find_winner(state, sample, error)
                if winner < 0:
                    break
                record_step(
                    state, &self.lattice, sample, winner, sigmas[step], rates[step],
                    first_step + step,
                )
            state.forecasting = False
            settle(state, &self.crew)
        return winner >= 0
