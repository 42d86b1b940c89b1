"""The winners of many rows: filter in float32, then verify exactly.

Rows are sorted by their nearest group of units, so that those in a pack need
the same few groups. The other groups are ruled out by the triangle inequality.
A row whose best two scores are within the error bound goes to the exact distance.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport sqrtf
from libc.string cimport memset

from csom.kernels.bmu cimport (
    Codebook,
    Podium,
    Results,
    as_codebook,
    as_results,
    empty_podium,
    enter,
    nearest_two,
    report,
)
from csom.kernels.distance cimport (
    CHEBYSHEV,
    COSINE,
    COSINE_GUARD,
    COSINE_GUARDED_FROM,
    MANHATTAN,
    MINKOWSKI,
    Metric,
    distance,
)
from csom.kernels.neighborhood cimport Span
from csom.kernels.packs cimport (
    BLOCK,
    PACK,
    Frame,
    Leaders,
    Pack,
    clear_leaders,
    load_pack,
    open_best_blocks,
    pack_points,
    relative_error,
    score_blocks,
)
from csom.kernels.rows cimport Rows, as_rows, read_row, require
from csom.kernels.scratch cimport allocate
from csom.kernels.simd cimport larger, round_up

cnp.import_array()

cdef struct Index:
    Codebook codebook
    Frame frame
    float error
    bint squared
    double shortest_unit  # only under COSINE
    Py_ssize_t n_blocks, n_groups
    const float* blocks
    const Py_ssize_t* order  # the unit at each position
    const Py_ssize_t* edges  # the first position of each group
    const float* centres
    float* radii

# One thread's scratch space.
cdef struct Desk:
    Rows rows
    Results results
    Pack pack
    Leaders leaders
    float limits[PACK]
    float* scores
    float* centre_scores
    unsigned char* visited  # by block
    Span* visits
    Py_ssize_t n_visits
    double* sample


cdef inline void set_limits(const Index* index, Desk* desk) noexcept nogil:
    # With |score - S| <= e (S + N), a unit that is truly as near as the one that
    # scored s cannot score above s + 2 e (s + N) / (1 - e). The factor 2.5 covers
    # that for e < 0.1, and the rounding here. The constant covers underflow.
    cdef const float* best = (
        &desk.leaders.second[0] if desk.results.seconds else &desk.leaders.first[0]
    )
    cdef Py_ssize_t lane
    cdef double guard, scale = index.frame.scale
    cdef float margin = 2.5 * index.error, tiny = 1e-30
    for lane in range(PACK):
        desk.limits[lane] = (
            best[lane] + margin * (larger(best[lane], tiny) + desk.pack.norms[lane])
        )
    if index.frame.metric == COSINE:
        # A score is twice the cosine distance, which its guard moves a little.
        for lane in range(PACK):
            guard = COSINE_GUARD / larger(
                desk.pack.lengths[lane] * index.shortest_unit, COSINE_GUARDED_FROM
            )
            guard += 1e-15 * (index.frame.n_features + 4)
            desk.limits[lane] += <float> (4.1 * guard * scale * scale)


cdef inline int count_needs(
    const Index* index, const Desk* desk, const float* reach, Py_ssize_t group
) noexcept nogil:
    # How many lanes may have a unit of the group within their `reach`. Such a
    # unit puts the centre within reach + radius, and the centre's score errs
    # like any other.
    cdef Py_ssize_t lane
    cdef int count = 0
    cdef float bound, margin = 2 * index.error
    for lane in range(PACK):
        bound = reach[lane] + index.radii[group]
        bound *= bound if index.squared else 1
        bound += margin * (bound + desk.pack.norms[lane])
        count += desk.centre_scores[group * PACK + lane] <= bound
    return count


cdef inline void set_reach(
    const Index* index, const float* scores, float* reach
) noexcept nogil:
    cdef Py_ssize_t lane
    cdef float zero = 0, score
    for lane in range(PACK):
        score = larger(scores[lane], zero)
        reach[lane] = sqrtf(score) if index.squared else score


cdef inline void score_centres(const Index* index, Desk* desk) noexcept nogil:
    clear_leaders(&desk.leaders)
    score_blocks(
        &index.frame, &desk.pack, index.centres, 0,
        round_up(index.n_groups, BLOCK) // BLOCK, desk.centre_scores, &desk.leaders,
    )
    open_best_blocks(desk.centre_scores, &desk.leaders)


cdef inline void visit(
    const Index* index, Desk* desk, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    # Score the blocks that hold the given positions, each at most once. Only the
    # end blocks can be shared with a group that has been visited.
    start, stop = start // BLOCK, round_up(stop, BLOCK) // BLOCK
    while start < stop and desk.visited[start]:
        start += 1
    while start < stop and desk.visited[stop - 1]:
        stop -= 1
    if start < stop:
        memset(desk.visited + start, 1, stop - start)
        desk.visits[desk.n_visits] = Span(start * BLOCK, stop * BLOCK)
        desk.n_visits += 1
        score_blocks(
            &index.frame, &desk.pack, index.blocks, start, stop, desk.scores,
            &desk.leaders,
        )


cdef void visit_near_groups(const Index* index, Desk* desk) noexcept nogil:
    cdef int[PACK] homes
    cdef float[PACK] reach
    cdef Py_ssize_t lane, group
    score_centres(index, desk)
    for lane in range(PACK):
        homes[lane] = min(desk.leaders.position[lane], index.n_groups - 1)
    clear_leaders(&desk.leaders)
    for lane in range(PACK):
        if lane == 0 or homes[lane] != homes[lane - 1]:
            visit(index, desk, index.edges[homes[lane]], index.edges[homes[lane] + 1])
    set_limits(index, desk)
    set_reach(index, desk.limits, reach)
    for group in range(index.n_groups):
        if count_needs(index, desk, reach, group):
            visit(index, desk, index.edges[group], index.edges[group + 1])


cdef Podium verify(
    const Index* index, const Desk* desk, Py_ssize_t lane, const double* sample
) noexcept nogil:
    cdef const Codebook* book = &index.codebook
    cdef Podium podium = empty_podium()
    cdef Py_ssize_t k, position, unit, n = book.n_features
    cdef float limit = desk.limits[lane]
    cdef Span span
    for k in range(desk.n_visits):
        span = desk.visits[k]
        for position in range(span.start, min(span.stop, book.n_units)):
            if desk.scores[position * PACK + lane] <= limit:
                unit = index.order[position]
                enter(
                    &podium, unit,
                    distance(book.metric, book.p, sample, book.units + unit * n, n),
                )
    return podium


cdef void search_pack(
    const Index* index, Desk* desk, const Py_ssize_t* numbers, Py_ssize_t count,
    bint pruning,
) noexcept nogil:
    load_pack(&index.frame, &desk.rows, numbers, desk.sample, &desk.pack)
    memset(desk.visited, 0, index.n_blocks)
    desk.n_visits = 0
    if pruning:
        visit_near_groups(index, desk)
    else:
        clear_leaders(&desk.leaders)
        visit(index, desk, 0, index.codebook.n_units)
    open_best_blocks(desk.scores, &desk.leaders)
    set_limits(index, desk)

    cdef Py_ssize_t lane, row
    cdef const double* sample
    cdef Podium podium
    cdef bint in_range, clear
    for lane in range(count):
        row = numbers[lane]
        in_range = desk.pack.norms[lane] < 1e20
        clear = in_range and desk.leaders.second[lane] > desk.limits[lane]
        if clear:
            podium = empty_podium()
            podium.first = index.order[desk.leaders.position[lane]]
            if not desk.results.lengths:
                desk.results.winners[row] = podium.first
                continue
        sample = read_row(&desk.rows, row, desk.sample)
        if not in_range:
            podium = nearest_two(&index.codebook, sample)
        elif not clear:
            podium = verify(index, desk, lane, sample)
        report(&desk.results, row, podium, &index.codebook, sample)


cdef bint pruning_pays(const Index* index, Desk* desk) noexcept nogil:
    # Estimate from a spread of rows, taking the nearest centre for the winner.
    cdef Py_ssize_t[2][PACK] numbers
    cdef float[PACK] reach
    cdef Py_ssize_t lane, group, needed = 0
    if index.n_groups < 2:
        return False
    for lane in range(PACK):
        numbers[0][lane] = numbers[1][lane] = lane * desk.rows.n_rows // PACK
    load_pack(&index.frame, &desk.rows, numbers[0], desk.sample, &desk.pack)
    score_centres(index, desk)
    set_reach(index, desk.leaders.first, reach)
    for group in range(index.n_groups):
        needed += count_needs(index, desk, reach, group) * (
            index.edges[group + 1] - index.edges[group]
        )
    return needed < 0.5 * PACK * index.codebook.n_units


cdef void sort_by_home(
    const Index* index, Desk* desk, Py_ssize_t* numbers, Py_ssize_t* starts,
    const unsigned char* cancelled,
) noexcept nogil:
    # A counting sort of the row numbers. `winners` holds the keys meanwhile.
    cdef Py_ssize_t n_rows = desk.rows.n_rows, start = 0, lane, row, group
    cdef Py_ssize_t* homes = desk.results.winners
    while start < n_rows:
        if cancelled[0]:
            return
        load_pack(&index.frame, &desk.rows, numbers + start, desk.sample, &desk.pack)
        score_centres(index, desk)
        for lane in range(min(PACK, n_rows - start)):
            group = min(desk.leaders.position[lane], index.n_groups - 1)
            homes[start + lane] = group
            starts[group + 1] += 1
        start += PACK
    for group in range(index.n_groups):
        starts[group + 1] += starts[group]
    for row in range(n_rows):
        numbers[starts[homes[row]]] = row
        starts[homes[row]] += 1


@cython.final
cdef class Screen:
    """An index of `units` that any number of threads can search at once.

    `points` are the units, at length 1 for a cosine, and lie within 1 / `scale`
    of `centre` in every feature. `order`, `edges`, `centres` and `radii` come
    from `csom.kernels.groups`.
    """

    cdef Index index
    cdef list owner

    def __cinit__(
        self, const double[:, ::1] units, Metric metric, const double[:, ::1] points,
        const double[::1] centre, double scale, double shortest_unit,
        const Py_ssize_t[::1] order, const Py_ssize_t[::1] edges,
        const double[:, ::1] centres, const double[::1] radii,
    ):
        cdef Index* index = &self.index
        cdef list owner = [units, centre, order, edges]
        cdef Py_ssize_t n_units = units.shape[0], n = units.shape[1], group
        self.owner = owner
        index.codebook = as_codebook(units, metric, 2.0)
        index.n_groups = centres.shape[0]
        require(points.shape[0] == order.shape[0] == n_units <= 1 << 30)
        require(points.shape[1] == centre.shape[0] == centres.shape[1] == n)
        require(edges.shape[0] - 1 == radii.shape[0] == index.n_groups > 0)
        index.frame = Frame(metric, n, &centre[0], scale)
        index.error = relative_error(&index.frame)
        require(index.error < 0.1 and metric != MINKOWSKI)
        index.squared = metric != MANHATTAN and metric != CHEBYSHEV
        index.shortest_unit = shortest_unit
        index.order, index.edges = &order[0], &edges[0]
        index.n_blocks = round_up(n_units, BLOCK) // BLOCK
        index.blocks = pack_points(&index.frame, points, order, owner)
        index.centres = pack_points(
            &index.frame, centres, np.arange(index.n_groups, dtype=np.intp), owner
        )
        index.radii = <float*> allocate(owner, index.n_groups, sizeof(float))
        for group in range(index.n_groups):
            index.radii[group] = <float> (radii[group] * scale)

    def search(
        self, cnp.ndarray data, Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds,
        double[::1] lengths, const unsigned char[::1] cancelled not None,
    ):
        """Do what `csom.kernels.bmu.search` does, with the same results."""
        cdef const Index* index = &self.index
        cdef Py_ssize_t n = index.frame.n_features, start = 0, k
        cdef list owner = []
        cdef Desk desk
        desk.rows = as_rows(data, n)
        cdef Py_ssize_t n_rows = desk.rows.n_rows
        cdef Py_ssize_t padded = round_up(n_rows, PACK) + PACK
        desk.results = as_results(n_rows, winners, seconds, lengths)
        desk.pack.cells = <float*> allocate(owner, 2 * n * PACK, sizeof(float))
        desk.pack.observed = desk.pack.cells + n * PACK
        desk.scores = <float*> allocate(
            owner, index.n_blocks * BLOCK * PACK, sizeof(float)
        )
        desk.centre_scores = <float*> allocate(
            owner, round_up(index.n_groups, BLOCK) * PACK, sizeof(float)
        )
        desk.visited = <unsigned char*> allocate(owner, index.n_blocks, 1)
        desk.visits = <Span*> allocate(owner, index.n_groups, sizeof(Span))
        desk.sample = <double*> allocate(owner, n, sizeof(double))
        cdef Py_ssize_t* numbers = <Py_ssize_t*> allocate(
            owner, padded + index.n_groups + 1, sizeof(Py_ssize_t)
        )
        cdef bint pruning
        with nogil:
            for k in range(padded):
                numbers[k] = min(k, n_rows - 1)
            pruning = pruning_pays(index, &desk)
            if pruning:
                sort_by_home(index, &desk, numbers, numbers + padded, &cancelled[0])
            while start < n_rows and not cancelled[0]:
                search_pack(
                    index, &desk, numbers + start, min(PACK, n_rows - start), pruning
                )
                start += PACK
        return desk.results.tied
