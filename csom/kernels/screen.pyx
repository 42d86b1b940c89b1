"""The winners of many rows: filter in float32, then verify exactly.

A row whose best two scores are within the error bound goes to the exact distance.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY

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
from csom.kernels.dealing cimport Deal
from csom.kernels.distance cimport MASKED, Metric, distance
from csom.kernels.narrow cimport LANES, MAX_FEATURES, race_rows
from csom.kernels.neighborhood cimport Span
from csom.kernels.packs cimport (
    LARGEST_NORM,
    Frame,
    Pack,
    load_pack,
    new_frame,
    new_pack,
)
from csom.kernels.pruning cimport (
    Balls,
    Queues,
    new_balls,
    new_queues,
    score_needed,
    was_visited,
)
from csom.kernels.rows cimport Rows, as_rows, read_row, require
from csom.kernels.scores cimport (
    BUNDLE,
    Board,
    Standing,
    Tiles,
    clear_board,
    new_board,
    pack_points,
    score_rows,
    set_limits,
)
from csom.kernels.scratch cimport reserve
from csom.kernels.simd cimport TILE

cnp.import_array()

#: Up to this many features, a search that does not prune uses `narrow`, unless MASKED.
NARROW = MAX_FEATURES

cdef struct Index:
    Codebook codebook
    Frame frame
    Tiles tiles
    const Py_ssize_t* order  # the unit in each lane, or -1
    bint prunes
    Balls balls

# One thread's scratch space.
cdef struct Desk:
    Rows rows
    Results results
    Pack pack
    Board board
    Queues queues  # if it prunes
    int* all_rows  # if not
    bint races  # whether `race_rows` goes first


cdef inline void try_lane(
    const Index* index, Span tiles, Py_ssize_t lane, const double* sample,
    Podium* podium,
) noexcept nogil:
    cdef const Codebook* book = &index.codebook
    cdef Py_ssize_t n = book.n_features, t, unit
    for t in range(tiles.start, tiles.stop):
        unit = index.order[t * TILE + lane]
        if unit >= 0:
            enter(
                podium, unit,
                distance(book.metric, book.p, sample, book.units + unit * n, n),
            )


cdef Podium verify(
    const Index* index, const Desk* desk, Py_ssize_t row, const double* sample
) noexcept nogil:
    cdef const Standing* standing = desk.board.standings + row
    cdef const Py_ssize_t* edges = index.balls.edges
    cdef Podium podium = empty_podium()
    cdef int limit = desk.board.last_limits[row]
    cdef Py_ssize_t lane, t, group
    cdef Span tiles
    for lane in range(TILE):
        if standing.first[lane] > limit:
            continue
        if standing.second[lane] > limit:
            t = standing.first[lane] & index.tiles.mask
            try_lane(index, Span(t, t + 1), lane, sample, &podium)
        elif not index.prunes:  # The lane may hold a third candidate, and more.
            try_lane(index, Span(0, index.tiles.count), lane, sample, &podium)
        else:
            for group in range(index.balls.n_groups):
                if was_visited(&index.balls, &desk.queues, row, group):
                    tiles = Span(edges[group], edges[group + 1])
                    try_lane(index, tiles, lane, sample, &podium)
    return podium


cdef inline int sum_of_lanes(
    const Standing* standing, int limit, int count
) noexcept nogil:
    # That of the keys within the limit; -1 unless there are `count` of them. Each also
    # adds a mark that is too large to be such a sum.
    cdef int lane, total = 0
    for lane in range(TILE):
        total += (256 + lane) & -<int> (standing.first[lane] <= limit)
        total += (256 + lane) & -<int> (standing.second[lane] <= limit)
    return total & 255 if total >> 8 == count else -1


cdef inline Py_ssize_t unit_at(const Index* index, int key, int lane) noexcept nogil:
    return index.order[<Py_ssize_t> (key & index.tiles.mask) * TILE + lane]


cdef inline void report_clear(
    const Index* index, Desk* desk, Py_ssize_t number, Py_ssize_t first,
    Py_ssize_t second,
) noexcept nogil:
    desk.results.winners[number] = first
    if desk.results.lengths or desk.results.seconds:
        report(
            &desk.results, number, Podium(first, second, INFINITY, INFINITY),
            &index.codebook, read_row(&desk.rows, number, desk.pack.sample),
        )


cdef inline bint is_clear(
    const Index* index, Desk* desk, Py_ssize_t row
) noexcept nogil:
    # Reports the row if the filter leaves no doubt.
    cdef const Board* board = &desk.board
    cdef int lane = sum_of_lanes(board.standings + row, board.limits[row], 1), both
    cdef Py_ssize_t first, second = -1
    if lane < 0:
        return False
    if desk.results.seconds:
        both = sum_of_lanes(board.standings + row, board.last_limits[row], 2)
        if both < 0 or both == 2 * lane:  # A full lane may hide a third.
            return False
        second = unit_at(index, board.next_bests[row], both - lane)
    first = unit_at(index, board.bests[row], lane)
    report_clear(index, desk, desk.pack.numbers[row], first, second)
    return True


cdef void decide(const Index* index, Desk* desk) noexcept nogil:
    cdef const Pack* pack = &desk.pack
    cdef Py_ssize_t row, number
    cdef const double* sample
    cdef Podium podium
    cdef bint usable
    for row in range(pack.n_rows):
        number, usable = pack.numbers[row], pack.norms[row] < LARGEST_NORM
        if usable and is_clear(index, desk, row):
            continue
        if desk.board.cancelled[0]:
            return
        sample = read_row(&desk.rows, number, pack.sample)
        if usable:
            podium = verify(index, desk, row, sample)
        else:
            podium = nearest_two(&index.codebook, sample)
        report(&desk.results, number, podium, &index.codebook, sample)


cdef void search_pack(const Index* index, Desk* desk) noexcept nogil:
    # Reports the rows that the pack has the numbers of, and empties it.
    cdef const Frame* frame = &index.frame
    cdef Pack* pack = &desk.pack
    cdef int row
    load_pack(frame, &desk.rows, pack)
    clear_board(pack, &desk.board)
    if index.prunes:
        score_needed(frame, pack, &index.tiles, &desk.board, &index.balls, &desk.queues)
    else:
        for row in range(<int> pack.n_rows):
            desk.all_rows[row] = row
        score_rows(
            frame, pack, desk.all_rows, pack.n_rows, &index.tiles,
            Span(0, index.tiles.count), &desk.board, NULL,
        )
    if not desk.board.cancelled[0]:
        set_limits(pack, &index.tiles, &desk.board)
        decide(index, desk)
    pack.n_rows = 0


cdef inline void add_to_pack(
    const Index* index, Desk* desk, Py_ssize_t number
) noexcept nogil:
    desk.pack.numbers[desk.pack.n_rows] = number
    desk.pack.n_rows += 1
    if desk.pack.n_rows == desk.pack.capacity:
        search_pack(index, desk)


cdef void search_rows(const Index* index, Desk* desk, Span span) noexcept nogil:
    # The last rows may be left waiting in the pack.
    cdef Py_ssize_t start = span.start, row, signs
    cdef Py_ssize_t* winners = desk.results.winners
    while desk.races and start + LANES <= span.stop:
        race_rows(
            &index.frame, &index.tiles, index.codebook.n_units, &desk.rows, start,
            winners + start,
        )
        signs = -1 if desk.results.lengths else 0
        for row in range(LANES):
            signs |= winners[start + row]
        for row in range(start, start + LANES if signs < 0 else start):
            if winners[row] < 0:
                add_to_pack(index, desk, row)
            else:
                report_clear(index, desk, row, winners[row], -1)
        start += LANES
    for row in range(start, span.stop):
        add_to_pack(index, desk, row)


cdef Py_ssize_t pack_capacity(const Index* index, Py_ssize_t n_rows) noexcept:
    # Enough rows for each tile to meet several bundles, as long as they stay in cache.
    cdef Py_ssize_t n_bundles = 4 * index.balls.n_groups if index.prunes else 16
    n_bundles = min(n_bundles, 2**19 // BUNDLE // index.frame.n_features + 1)
    return min(BUNDLE * n_bundles, n_rows)


@cython.final
cdef class Screen:
    """An index of `units` that any number of threads can search at once.

    `points` are the units, at length 1 for a cosine, and lie within 1 / `scale`, a
    power of two, of `centre` in every feature. `order` gives the point in each lane of
    each tile, or -1. `balls` is None, or the groups' edges in tiles, centres and radii.
    """

    cdef Index index
    cdef list owner

    def __cinit__(
        self, const double[:, ::1] units, Metric metric, const double[:, ::1] points,
        const double[::1] centre, double scale, double shortest_unit,
        const Py_ssize_t[::1] order, tuple balls,
    ):
        cdef Index* index = &self.index
        self.owner = [units, order]
        index.codebook = as_codebook(units, metric, 2.0)
        require(points.shape[0] == units.shape[0] <= order.shape[0])
        require(centre.shape[0] == units.shape[1])
        index.frame = new_frame(metric, centre, scale, shortest_unit, self.owner)
        index.order = &order[0]
        index.tiles = pack_points(&index.frame, points, order, self.owner)
        index.prunes = balls is not None
        if index.prunes:
            edges, centres, radii = balls
            require(edges[0] == 0 and edges.max() == index.tiles.count)
            index.balls = new_balls(&index.frame, edges, centres, radii, self.owner)

    def search(
        self, cnp.ndarray data, Py_ssize_t[::1] winners, Py_ssize_t[::1] seconds,
        double[::1] lengths, Deal deal not None,
    ):
        """Do what `csom.kernels.bmu.search` does, with the same results."""
        cdef const Index* index = &self.index
        cdef list owner = []
        cdef Desk desk
        desk.rows = as_rows(data, index.frame.n_features)
        desk.results = as_results(desk.rows.n_rows, winners, seconds, lengths)
        cdef Py_ssize_t most = pack_capacity(index, desk.rows.n_rows)
        desk.pack = new_pack(&index.frame, most, owner)
        desk.board = new_board(&desk.pack, seconds is not None, deal.cancelled, owner)
        if index.prunes:
            desk.queues = new_queues(&index.balls, &desk.pack, owner)
        else:
            desk.all_rows = <int*> reserve(owner, most + BUNDLE, sizeof(int))
        desk.races = (
            index.frame.metric != MASKED and index.frame.n_features <= MAX_FEATURES
            and not index.prunes and seconds is None
        )
        if desk.races:  # Taking rows is a cache miss, which must be worth its while.
            most = LANES * (1 + 2**13 // (index.tiles.count * (desk.pack.stride + 3)))
        cdef Span span = Span(0, 1)
        require(deal.n_rows == desk.rows.n_rows)
        with nogil:
            while span.start < span.stop:
                span = deal.take(most)
                search_rows(index, &desk, span)
                if desk.pack.n_rows:
                    search_pack(index, &desk)
        return desk.results.tied
