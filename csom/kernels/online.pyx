"""The online training loop.

A sweep scores every unit against the next sample, or against a block of samples
where `forecast` can foretell them. Each step's winner is found from those scores, and
the step then waits for the next sweep.

Two shortcuts change the last bits of the weights: dropping faint gains, and merging a
block of steps. Exact distances alone decide when they are taken, so that neither the
filters nor the threads can change a result.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.string cimport memcpy

from csom.kernels cimport crew
from csom.kernels.contest cimport (
    Contest,
    block_error,
    find_winner,
    new_contest,
    single_error,
)
from csom.kernels.distance cimport EUCLIDEAN, Metric
from csom.kernels.forecast cimport follow_step
from csom.kernels.neighborhood cimport FAINTEST, GAUSSIAN
from csom.kernels.rows cimport as_rows, fetch_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport TILE
from csom.kernels.sweeps cimport (
    CATCH_UP,
    HEAD_START,
    NEXT_BLOCK,
    NEXT_SAMPLE,
    NOTHING,
    Desk,
    Map,
    Step,
    help_out,
    new_map,
    run_sweep,
    work_out,
)
from csom.kernels.tiles cimport MAX_PENDING

cnp.import_array()

#: The steps in a block.
BLOCK = MAX_PENDING

cdef struct State:
    Map som
    Contest contest
    double* snapshot  # of the tiles
    bint stirred, keeps_tails, may_merge, has_merged  # see `choose_cutoff`
    bint in_hull  # whether every rate so far was in [0, 1]

# The arguments of `Trainer.run`.
cdef struct Plan:
    Py_ssize_t n_steps, first_step
    const Py_ssize_t* order
    const double* rates
    const double* sigmas
    const Py_ssize_t* pinned
    double overshoot


cdef inline double choose_cutoff(
    State* state, double sigma, Py_ssize_t age
) noexcept nogil:
    # Units may start out as twins, so no gain is dropped until each is sure to have
    # felt a strong one. Twins after that are converging on a repeated row. They are
    # seen long before the last bits matter, and end both shortcuts. Likewise, a gap
    # that merging could close is some 100,000 times rarer than the tie that ends it.
    state.stirred = age * sigma * sigma > state.som.n_units
    if state.stirred:
        state.keeps_tails |= state.contest.saw_twins
        state.may_merge &= not (state.contest.saw_twins or state.contest.saw_tie)
    state.contest.saw_twins = state.contest.saw_tie = False
    return 1e-16 if state.stirred and not state.keeps_tails else FAINTEST


cdef inline bint take_step(
    State* state, const Plan* plan, Py_ssize_t t, double error
) noexcept nogil:
    # Adds step `t` to the pending ones; False on NaN.
    cdef Map* som = &state.som
    cdef Py_ssize_t winner = plan.pinned[t] if plan.pinned else -1
    if winner < 0:
        winner = find_winner(som, &state.contest, error, state.may_merge)
    if winner < 0:
        return False
    state.in_hull &= 0 <= plan.rates[t] <= 1
    som.steps[som.n_pending] = Step(
        plan.order[t], winner, plan.sigmas[t], plan.rates[t],
        choose_cutoff(state, plan.sigmas[t], plan.first_step + t),
    )
    work_out(som, som.desks[0], som.n_pending)
    som.n_pending += 1
    return True


cdef inline void fetch_step(
    const Map* som, const Plan* plan, Py_ssize_t t
) noexcept nogil:
    fetch_row(&som.rows, plan.order[min(t, plan.n_steps - 1)])


cdef inline bint should_merge(const State* state) noexcept nogil:
    return state.may_merge and state.stirred and state.in_hull


cdef bint forecast_block(
    State* state, const Plan* plan, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    cdef Map* som = &state.som
    cdef Desk* desk = som.desks[0]
    cdef Py_ssize_t k
    run_sweep(som, NEXT_BLOCK, plan.order + start, count)
    cdef double error = block_error(som, plan.overshoot)
    for k in range(count):
        fetch_step(som, plan, start + k + MAX_PENDING)
        if not take_step(state, plan, start + k, error):
            return False
        if som.n_pending == HEAD_START:
            som.outlook = CATCH_UP
            crew.offer(&som.crew)
        follow_step(
            &desk.forecast, k, desk.gains + k * som.stride,
            desk.strengths + k * som.n_tiles, desk.spans[k], som.scores, som.stride,
        )
    return True


cdef bint step_through_block(
    State* state, const Plan* plan, Py_ssize_t start, Py_ssize_t count, bint merges
) noexcept nogil:
    # A block that is to be merged is undone at its end, and left pending.
    cdef Map* som = &state.som
    cdef Step[MAX_PENDING] steps
    cdef size_t n_bytes = som.n_tiles * som.n_features * TILE * sizeof(double)
    cdef double error = single_error(som)
    cdef Py_ssize_t k
    if merges or som.merges or som.n_pending > 1:
        run_sweep(som, NOTHING, NULL, 0)
    if merges:
        memcpy(state.snapshot, som.tiles, n_bytes)
    for k in range(count):
        fetch_step(som, plan, start + k + 4)
        run_sweep(som, NEXT_SAMPLE, plan.order + start + k, 1)
        if not take_step(state, plan, start + k, error):
            return False
        steps[k] = som.steps[0]
    if merges:
        memcpy(som.tiles, state.snapshot, n_bytes)
        som.n_pending = count
        for k in range(count):
            som.steps[k] = steps[k]
            work_out(som, som.desks[0], k)
    return True


cdef bint take_steps(State* state, const Plan* plan) noexcept nogil:
    cdef Map* som = &state.som
    cdef bint forecasting = plan.overshoot < INFINITY and som.metric == EUCLIDEAN
    cdef bint merges, finite
    cdef Py_ssize_t start = 0, count
    state.contest.n_verified = 0
    while start < plan.n_steps:
        count, merges = min(MAX_PENDING, plan.n_steps - start), should_merge(state)
        # Outliers and ties can leave so many candidates that single steps, with
        # their far tighter bound, are quicker.
        forecasting &= state.contest.n_verified <= som.n_units // 2 + 2 * MAX_PENDING
        state.contest.n_verified = 0
        if forecasting:
            finite = forecast_block(state, plan, start, count)
        else:
            finite = step_through_block(state, plan, start, count, merges)
        if not finite:
            return False
        som.merges = merges and should_merge(state)
        state.has_merged |= som.merges
        start += count
    return True


@cython.final
cdef class Trainer:
    """Scratch space for training `tiles` in place.

    The weights and the data should lie around `centre`, within about 1 / `scale`,
    which is a power of two. `merges` allows that shortcut where it is safe.
    One thread calls `run`, and up to `n_threads` - 1 others call `assist` meanwhile.
    """

    cdef State state
    cdef list owner

    def __cinit__(
        self, double[:, :, ::1] tiles, tuple spec not None, Metric metric,
        const double[::1] centre, double scale, Py_ssize_t n_threads, bint merges,
    ):
        cdef State* state = &self.state
        self.owner = []
        state.som = new_map(tiles, spec, metric, centre, scale, n_threads, self.owner)
        state.contest = new_contest(&state.som, self.owner)
        state.in_hull = True
        if merges and metric == EUCLIDEAN and spec[2] == GAUSSIAN:
            state.may_merge = True
            state.snapshot = <double*> allocate(self.owner, tiles.size, sizeof(double))

    @property
    def needs_clipping(self):
        """Whether merging alone can have taken a weight outside its column's range."""
        return self.state.has_merged and self.state.in_hull

    def assist(self, Py_ssize_t thread):
        """Help with each sweep as thread number `thread`, until `dismiss`."""
        cdef Map* som = &self.state.som
        require(0 < thread < som.crew.size)
        with nogil:
            crew.assist(&som.crew, thread, help_out, som)

    def dismiss(self):
        """Make every call to `assist` return."""
        crew.announce(&self.state.som.crew, crew.DISMISSED)

    def run(
        self, cnp.ndarray data, const Py_ssize_t[::1] order, const double[::1] rates,
        const double[::1] sigmas, const Py_ssize_t[::1] pinned,
        Py_ssize_t first_step, double overshoot, bint alone,
    ):
        """Take one step for each row number in `order`; return False on NaN.

        `pinned` is None, or gives each step's winner, with -1 where it is free.
        A finite `overshoot` asks for forecasts, and promises that no gain lies
        farther than that outside [0, 1]. `alone` leaves the helpers out. Blocks
        count from `first_step`, which should be a multiple of `BLOCK`.
        """
        cdef State* state = &self.state
        cdef Py_ssize_t n_steps = order.shape[0], t
        cdef bint finite
        state.som.crew.alone = alone
        state.som.rows = as_rows(data, state.som.n_features)
        require(rates.shape[0] == sigmas.shape[0] == n_steps > 0)
        cdef Plan plan = Plan(
            n_steps, first_step, &order[0], &rates[0], &sigmas[0], NULL, overshoot
        )
        if pinned is not None:
            require(pinned.shape[0] == n_steps)
            plan.pinned = &pinned[0]
        with nogil:
            for t in range(n_steps):
                require(0 <= order[t] < state.som.rows.n_rows)
                require(plan.pinned == NULL or plan.pinned[t] < state.som.n_units)
            finite = take_steps(state, &plan)
            run_sweep(&state.som, NOTHING, NULL, 0)
        return finite
