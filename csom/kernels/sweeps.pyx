"""The part of online training that threads share: one pass over the tiles.

A sweep applies the pending steps, and scores every unit against what comes next.
"""

cimport numpy as cnp
from libc.math cimport sqrt

from csom.kernels cimport crew
from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    MANHATTAN,
    MINKOWSKI,
    squared_norm,
)
from csom.kernels.forecast cimport (
    measure_between,
    new_forecast,
    open_block,
    project_tile,
)
from csom.kernels.neighborhood cimport GAUSSIAN, OVERRUN, as_lattice, spread
from csom.kernels.rows cimport read_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport TILE, prefetch, round_up
from csom.kernels.tiles cimport add_up_gains, advance, merge_into_tile, pull_tile

cnp.import_array()


cdef Map new_map(
    double[:, :, ::1] tiles, tuple spec, Metric metric, const double[::1] centre,
    double scale, Py_ssize_t n_threads, list owner,
) except *:
    cdef Map som
    cdef Py_ssize_t n = tiles.shape[1], depth = MAX_PENDING, thread, k
    som.n_units, som.n_features, som.n_tiles = spec[0] * spec[1], n, tiles.shape[0]
    require(0 < som.n_tiles * TILE == round_up(som.n_units, TILE) <= 1 << 30)
    require(tiles.shape[2] == TILE and centre.shape[0] == n > 0)
    require(n_threads > 0 and metric != MINKOWSKI)
    owner += [tiles, centre]
    som.tiles, som.metric, som.scale = &tiles[0, 0, 0], metric, scale
    som.n_sweeps, som.n_pending, som.merges, som.outlook = 1, 0, False, NOTHING
    som.crew = crew.form_crew(n_threads, owner)
    som.band = max(1, som.n_tiles // (16 * n_threads))
    # An odd number of tiles keeps the steps out of each other's cache sets.
    som.stride = (round_up(som.n_units + OVERRUN, TILE) // TILE | 1) * TILE
    som.scores = <float*> allocate(owner, depth * som.stride, sizeof(float))
    som.desks = <Desk**> allocate(owner, n_threads, sizeof(Desk*))

    cdef Desk* desk
    for thread in range(n_threads):
        desk = som.desks[thread] = <Desk*> allocate(owner, 1, sizeof(Desk))
        desk.lattice = as_lattice(spec, owner)
        desk.scratch = <double*> allocate(owner, 2 * depth * n, sizeof(double))
        desk.gains = <double*> allocate(owner, depth * som.stride, sizeof(double))
        desk.strengths = <double*> allocate(owner, depth * som.n_tiles, sizeof(double))
        # On a tiny map, finding the few tiles that a gaussian leaves alone costs more
        # than moving them by 0.
        desk.lattice.trims = spec[2] != GAUSSIAN or som.n_tiles * (n + 2) > 80
        for k in range(0 if desk.lattice.trims else depth * som.n_tiles):
            desk.strengths[k] = 1
        desk.forecast = new_forecast(&centre[0], scale, n, owner)
        desk.single = Advance(
            som.tiles, n, metric, NULL, desk.gains, desk.strengths, Span(0, 0), NULL,
            1, som.scores,
        )
    return som


cdef void work_out(const Map* som, Desk* desk, Py_ssize_t k) noexcept nogil:
    """Put the sample and the gains of pending step `k` on a desk."""
    cdef const Step* step = &som.steps[k]
    cdef double* gains = desk.gains + k * som.stride
    cdef unsigned int winner = step.winner, ny = desk.lattice.ny  # quicker to divide
    cdef Py_ssize_t u
    cdef Span units = spread(
        &desk.lattice, winner // ny, winner % ny, step.sigma, step.rate, step.cutoff,
        gains,
    )
    cdef Span tiles = Span(units.start // TILE, round_up(units.stop, TILE) // TILE)
    for u in range(tiles.start * TILE, units.start):
        gains[u] = 0
    for u in range(units.stop, tiles.stop * TILE):
        gains[u] = 0
    desk.spans[k] = tiles
    if desk.lattice.trims:
        add_up_gains(gains, tiles, desk.strengths + k * som.n_tiles)
    desk.samples[k] = read_row(&som.rows, step.row, desk.scratch + k * som.n_features)


cdef void list_pending(
    const Map* som, const Desk* desk, Py_ssize_t tile, Pending* pending
) noexcept nogil:
    """List the pending steps that move a tile."""
    cdef Py_ssize_t k, count = 0
    for k in range(som.n_pending):
        pending.samples[count] = desk.samples[k]
        pending.gains[count] = desk.gains + k * som.stride + tile * TILE
        count += (
            (desk.spans[k].start <= tile) & (tile < desk.spans[k].stop)
            & (desk.strengths[k * som.n_tiles + tile] != 0)
        )
    pending.count = count


cdef inline void look_ahead(const Map* som, Desk* desk) noexcept nogil:
    cdef Py_ssize_t n = som.n_features, k
    cdef Advance* single = &desk.single
    for k in range(som.n_upcoming):
        desk.upcoming[k] = read_row(
            &som.rows, som.upcoming[k], desk.scratch + (MAX_PENDING + k) * n
        )
    if som.outlook == NEXT_BLOCK:
        open_block(&desk.forecast, desk.upcoming, som.n_upcoming)
    elif som.outlook == NEXT_SAMPLE:
        single.previous, single.sample = desk.samples[0], desk.upcoming[0]
        single.moved = desk.spans[0] if som.n_pending else Span(0, 0)
        if som.metric == MANHATTAN or som.metric == CHEBYSHEV:
            single.scale = som.scale
        elif som.metric == COSINE:
            single.scale = sqrt(squared_norm(single.sample, n))
        else:
            single.scale = som.scale * som.scale


cdef inline void fetch_scores(const Map* som, Py_ssize_t tile) noexcept nogil:
    # They were last in the leader's cache, and are about to be written.
    cdef Py_ssize_t k
    for k in range(MAX_PENDING):
        prefetch(som.scores + k * som.stride + tile * TILE)


cdef void sweep_tiles(const Map* som, Desk* desk, Span tiles) noexcept nogil:
    cdef Py_ssize_t n = som.n_features, t
    cdef Pending pending
    cdef double* tile
    if som.outlook == NEXT_SAMPLE:
        advance(&desk.single, tiles)
        return
    for t in range(tiles.start, tiles.stop):
        tile = som.tiles + t * n * TILE
        if som.outlook == NEXT_BLOCK and desk != som.desks[0]:
            fetch_scores(som, t)
        list_pending(som, desk, t, &pending)
        if som.merges:
            merge_into_tile(tile, n, &pending)
        else:
            pull_tile(tile, n, &pending)
        if som.outlook == NEXT_BLOCK:
            project_tile(&desk.forecast, tile, som.scores + t * TILE, som.stride)


cdef void sweep_shares(
    const Map* som, Py_ssize_t thread, Py_ssize_t n_shares
) noexcept nogil:
    # The thread's own share, and then what is left of the following ones.
    cdef Py_ssize_t k, piece, start
    for k in range(n_shares):
        while True:
            piece = crew.claim(&som.crew, (thread + k) % som.crew.size, k == 0)
            if piece < 0:
                break
            start = piece * som.band
            sweep_tiles(
                som, som.desks[thread], Span(start, min(start + som.band, som.n_tiles))
            )


cdef void help_out(void* context, Py_ssize_t thread) noexcept nogil:
    """Do a helper's part of whatever is on offer."""
    cdef const Map* som = <const Map*> context
    cdef Desk* desk = som.desks[thread]
    cdef Py_ssize_t k, stop = HEAD_START if som.outlook == CATCH_UP else som.n_pending
    for k in range(HEAD_START if desk.caught_up == som.n_sweeps else 0, stop):
        work_out(som, desk, k)
    if som.outlook == CATCH_UP:
        desk.caught_up = som.n_sweeps
    else:
        look_ahead(som, desk)
        # A single step is over too soon to look at another thread's share.
        sweep_shares(som, thread, 1 if som.outlook == NEXT_SAMPLE else som.crew.size)


cdef void run_sweep(
    Map* som, Outlook outlook, const Py_ssize_t* upcoming, Py_ssize_t count
) noexcept nogil:
    """Lead a sweep. Before NEXT_SAMPLE, at most one step may be pending."""
    cdef Desk* desk = som.desks[0]
    cdef bint shared = som.crew.size > 1 and not som.crew.alone
    if som.outlook == CATCH_UP:
        crew.recall(&som.crew)
    som.outlook, som.upcoming, som.n_upcoming = outlook, upcoming, count
    if shared:
        crew.share_out(&som.crew, (som.n_tiles + som.band - 1) // som.band)
        crew.offer(&som.crew)
    look_ahead(som, desk)
    if outlook == NEXT_BLOCK:
        measure_between(&desk.forecast, desk.upcoming)
    if shared:
        sweep_shares(som, 0, som.crew.size)
        crew.recall(&som.crew)
    else:
        sweep_tiles(som, desk, Span(0, som.n_tiles))
    som.n_pending, som.merges = 0, False
    som.n_sweeps += 1
